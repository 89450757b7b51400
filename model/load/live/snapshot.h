/* A stream as it was at one moment. */
#pragma once

#include "model/code/binaries.h"
#include "model/profile/profile.h"

typedef struct {
    const Profile *profile; /* NULL if the stream is unusable */
    Binaries binaries;
    /* Snapshots of one generation agree on the numbers of the DSOs, sources, frames and stacks that both have. It is 0
     * for a stream that was loaded again. */
    uint32_t generation;
    struct StreamWaits *waits; /* gets the profile's derived rows back; NULL in generation 0 */
    bool is_last;
    Error note; /* of the last: how the stream ended, or why it is unusable */
} Snapshot;

void snapshot_free(Snapshot *snapshot);
