#include "model/load/record/proc_forks.h"

#include "base/file.h"
#include "base/processes.h"
#include "perfdata/early_forks.h"

/* A child that has not called exec has the mappings of its parent. Parents are listed before their children. */
void proc_forks_write(const IndexVec *attached, int fd)
{
    IndexVec pids = {0};
    AUTO_BUFFER records = {0};
    vec_append(&pids, attached->items, attached->count);
    process_add_descendants(&pids);
    for (size_t i = attached->count; i < pids.count; i++) {
        const EarlyFork early = {(int32_t)pids.items[i], process_parent((int32_t)pids.items[i])};
        if (early.parent_pid && !process_has_execed(early.pid))
            early_fork_encode(early, &records);
    }
    file_write_all(fd, records.items, records.count);
    vec_free(&pids);
}
