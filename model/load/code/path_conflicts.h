/* Deals out the build ids that a recording's header lists for a path to the files that were mapped at it. */
#pragma once

#include "symbols/dso_description.h"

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

typedef VEC(Identity *) FilesAtPath;

/* Sets the id and the conflict of each. Files are opened only if there are several. */
void path_conflicts_settle(const FilesAtPath *files, const BuildIds *listed, const SearchOptions *search);

bool build_ids_contain(const BuildIds *ids, const BuildId *id);
