#include "symbols/search.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/utsname.h>

void paths_add(Paths *paths, char *path)
{
    bool is_new = path;
    vec_foreach (listed, paths)
        is_new &= !text_equal(*listed, path);
    if (is_new)
        vec_push(paths, path);
    else
        free(path);
}

void paths_free(Paths *paths)
{
    vec_foreach (path, paths)
        free(*path);
    vec_free(paths);
}

void search_report_set(SearchReport *report, DsoStatus status, char *problem)
{
    free(report->problem);
    report->status = status;
    report->problem = problem;
}

void search_report_free(SearchReport *report)
{
    paths_free(&report->tried);
    free(report->problem);
}

char *search_rooted(const SearchOptions *options, const char *path)
{
    return path_below(options->symfs, path);
}

static char *build_id_path(const BuildId *id, const char *suffix)
{
    BuildIdText hex = build_id_text(id);
    return xprintf(".build-id/%.2s/%s%s", hex.text, hex.text + 2, suffix);
}

char *search_cache_directory(const SearchOptions *options)
{
    if (options->buildid_dir)
        return xstrdup(options->buildid_dir);
    return path_join(options->symfs ? options->symfs : getenv("HOME"), ".debug");
}

void search_add_cached(Paths *paths, const SearchOptions *options, const BuildId *id, const char *member)
{
    if (!id->size)
        return;
    BuildId recorded = build_id_as_recorded(id);
    AUTO_FREE char *cache = search_cache_directory(options), *name = build_id_path(&recorded, ""),
                   *entry = path_join(cache, name);
    /* Old caches link to the file itself. */
    paths_add(paths, is_regular_file(entry) ? xstrdup(entry) : path_join(entry, member));
}

void search_add_in_debug_dirs(Paths *paths, const SearchOptions *options, const char *relative)
{
    vec_foreach (directory, &options->debug_dirs)
        paths_add(paths, path_join(*directory, relative));
    AUTO_FREE char *system = path_join("/usr/lib/debug", relative);
    paths_add(paths, search_rooted(options, system));
}

void search_add_by_build_id(Paths *paths, const SearchOptions *options, const BuildId *id, const char *suffix)
{
    if (!id->size)
        return;
    AUTO_FREE char *name = build_id_path(id, suffix);
    search_add_in_debug_dirs(paths, options, name);
}

void search_add_by_longer_build_id(Paths *paths, const SearchOptions *options, const BuildId *id)
{
    if (id->size != BUILD_ID_BYTES)
        return;
    AUTO_FREE char *name = build_id_path(id, ""), *relative = path_directory(name);
    Paths folders = {0};
    search_add_in_debug_dirs(&folders, options, relative);
    vec_foreach (folder, &folders) {
        DIR *listing = directory_open(*folder);
        for (const struct dirent *entry; listing && (entry = readdir(listing));)
            if (starts_with(entry->d_name, path_base(name)))
                paths_add(paths, path_join(*folder, entry->d_name));
        if (listing)
            closedir(listing);
    }
    paths_free(&folders);
}

bool search_is_running_release(const char *release)
{
    struct utsname system;
    return uname(&system) == 0 && text_equal(system.release, release);
}
