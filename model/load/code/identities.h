/* Which file each mapping of a recording was made from. A path is not enough: containers and upgrades put several
 * files at one path, and the header's table of build ids does not say which it means. */
#pragma once

#include "base/intern.h"
#include "model/load/code/path_conflicts.h"
#include "perfdata/recording.h"

typedef struct {
    Interner table_paths;
    VEC(BuildIds) table_ids; /* the distinct ones of each path */
    VEC(Identity) files;
    uint32_t *file_of_change; /* NONE unless it maps user code, or the start of a file */
    const RecordingFacts *facts;
} Identities;

/* The facts are put in the arena, which must outlive the DSOs. */
Identities identities_find(const Recording *recording, const SearchOptions *search, Arena *arena);
void identities_free(Identities *identities);

/* The first id that the header lists for the path. */
BuildId identities_listed_id(const Identities *identities, const char *path);
