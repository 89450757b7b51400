#include "model/load/live/snapshot.h"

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
    if (snapshot->generation)
        shared_draft_free_snapshot(snapshot->profile);
    else
        profile_free(snapshot->profile);
    free(snapshot);
}
