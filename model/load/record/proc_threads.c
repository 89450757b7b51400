#include "model/load/record/proc_threads.h"

#include "base/file.h"
#include "base/processes.h"
#include "perfdata/notes.h"

static void add_notes(const IndexVec *tids, Buffer *records)
{
    enum { MOST_IN_ONE = 8000 };
    WordVec words = {0};
    vec_foreach (tid, tids)
        vec_push(&words, *tid);
    for (size_t first = 0; first < words.count; first += MOST_IN_ONE)
        note_add(records, NOTE_LIVING_THREADS, words.items + first,
                 MIN(words.count - first, MOST_IN_ONE) * sizeof(uint64_t));
    vec_free(&words);
}

/* The kernel may skip a thread of the list while another one exits, so it is asked twice. */
void proc_threads_write(const IndexVec *attached, int fd)
{
    IndexVec pids = {0}, tids = {0};
    AUTO_BUFFER records = {0};
    vec_append(&pids, attached->items, attached->count);
    process_add_descendants(&pids);
    for (int round = 0; round < 2; round++)
        vec_foreach (pid, &pids)
            if (!process_has_ended((int32_t)*pid))
                process_list_threads((int32_t)*pid, &tids);
    add_notes(&tids, &records);
    file_write_all(fd, records.items, records.count);
    vec_free(&pids);
    vec_free(&tids);
}
