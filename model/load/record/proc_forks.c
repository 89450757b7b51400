#include "model/load/record/proc_forks.h"

#include "base/file.h"
#include "base/processes.h"
#include "perfdata/notes.h"

/* A child that has not called exec has the mappings of its parent. Parents are listed before their children. */
void proc_forks_write(const IndexVec *attached, int fd)
{
    IndexVec pids = {0};
    AUTO_BUFFER records = {0};
    vec_append(&pids, attached->items, attached->count);
    process_add_descendants(&pids);
    for (size_t i = attached->count; i < pids.count; i++) {
        const int32_t pid = (int32_t)pids.items[i], parent = process_parent(pid);
        if (parent && !process_has_execed(pid))
            note_add(&records, NOTE_EARLY_FORK, (int32_t[]){pid, parent}, sizeof pid + sizeof parent);
    }
    file_write_all(fd, records.items, records.count);
    vec_free(&pids);
}
