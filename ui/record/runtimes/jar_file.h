/* Goes through the files in a jar, which is a zip archive. */
#pragma once

#include "base/buffer.h"

typedef struct {
    bool (*wants)(const char *name);
    bool (*visit)(void *context, const char *name, const Buffer *content); /* false ends the walk */
    void *context;
} JarVisitor;

/* Skips what is damaged or very big. Returns false if the visitor did. */
bool jar_visit(const Buffer *jar, const JarVisitor *visitor);
