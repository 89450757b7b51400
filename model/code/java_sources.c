#include "model/code/java_sources.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Files and folders that are looked at, since the working directory may be a whole home. */
enum { MOST_ENTRIES = 300000 };

/* Links are not followed, so the search stays inside the project. */
static bool is_folder(DIR *listing, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns how many entries it looked at. */
static size_t list_folder(const char *folder, size_t most, StringVec *folders, JavaProject *project)
{
    DIR *listing = directory_open(folder);
    if (!listing)
        return 0;
    const size_t first = folders->count;
    size_t count = 0;
    for (const struct dirent *entry; count < most && (entry = readdir(listing)); count++) {
        if (*entry->d_name == '.' || text_equal(entry->d_name, "node_modules"))
            continue;
        StringVec *list = is_folder(listing, entry)           ? folders
                          : ends_with(entry->d_name, ".java") ? &project->files
                                                              : NULL;
        AUTO_FREE char *path = list ? path_join(folder, entry->d_name) : NULL;
        if (list)
            vec_push(list, arena_strdup(&project->memory, starts_with(path, "./") ? path + 2 : path));
    }
    closedir(listing);
    qsort((void *)(folders->items + first), folders->count - first, sizeof *folders->items, compare_paths);
    return count;
}

static void project_free(JavaProject *project)
{
    vec_free(&project->files);
    arena_free(&project->memory);
}

/* NULL if listing them is cancelled. */
static const StringVec *files_under(JavaProjects *projects, const char *top, Cancel *cancel)
{
    vec_foreach (known, projects)
        if (text_equal(known->top, top))
            return &known->files;
    JavaProject project = {.top = top};
    StringVec folders = {0};
    vec_push(&folders, top);
    for (size_t i = 0, left = MOST_ENTRIES; i < folders.count && left && !is_cancelled(cancel); i++)
        left -= list_folder(folders.items[i], left, &folders, &project);
    vec_free(&folders);
    if (is_cancelled(cancel)) {
        project_free(&project);
        return NULL;
    }
    vec_push(projects, project);
    return &vec_last(projects).files;
}

static const char *skip_blanks_and_comments(const char *at)
{
    for (const char *end;; at = end) {
        if (isspace((unsigned char)*at))
            end = at + 1;
        else if (starts_with(at, "//"))
            end = at + strcspn(at, "\r\n");
        else if (starts_with(at, "/*") && (end = strstr(at + 2, "*/")))
            end += 2;
        else
            return at;
    }
}

/* Where the file would lie in a tree of packages. */
static char *path_by_package(const char *file)
{
    AUTO_BUFFER text = {0}, path = {0};
    file_read_whole(file, LIMIT_SOURCE_SIZE, &text);
    vec_push(&text, '\0');
    const char *at = skip_blanks_and_comments(text_skip_bom(text.items));
    if (starts_with(at, "package")) {
        for (at += strlen("package"); *(at = skip_blanks_and_comments(at)) && *at != ';'; at++)
            vec_push(&path, *at == '.' ? '/' : *at);
        vec_push(&path, '/');
    }
    return xprintf("%s%s", buffer_string(&path), path_base(file));
}

static void add_from(JavaProjects *projects, const char *top, const char *path, Cancel *cancel, StringVec *found)
{
    const StringVec *files = files_under(projects, *top ? top : ".", cancel);
    const char *name = path_base(path);
    for (size_t i = 0; files && i < files->count; i++) {
        AUTO_FREE char *own = text_equal(path_base(files->items[i]), name) ? path_by_package(files->items[i]) : NULL;
        if (text_equal(own, path))
            vec_push(found, files->items[i]);
    }
}

void java_sources_add(JavaProjects *projects, const SearchOptions *search, const char *path, Cancel *cancel,
                      StringVec *found)
{
    if (*path == '/' || !ends_with(path, ".java"))
        return;
    vec_foreach (map, &search->source_maps)
        if (!found->count)
            add_from(projects, strchr(*map, '=') + 1, path, cancel, found);
    if (!found->count)
        add_from(projects, ".", path, cancel, found);
}

void java_projects_free(JavaProjects *projects)
{
    vec_foreach (project, projects)
        project_free(project);
    vec_free(projects);
}
