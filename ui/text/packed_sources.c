#include "ui/text/packed_sources.h"

#include "base/file.h"
#include "base/text.h"
#include "ui/output.h"
#include "ui/text/source_rows.h"

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_paths(const Interner *paths, bool only_base_names, Buffer *text)
{
    StringVec sorted = {0};
    vec_foreach (path, &paths->entries)
        vec_push(&sorted, path->data);
    vec_sort(&sorted, compare_paths);
    vec_foreach (path, &sorted)
        buffer_printf(text, "%s%s", path == sorted.items ? "" : ", ", only_base_names ? path_base(*path) : *path);
    vec_free(&sorted);
}

void tell_of_packed_sources(const PackedSources *packed)
{
    AUTO_BUFFER text = {0};
    if (packed->count) {
        buffer_printf(&text, "packed %zu source file%s from ", packed->count, packed->count == 1 ? "" : "s");
        add_paths(&packed->folders, false, &text);
    }
    if (packed->missing_count)
        buffer_printf(&text, "%sleft out %zu source file%s that could not be found or read", text.count ? "; " : "",
                      packed->missing_count, packed->missing_count == 1 ? "" : "s");
    if (text.count)
        tell_user("", buffer_string(&text));
    vec_foreach (path, &packed->private_paths.entries) {
        text.count = 0;
        add_private_source(path->data, &text);
        tell_user("warning: ", buffer_string(&text));
    }
}

void add_packed_sources(const PackedSources *packed, Buffer *text)
{
    if (packed->private_paths.entries.count) {
        buffer_add(text, "; left out as private: ");
        add_paths(&packed->private_paths, true, text);
    }
    if (packed->count) {
        buffer_add(text, "; sources from ");
        add_paths(&packed->folders, false, text);
    }
    if (packed->missing_count)
        buffer_printf(text, "; %zu not found", packed->missing_count);
}
