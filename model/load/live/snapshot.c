#include "model/load/live/snapshot.h"

#include "model/load/waits/stream_waits.h"
#include "model/profile/shared_draft.h"
#include "symbols/dso_files.h"

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    vec_foreach (files, &snapshot->binaries.of_dso)
        if (*files && snapshot->generation)
            (*files)->holders--;
    binaries_free(&snapshot->binaries);
    if (snapshot->generation) {
        Profile *done = builder_reopen(snapshot->profile);
        stream_waits_trade_tables(snapshot->waits, &done->waits, &done->derived);
        shared_draft_free_snapshot(done);
    } else {
        profile_free(snapshot->profile);
    }
    free(snapshot);
}
