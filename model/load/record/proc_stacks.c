#include "model/load/record/proc_stacks.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/progress.h"
#include "base/range.h"
#include "base/text.h"
#include "model/load/record/proc_kernel_stack.h"
#include "perfdata/blocked_threads.h"

#include <errno.h>
#include <unistd.h>

struct ProcStacks {
    SymbolTable kernel_symbols;
};

ProcStacks *proc_stacks_new(void)
{
    return xmemdup(&(ProcStacks){kernel_symbols_by_name()}, sizeof(ProcStacks));
}

void proc_stacks_free(ProcStacks *stacks)
{
    symbol_table_free(&stacks->kernel_symbols);
    free(stacks);
}

static int open_entry(int32_t tid, const char *name)
{
    AUTO_FREE char *path = xprintf("/proc/%d/%s", tid, name);
    return file_open_regular(path);
}

bool proc_stacks_are_denied(int32_t pid)
{
    int memory = open_entry(pid, "mem");
    return memory < 0 ? errno == EACCES || errno == EPERM : close(memory) != 0;
}

/* The file has "running", or the system call's number, its arguments if there is one, and then these two. */
static bool read_registers(int32_t tid, uint64_t *sp, uint64_t *pc)
{
    AUTO_BUFFER text = {0};
    if (!process_read_entry(tid, "syscall", &text))
        return false;
    char *rest = buffer_string(&text);
    rest += strcspn(rest, " ");
    for (*sp = *pc = 0; starts_with(rest, " 0x");) {
        *sp = *pc;
        *pc = strtoull(rest, &rest, 16);
    }
    return *sp && *pc;
}

static uint64_t count_switches(int32_t tid)
{
    static const char label[] = "voluntary_ctxt_switches:"; /* it also ends the name of the other kind */
    AUTO_BUFFER text = {0};
    process_read_entry(tid, "status", &text);
    uint64_t count = 0;
    for (char *at = buffer_string(&text); (at = strstr(at, label));)
        count += strtoull(at + strlen(label), &at, 10);
    return count;
}

typedef struct {
    int memory;
    Ranges mappings;
    uint64_t arguments; /* from here up, the first thread's stack holds the command line and the environment */
} AddressSpace;

static void copy_stack(const AddressSpace *space, BlockedThread *thread)
{
    size_t below = vec_count_up_to(&space->mappings, start, thread->sp);
    uint64_t end = below ? space->mappings.items[below - 1].end : 0;
    if (thread->sp <= space->arguments)
        end = MIN(end, space->arguments);
    size_t size = (size_t)MIN(end - MIN(end, thread->sp), MOST_BLOCKED_DUMP);
    thread->dump.count = 0;
    vec_reserve(&thread->dump, size);
    ssize_t count = file_read_at(space->memory, thread->dump.items, size, thread->sp);
    thread->dump.count = (size_t)MAX(count, 0);
}

/* A thread that has run meanwhile either still does, or has one more switch. */
static bool read_thread(const ProcStacks *stacks, const AddressSpace *space, BlockedThread *thread)
{
    uint64_t switches = count_switches(thread->tid);
    if (!read_registers(thread->tid, &thread->sp, &thread->pc))
        return false;
    thread->time = (uint64_t)(monotonic_seconds() * 1e9);
    copy_stack(space, thread);
    AUTO_BUFFER text = {0};
    process_read_entry(thread->tid, "stack", &text);
    kernel_stack_parse(&stacks->kernel_symbols, buffer_string(&text), &thread->kernel_frames);
    return read_registers(thread->tid, &(uint64_t){0}, &(uint64_t){0}) && count_switches(thread->tid) == switches;
}

static bool runs_32_bit_program(int32_t tid)
{
    uint8_t identity[EI_NIDENT] = {0};
    int program = open_entry(tid, "exe");
    if (program >= 0) {
        file_read_at(program, identity, sizeof identity, 0);
        close(program);
    }
    return identity[EI_CLASS] == ELFCLASS32;
}

static void add_mapping(void *context, const LiveMapping *mapping)
{
    AddressSpace *space = context;
    vec_push(&space->mappings, (Range){mapping->start, mapping->end});
}

/* The first thread may have ended, and then has no memory any more. */
static AddressSpace open_space(const IndexVec *tids, bool *is_32_bit)
{
    AddressSpace space = {.memory = -1};
    for (size_t i = 0; i < tids->count && !space.mappings.count; i++) {
        int32_t tid = (int32_t)tids->items[i];
        process_visit_mappings(tid, add_mapping, &space);
        if (space.mappings.count) {
            space.memory = open_entry(tid, "mem");
            space.arguments = process_stack_start(tid);
            *is_32_bit = runs_32_bit_program(tid);
        }
    }
    return space;
}

void proc_stacks_write(const ProcStacks *stacks, int32_t pid, int fd, IndexVec *tids)
{
    IndexVec all = {0};
    process_list_threads(pid, &all);
    BlockedThread thread = {.pid = pid};
    AddressSpace space = open_space(&all, &thread.is_32_bit);
    for (size_t i = 0; space.memory >= 0 && i < all.count; i++) {
        thread.tid = (int32_t)all.items[i];
        if (!read_thread(stacks, &space, &thread))
            continue;
        AUTO_BUFFER record = {0};
        blocked_thread_encode(&thread, &record);
        file_write_all(fd, record.items, record.count);
        vec_push(tids, all.items[i]);
    }
    if (space.memory >= 0)
        close(space.memory);
    vec_free(&space.mappings);
    vec_free(&thread.kernel_frames);
    vec_free(&thread.dump);
    vec_free(&all);
}
