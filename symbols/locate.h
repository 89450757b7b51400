/* Finds the binary that a DSO was mapped from, and refuses any other build. */
#pragma once

#include "symbols/dso_description.h"
#include "symbols/search.h"

/* NULL if there is none. The search corrects the description: it replaces a build id that perf read from another file,
 * and adds the debug directories of a container. */
ElfFile *locate_binary(DsoDescription *dso, SearchReport *report);

/* The same among the given paths, which it frees. */
ElfFile *locate_among(DsoDescription *dso, Paths *paths, SearchReport *report);

/* The very file that was mapped, by its device and inode, or NULL. */
ElfFile *locate_by_key(const SearchOptions *search, const DsoOrigin *origin, const char *path);

/* Whether the file that was found for `known`, with that status, is the one that `wanted` of another recording would
 * get. It opens nothing. */
bool locate_would_find_same(const DsoDescription *known, const ElfFile *file, DsoStatus status,
                            const DsoDescription *wanted);
