#include "model/load/perf/earlier_slices.h"

#include "base/limits.h"
#include "base/sort.h"
#include "base/text.h"
#include "perfdata/perf_options.h"

typedef VEC(Change) ProcessChanges;

/* A process has its mappings, and a thread its name. */
enum { OF_PROCESS, OF_THREAD };

typedef struct {
    VEC(ProcessChanges) all;
    Map by_id;
} SliceProcesses;

static bool starts_process(const Change *change)
{
    return change->kind == CHANGE_FORK && change->pid != change->parent_pid && !change->is_synthesized;
}

static bool is_name(const Change *change)
{
    return change->kind == CHANGE_COMM || change->kind == CHANGE_EXEC;
}

static void add_lacking(const EarlierSlices *earlier, Recording *recording)
{
    Map known = {0};
    vec_foreach (change, &recording->changes) {
        if (!change->time || starts_process(change))
            map_set(&known, (uint32_t)change->pid, OF_PROCESS, true);
        if (!change->time && is_name(change))
            map_set(&known, (uint32_t)change->tid, OF_THREAD, true);
    }
    vec_foreach (change, &earlier->changes)
        if ((is_name(change) ? map_get(&known, (uint32_t)change->tid, OF_THREAD)
                             : map_get(&known, (uint32_t)change->pid, OF_PROCESS)) == NONE)
            vec_push(&recording->changes, *change);
    map_free(&known);
    sort_by_leading_key(recording->changes.items, recording->changes.count, sizeof(Change));
}

static ProcessChanges *changes_of(SliceProcesses *processes, int32_t id, uint32_t whose)
{
    const uint32_t index = map_intern(&processes->by_id, (uint32_t)id, whose, vec_next_index(&processes->all));
    if (index == processes->all.count)
        vec_push(&processes->all, (ProcessChanges){0});
    return &processes->all.items[index];
}

static void follow_name(SliceProcesses *processes, const Change *change)
{
    const char *name = change->name;
    if (!is_name(change)) {
        const ProcessChanges *parent = changes_of(processes, change->parent_tid, OF_THREAD);
        name = parent->count ? parent->items->name : NULL;
    }
    ProcessChanges *own = changes_of(processes, change->tid, OF_THREAD);
    own->count = 0;
    if (name)
        vec_push(own, (Change){change->time, change->position, CHANGE_COMM, change->pid, change->tid, .name = name});
}

/* False once forks have made too many copies. */
static bool follow(SliceProcesses *processes, const Change *change, size_t *copies)
{
    if (is_name(change) || (change->kind == CHANGE_FORK && !change->is_synthesized))
        follow_name(processes, change);
    const ProcessChanges parent =
        starts_process(change) ? *changes_of(processes, change->parent_pid, OF_PROCESS) : (ProcessChanges){0};
    ProcessChanges *own = changes_of(processes, change->pid, OF_PROCESS);
    if (starts_process(change) || change->kind == CHANGE_EXEC)
        vec_free(own);
    vec_append(own, parent.items, parent.count);
    for (size_t i = 0; i < parent.count; i++) {
        own->items[i].pid = own->items[i].tid = change->pid;
        own->items[i].time = change->time;
    }
    if (change->kind == CHANGE_MAP)
        vec_push(own, *change);
    return (*copies += parent.count) < LIMIT_MAPPINGS;
}

static void keep(EarlierSlices *earlier, Change change)
{
    change.name = intern_string(&earlier->strings, change.name);
    if (change.build_id)
        change.build_id = intern_bytes(&earlier->strings, change.build_id, sizeof(BuildId));
    vec_push(&earlier->changes, change);
}

void earlier_slices_pass_on(EarlierSlices *earlier, Recording *recording)
{
    const RecordingOrigin *origin = &recording->origin;
    if (!recording->is_timed || !perf_writes_slices(origin->command))
        return;
    if (text_equal(earlier->host, origin->host) && text_equal(earlier->command, origin->command))
        add_lacking(earlier, recording);
    SliceProcesses processes = {0};
    size_t copies = 0;
    bool is_whole = true;
    vec_foreach (change, &recording->changes)
        is_whole = is_whole && (change->is_kernel || follow(&processes, change, &copies));
    earlier->host = intern_string(&earlier->strings, origin->host);
    earlier->command = intern_string(&earlier->strings, origin->command);
    earlier->changes.count = 0;
    vec_foreach (process, &processes.all) {
        /* perf repeats what has no time. */
        vec_foreach (change, process)
            if (is_whole && process->items->time &&
                map_get(&recording->ended_processes, (uint32_t)change->pid, 0) == NONE)
                keep(earlier, *change);
        vec_free(process);
    }
    vec_free(&processes.all);
    map_free(&processes.by_id);
}

void earlier_slices_free(EarlierSlices *earlier)
{
    vec_free(&earlier->changes);
    interner_free(&earlier->strings);
}
