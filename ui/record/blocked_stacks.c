#include "ui/record/blocked_stacks.h"

#include "base/file.h"
#include "model/load/record/proc_forks.h"
#include "model/load/record/proc_stacks.h"
#include "model/load/record/proc_threads.h"
#include "ui/record/ptrace_stop.h"
#include "ui/record/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void note_denial(const RecordPlan *plan, Warnings *notes)
{
    IndexVec pids = descendants_with_roots(&plan->descendants, plan->options->pids);
    vec_foreach (pid, &pids) {
        if (proc_stacks_are_denied((int32_t)*pid)) {
            warnings_add(notes,
                         "threads that are blocked already get no stacks, as you may not read the memory of process "
                         "%u: use sudo, or see kernel.yama.ptrace_scope",
                         *pid);
            break;
        }
    }
    vec_free(&pids);
}

static bool wants_stacks(const RecordPlan *plan)
{
    return plan->waits >= WAITS_STACKS;
}

void blocked_stacks_prepare(BlockedStacks *stacks, const RecordPlan *plan, Warnings *notes)
{
    int ends[2];
    if (!plan->options->pids || plan->lacks[EXTRA_CLOCK] || pipe2(ends, O_CLOEXEC) != 0)
        return;
    if (wants_stacks(plan))
        note_denial(plan, notes);
    stacks->records = (AddedRecords){memfd_create("stacks", MFD_CLOEXEC), ends[0]};
    stacks->unready = ends[1];
}

/* Without a reader, it notes only the forks. */
static _Noreturn void read_stacks(BlockedStacks *stacks, RecordPlan *plan, const ProcStacks *reader, int hold)
{
    IndexVec pids = descendants_with_roots(&plan->descendants, plan->options->pids), blocked = {0};
    (void)!read(hold, &(char){0}, 1);
    proc_forks_write(&pids, stacks->records.file);
    vec_free(&pids);
    descendants_find(&plan->descendants, plan->options->pids); /* perf may have taken several starts */
    pids = descendants_with_roots(&plan->descendants, plan->options->pids);
    for (size_t i = 0; reader && i < pids.count; i++)
        proc_stacks_write(reader, (int32_t)pids.items[i], stacks->records.file, &blocked);
    close_once(&stacks->unready);
    for (size_t i = 0; plan->options->uses_ptrace && i < blocked.count; i++)
        ptrace_stop_briefly((pid_t)blocked.items[i]);
    _exit(EXIT_SUCCESS);
}

void blocked_stacks_start(BlockedStacks *stacks, RecordPlan *plan)
{
    int hold[2];
    pid_t parent = getpid();
    if (stacks->records.file >= 0 && pipe2(hold, O_CLOEXEC) == 0) {
        /* Before perf starts: on a busy machine, this can take longer than a short recording lasts. */
        ProcStacks *reader = wants_stacks(plan) ? proc_stacks_new() : NULL;
        stacks->pid = fork();
        if (!stacks->pid) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            if (getppid() != parent)
                _exit(EXIT_FAILURE);
            close(hold[1]);
            read_stacks(stacks, plan, reader, hold[0]);
        }
        if (reader)
            proc_stacks_free(reader);
        close(hold[0]);
        stacks->hold = hold[1];
    }
    close_once(&stacks->unready);
}

void blocked_stacks_release(BlockedStacks *stacks, const RecordPlan *plan)
{
    if (stacks->hold >= 0 && plan->waits) {
        IndexVec pids = descendants_with_roots(&plan->descendants, plan->options->pids);
        proc_threads_write(&pids, stacks->records.file);
        vec_free(&pids);
    }
    close_once(&stacks->hold);
}

size_t blocked_stacks_finish(BlockedStacks *stacks, Buffer *records)
{
    if (stacks->pid > 0 && kill(stacks->pid, SIGKILL) == 0)
        waitpid(stacks->pid, NULL, 0);
    return added_records_read(&stacks->records, records);
}

void blocked_stacks_close(BlockedStacks *stacks)
{
    close_once(&stacks->records.file);
    close_once(&stacks->records.ready);
    close_once(&stacks->unready);
}
