#include "ui/record/runtimes/members.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/progress.h"
#include "base/text.h"
#include "model/load/record/growing_file.h"

#include <sys/stat.h>
#include <unistd.h>

#define STRANGER (NONE - 1)

static uint32_t add(Members *members, int32_t pid, bool is_ours)
{
    map_set(&members->by_pid, (uint32_t)pid, 0, vec_next_index(&members->all));
    vec_push(&members->all, (RecordedProcess){.pid = pid, .is_ours = is_ours});
    return vec_next_index(&members->all) - 1;
}

void members_start(Members *members, const char *pids)
{
    *members = (Members){0};
    add(members, getpid(), true);
    map_set(&members->by_pid, (uint32_t)getppid(), 0, STRANGER);
    IndexVec roots = {0};
    pid_list_parse(pids, &roots);
    vec_foreach (pid, &roots)
        add(members, (int32_t)*pid, false);
    vec_free(&roots);
}

/* Its index, or STRANGER. */
static uint32_t place(Members *members, int32_t pid)
{
    IndexVec unknown = {0}; /* it and its ancestors */
    uint32_t index = NONE;
    for (; pid > 0 && (index = map_get(&members->by_pid, (uint32_t)pid, 0)) == NONE; pid = process_parent(pid)) {
        map_set(&members->by_pid, (uint32_t)pid, 0, STRANGER);
        vec_push(&unknown, (uint32_t)pid);
    }
    index = MIN(index, STRANGER);
    for (size_t i = unknown.count; index != STRANGER && i--;)
        index = add(members, (int32_t)unknown.items[i], members->all.items[index].is_ours);
    vec_free(&unknown);
    return index;
}

/* The last word of /proc/loadavg is the newest pid, which spares most listings of /proc. */
static bool has_new_pid(Members *members)
{
    AUTO_BUFFER text = {0};
    const char *word = file_read_whole("/proc/loadavg", 1 << 10, &text) ? strrchr(buffer_string(&text), ' ') : NULL;
    uint64_t before = members->last_pid;
    members->last_pid = word ? strtoull(word, NULL, 10) : 0;
    return !members->last_pid || members->last_pid != before;
}

/* Pids are used again, so those that have gone are forgotten. */
static void list_anew(Members *members)
{
    IndexVec pids = {0};
    process_list_all(&pids);
    Map running = {0};
    vec_foreach (pid, &pids)
        map_set(&running, *pid, 0, place(members, (int32_t)*pid));
    map_free(&members->by_pid);
    members->by_pid = running;
    vec_free(&pids);
}

static RuntimeKind runtime_called(const char *name)
{
    return list_contains("node,nodejs", name) ? RUNS_NODE : RUNS_NONE;
}

/* What cannot be mapped any more, because the process is exiting, still has its name. */
static RuntimeKind runtime_by_name(int32_t pid)
{
    AUTO_BUFFER text = {0};
    process_read_words(pid, "comm", &text);
    char *rest = buffer_string(&text), *name = text_next_line(&rest);
    return name ? runtime_called(name) : RUNS_NONE;
}

/* A runtime is mostly loaded soon after an exec, so looks get rarer from then on. */
static bool look_at(RecordedProcess *member, bool is_urgent)
{
    enum { LONGEST_PAUSE = 5 };
    AUTO_FREE char *path = xprintf("/proc/%d/exe", member->pid);
    struct stat program;
    double now = monotonic_seconds();
    bool runs = stat(path, &program) == 0;
    if (runs && program.st_ino != member->program) {
        member->program = program.st_ino;
        member->execed = member->looked = now;
    }
    member->has_ended = !runs && process_has_ended(member->pid);
    if (!is_urgent && (!runs || now - member->looked < MIN((now - member->execed) / 4, LONGEST_PAUSE)))
        return false;
    member->looked = now;
    RuntimeKind runtime = runs ? runtime_of_process(member->pid) : RUNS_NONE;
    runtime = runtime || member->runtime ? runtime : runtime_by_name(member->pid);
    AUTO_BUFFER words = {0};
    if (runtime && runtime != member->runtime) {
        process_read_words(member->pid, "cmdline", &words);
        free(member->words);
        member->words = xstrdup(buffer_string(&words));
        member->runtime = runtime;
    }
    return runs;
}

void members_update(Members *members, void (*on_look)(void *context, RecordedProcess *member), void *context)
{
    if (has_new_pid(members))
        list_anew(members);
    vec_foreach (member, &members->all)
        if (member != members->all.items && !member->has_ended && !member->is_followed && look_at(member, false))
            on_look(context, member);
}

bool members_are_starting(const Members *members)
{
    const double since = monotonic_seconds() - 0.05;
    bool are = false;
    vec_foreach (member, &members->all)
        are |= !member->has_ended && !member->runtime && member->execed > since;
    return are;
}

const RecordedProcess *members_find(Members *members, int32_t pid)
{
    uint32_t index = place(members, pid);
    for (size_t i = members->all.count; index == STRANGER && i-- && process_has_ended(pid);)
        index = members->all.items[i].pid == pid ? (uint32_t)i : STRANGER;
    if (index == STRANGER)
        return NULL;
    RecordedProcess *member = &members->all.items[index];
    if (!member->has_ended)
        look_at(member, true);
    return member;
}

static void add_if_runtime(void *context, int32_t pid, const char *program)
{
    Members *members = context;
    const RuntimeKind runtime = runtime_called(path_base(program));
    const RecordedProcess *known = runtime ? members_find(members, pid) : NULL;
    if (!runtime || (known && known->runtime) || !process_has_ended(pid))
        return;
    const uint32_t index = add(members, pid, true);
    members->all.items[index] =
        (RecordedProcess){pid, true, .has_ended = true, .runtime = runtime, .words = xstrdup("")};
}

void members_add_recorded(Members *members, const char *recording)
{
    recording_visit_mappings(recording, add_if_runtime, members);
}

void members_free(Members *members)
{
    vec_foreach (member, &members->all)
        free(member->words);
    vec_free(&members->all);
    map_free(&members->by_pid);
}
