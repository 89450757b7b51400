/* Where to look for binaries, debug files, kernel symbols and sources. */
#pragma once

#include "base/build_id.h"
#include "base/dso_kind.h"
#include "base/search_options.h"

/* Paths to try in order. The list owns them. */
typedef VEC(char *) Paths;

/* Takes the path over, and drops it if it is NULL or already listed. */
void paths_add(Paths *paths, char *path);
void paths_free(Paths *paths);

/* How the search for a DSO's files went. */
typedef struct {
    DsoStatus status;
    char *problem;   /* why the status is not DSO_FOUND */
    const char *fix; /* a string constant: what to do about the problem, if not the usual for its kind */
    Paths tried;
} SearchReport;

/* Takes the problem over. */
void search_report_set(SearchReport *report, DsoStatus status, char *problem);
void search_report_free(SearchReport *report);

/* A path of the recorded machine, as it is on this one. */
char *search_rooted(const SearchOptions *options, const char *path);

char *search_cache_directory(const SearchOptions *options);

/* The places of `member` (elf, debug, vdso or kallsyms) in perf's build-id cache. */
void search_add_cached(Paths *paths, const SearchOptions *options, const BuildId *id, const char *member);

/* `relative` below each debug directory. */
void search_add_in_debug_dirs(Paths *paths, const SearchOptions *options, const char *relative);
void search_add_by_build_id(Paths *paths, const SearchOptions *options, const BuildId *id, const char *suffix);

/* Binaries and debug files there whose ids start with one that perf may have cut. */
void search_add_by_longer_build_id(Paths *paths, const SearchOptions *options, const BuildId *id);

/* Whether this machine runs the kernel with that release name. */
bool search_is_running_release(const char *release);
