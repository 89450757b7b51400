/* Which file each mapping of a recording was made from. A path is not enough: containers and upgrades put several
 * files at one path, and the header's table of build ids does not say which it means. */
#pragma once

#include "base/intern.h"
#include "perfdata/recording.h"
#include "symbols/dso_files.h"

typedef VEC(BuildId) BuildIds;

/* One file, as far as the recording tells files apart. */
typedef struct {
    const char *path;
    BuildId id;
    DsoOrigin origin;
    bool is_generated;  /* anonymous memory, or a memfd in which no binary is known to be */
    bool is_at_hand;    /* found by its key */
    bool is_on_overlay; /* where it was found */
    uint32_t next_at_path;
} Identity;

typedef struct {
    Interner table_paths;
    VEC(BuildIds) table_ids; /* the distinct ones of each path */
    VEC(Identity) files;
    uint32_t *file_of_change; /* NONE unless it maps user code, or the start of a file */
    const Occasion *occasion;
} Identities;

/* The occasion is put in the arena, which must outlive the DSOs. */
Identities identities_find(const Recording *recording, const SearchOptions *search, Arena *arena);
void identities_free(Identities *identities);

/* The first id that the header lists for the path. */
BuildId identities_listed_id(const Identities *identities, const char *path);
