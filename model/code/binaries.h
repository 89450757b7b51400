/* The binaries behind a profile's DSOs, kept from the load so that their machine code can be read. */
#pragma once

#include "base/vec.h"

typedef struct {
    struct DsoFileSet *set;
    VEC(struct DsoFiles *) of_dso; /* none for an archive, or for the old run of a diff */
} Binaries;

void binaries_free(Binaries *binaries);
