/* Finds a Java file by its package, as in app/Shop.java, wherever a project keeps it: in src/main/java/app, in
 * module/src/app, or in no folder of that name at all. */
#pragma once

#include "base/arena.h"
#include "base/cancel.h"
#include "base/search_options.h"

typedef struct {
    const char *top;
    StringVec files; /* all of Java's below it, the shallowest first */
    Arena memory;
} JavaProject;

/* Each is listed when it is first searched. A zeroed one is empty. */
typedef VEC(JavaProject) JavaProjects;

/* Adds the files that have the name of `path` and declare its folders as their package: those of the first directory
 * of --source-map that has any, or else of the working directory. They last as long as the projects. */
void java_sources_add(JavaProjects *projects, const SearchOptions *search, const char *path, Cancel *cancel,
                      StringVec *found);
void java_projects_free(JavaProjects *projects);
