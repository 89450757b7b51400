#include "model/load/record/python_samples.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/record/runtime_folder.h"

#include <fcntl.h>
#include <unistd.h>

/* The index of the node that has that number in the file, or NONE. */
static uint32_t node_numbered(const PythonSamples *samples, uint64_t number)
{
    const uint32_t earlier = samples->epochs.count ? vec_last(&samples->epochs).earlier_nodes : 0;
    return !number ? 0 : number < samples->nodes.count - earlier ? earlier + (uint32_t)number : NONE;
}

/* A damaged line must still take its number, so it becomes a node without an address. */
static void add_node(PythonSamples *samples, const uint64_t *words, size_t count)
{
    enum { CALLER, ADDRESS, IS_ENTRY, WORDS };
    const uint32_t index = count == WORDS ? node_numbered(samples, words[CALLER]) : NONE;
    if (index == NONE) {
        vec_push(&samples->nodes, (PythonNode){.depth = 1});
        return;
    }
    const PythonNode *caller = &samples->nodes.items[index];
    const bool is_entry = words[IS_ENTRY];
    vec_push(&samples->nodes,
             (PythonNode){words[ADDRESS], index, caller->depth + 1, caller->entries + is_entry, is_entry});
}

static void add_sample(PythonSamples *samples, const uint64_t *words, size_t count)
{
    enum { TID, TIME, NODE, FRAME, START, SIZE, OFFSET, WORDS };
    const uint32_t node = count == WORDS && words[NODE] ? node_numbered(samples, words[NODE]) : NONE;
    if (node == NONE)
        return;
    const uint32_t index = map_intern(&samples->by_tid, words[TID], 0, vec_next_index(&samples->threads));
    if (index == samples->threads.count)
        vec_push(&samples->threads, (SampledThread){.tid = words[TID]});
    PythonThread *thread = &samples->threads.items[index].samples;
    if (thread->count && vec_last(thread).time > words[TIME])
        return;
    vec_push(thread, (PythonSample){words[TIME],
                                    words[FRAME],
                                    words[START] + words[OFFSET],
                                    {words[START], words[START] + words[SIZE]},
                                    samples->interpreter,
                                    node});
    samples->latest = MAX(samples->latest, words[TIME]);
}

static void add_line(PythonSamples *samples, char *line)
{
    enum { MOST_WORDS = 8 };
    uint64_t words[MOST_WORDS];
    size_t count = 0;
    for (char *rest = line + (*line != 0); count < MOST_WORDS && *rest == ' '; count++)
        words[count] = strtoull(rest + 1, &rest, 16);
    if (*line == 'n')
        add_node(samples, words, count);
    else if (*line == 's')
        add_sample(samples, words, count);
    else if (*line == 'r')
        vec_push(&samples->epochs, (PythonEpoch){samples->latest, vec_next_index(&samples->nodes) - 1});
    else if (*line == 'i' && count == 2)
        samples->interpreter = (Range){words[0], words[1]};
}

void python_samples_read(PythonSamples *samples, const char *folder)
{
    enum { BLOCK = 1 << 16 };
    AUTO_FREE char *path = folder ? path_join(folder, RUNTIME_PYTHON_STACKS) : NULL;
    const int fd = path ? file_open_regular(path) : -1;
    if (fd < 0)
        return;
    if (!samples->nodes.count)
        vec_push(&samples->nodes, (PythonNode){.address = 0});
    AUTO_FREE char *block = xmalloc(BLOCK);
    char *end;
    for (ssize_t size; (size = file_read_at(fd, block, BLOCK, samples->bytes_read)) > 0 &&
                       (end = memrchr(block, '\n', (size_t)size));) {
        *end = '\0';
        samples->bytes_read += (uint64_t)(end + 1 - block);
        for (char *rest = block, *line; (line = text_next_line(&rest));)
            add_line(samples, line);
    }
    close(fd);
}

void python_samples_discard_read(const PythonSamples *samples, const char *folder)
{
    AUTO_FREE char *path = samples->bytes_read ? path_join(folder, RUNTIME_PYTHON_STACKS) : NULL;
    const int fd = path ? open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (fd < 0)
        return;
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)samples->bytes_read);
    close(fd);
}

/* The first node stays, as it stands for no caller. */
static void drop_nodes(PythonSamples *samples, uint32_t count)
{
    vec_drop_front(&samples->nodes, count);
    samples->nodes.items[0] = (PythonNode){.address = 0};
    vec_foreach (node, &samples->nodes)
        node->caller -= node->caller ? count : 0;
    vec_foreach (epoch, &samples->epochs)
        epoch->earlier_nodes -= count;
    map_free(&samples->by_tid);
    size_t kept = 0;
    vec_foreach (thread, &samples->threads) {
        size_t old = 0;
        vec_foreach (sample, &thread->samples) {
            old += sample->node <= count;
            sample->node -= count;
        }
        if (old == thread->samples.count) {
            vec_free(&thread->samples);
            continue;
        }
        vec_drop_front(&thread->samples, old);
        map_set(&samples->by_tid, thread->tid, 0, (uint32_t)kept);
        samples->threads.items[kept++] = *thread;
    }
    samples->threads.count = kept;
}

void python_samples_forget(PythonSamples *samples, uint64_t age)
{
    const uint64_t until = samples->latest - MIN(samples->latest, age);
    vec_foreach (thread, &samples->threads) {
        const size_t old = vec_count_up_to(&thread->samples, time, until);
        if (old > thread->samples.count / 2)
            vec_drop_front(&thread->samples, old - 1);
    }
    const size_t begun = vec_count_up_to(&samples->epochs, time, until);
    if (!begun)
        return;
    const uint32_t unused = samples->epochs.items[begun - 1].earlier_nodes;
    vec_drop_front(&samples->epochs, begun);
    drop_nodes(samples, unused);
}

const PythonThread *python_thread_of(const PythonSamples *samples, int32_t tid)
{
    const uint32_t index = map_get(&samples->by_tid, (uint32_t)tid, 0);
    return index == NONE ? NULL : &samples->threads.items[index].samples;
}

void python_samples_free(PythonSamples *samples)
{
    vec_foreach (thread, &samples->threads)
        vec_free(&thread->samples);
    vec_free(&samples->threads);
    vec_free(&samples->nodes);
    vec_free(&samples->epochs);
    map_free(&samples->by_tid);
}
