#include "model/load/perf/replay.h"

#include "base/text.h"
#include "model/load/perf/return_probes.h"

static const Arch *arch_of_first_binary(const Recording *recording, const SearchOptions *search)
{
    enum { MOST_TRIES = 32 };
    int tries = 0;
    vec_foreach (change, &recording->changes) {
        if (change->kind != CHANGE_MAP || change->is_kernel || change->is_data || *change->name != '/' ||
            tries++ > MOST_TRIES)
            continue;
        AUTO_FREE char *path = search_rooted(search, change->name);
        ElfFile *file = elf_file_open(path);
        const Arch *arch = file ? arch_by_elf_machine(file->header.e_machine) : NULL;
        elf_file_close(file);
        if (arch && arch->big_endian == recording->big_endian)
            return arch;
    }
    return NULL;
}

/* A recording that was killed, or an old pipe, does not name its architecture. */
static const Arch *find_arch(const Recording *recording, const SearchOptions *search)
{
    const Arch *arch = recording->origin.arch ? arch_by_uname(recording->origin.arch) : NULL;
    if (recording->origin.arch)
        return arch && arch->big_endian == recording->big_endian ? arch : NULL;
    vec_foreach (attr, &recording->events.attrs)
        arch = arch ? arch : arch_by_register_mask(attr->register_mask, recording->big_endian);
    return arch ? arch : arch_of_first_binary(recording, search);
}

static void replay_kernel_map(Machine *machine, const Change *change, const Identities *identities)
{
    MapEvent map = {.path = change->is_data ? NULL : change->name,
                    .build_id = change->build_id ? *change->build_id : identities_listed_id(identities, change->name),
                    .start = change->start,
                    .size = change->size,
                    .file_offset = change->file_offset};
    if (change->kind == CHANGE_KERNEL_SYMBOL)
        machine_add_kernel_symbol(machine, &map);
    else if (map.path)
        machine_map_kernel(machine, &map);
}

static void replay_map(Machine *machine, const Change *change, const Identities *identities, uint32_t index,
                       MappedDso **memos)
{
    MapEvent map = {.start = change->start,
                    .size = change->size,
                    .file_offset = change->file_offset,
                    .is_data = change->is_data,
                    .is_snapshot = !change->time};
    if (index != NONE) {
        const Identity *file = &identities->files.items[index];
        map.path = file->is_generated ? ANONYMOUS_PATH : file->path;
        map.build_id = file->id;
        map.origin = file->origin;
        map.memo = &memos[index];
        map.file_offset -= file->origin.offset_within;
    }
    if (!map.build_id.size && text_equal(map.path, "[vdso]") && change->start <= UINT32_MAX)
        map.build_id = identities_listed_id(identities, "[vdso32]");
    if (!map.build_id.size && map.path && *map.path != '/')
        map.build_id = identities_listed_id(identities, map.path);
    machine_map(machine, change->pid, &map);
}

static void replay_fork(Machine *machine, const Change *change)
{
    if (change->kind == CHANGE_EARLY_FORK && machine_comm(machine, change->tid, machine->now) != NONE)
        return;
    if (change->pid != change->parent_pid && !change->is_synthesized)
        machine_fork_process(machine, change->parent_pid, change->pid);
    if (change->is_synthesized && machine_comm(machine, change->tid, machine->now) != NONE)
        return;
    uint32_t comm = machine_comm(machine, change->parent_tid, machine->now);
    machine_name_task(machine, change->tid, comm == NONE ? NULL : interned(&machine->names, comm));
}

static void replay_jit_steps(Machine *machine, const JitDumps *dumps, size_t *next, uint64_t until)
{
    for (; *next < dumps->later_steps.count && dumps->later_steps.items[*next].time <= until; ++*next) {
        machine->now++;
        machine_place_code(machine, dumps->later_steps.items[*next].dso, dumps->later_steps.items[*next].placed);
    }
}

/* A sample finds its moment by counting changes. Among those of one time the steps come first, as they were played. */
static void add_jit_changes(Recording *recording, const JitDumps *dumps)
{
    size_t own = recording->changes.count, steps = dumps->later_steps.count;
    if (!steps)
        return;
    vec_reserve(&recording->changes, steps);
    recording->changes.count += steps;
    for (Change *changes = recording->changes.items; steps;) {
        uint64_t time = dumps->later_steps.items[steps - 1].time;
        Change *last = &changes[own + steps - 1];
        if (own && changes[own - 1].time >= time) {
            *last = changes[--own];
        } else {
            *last = (Change){.kind = CHANGE_JIT_CODE, .time = time, .name = ""};
            steps--;
        }
    }
}

Machine *replay_start(const Recording *recording, const SearchOptions *search)
{
    Machine *machine =
        machine_new(find_arch(recording, search), (Target){.search = search, .big_endian = recording->big_endian});
    machine->files->target.kernel_release = intern_name(&machine->files->strings, recording->origin.kernel_release);
    return machine;
}

void replay_more(Machine *machine, Recording *recording, const Identities *identities, const JitDumps *dumps)
{
    AUTO_FREE MappedDso **memos = xcalloc(identities->files.count, sizeof(MappedDso *));
    DsoFiles *kernel = machine->dsos.items[KERNEL_DSO]->files;
    if (!kernel->recorded.build_id.size && !dso_is_open(kernel))
        kernel->recorded.build_id = identities_listed_id(identities, kernel->recorded.path);
    size_t next_step = 0;
    for (size_t i = 0; i < recording->changes.count; i++) {
        const Change *change = &recording->changes.items[i];
        replay_jit_steps(machine, dumps, &next_step, change->time);
        machine->now++;
        if (change->kind == CHANGE_EXEC)
            machine_exec(machine, change->pid);
        if (change->kind == CHANGE_EXEC || change->kind == CHANGE_COMM)
            machine_name_task(machine, change->tid, change->name);
        else if (change->kind == CHANGE_FORK || change->kind == CHANGE_EARLY_FORK)
            replay_fork(machine, change);
        else if (change->is_kernel)
            replay_kernel_map(machine, change, identities);
        else
            replay_map(machine, change, identities, identities->file_of_change[i], memos);
        uint32_t dump = map_get(&dumps->by_announcement, i, 0);
        if (dump != NONE)
            machine_place_code(machine, dumps->first_steps.items[dump].dso, dumps->first_steps.items[dump].placed);
    }
    replay_jit_steps(machine, dumps, &next_step, UINT64_MAX);
    add_jit_changes(recording, dumps);
    list_probe_returns(recording, machine);
}

Machine *replay_changes(Recording *recording, const SearchOptions *search, Warnings *warnings)
{
    Machine *machine = replay_start(recording, search);
    Identities identities = identities_find(recording, search, &machine->files->strings.arena);
    JitDumps dumps = jit_dumps_read(recording, &identities, machine, warnings);
    replay_more(machine, recording, &identities, &dumps);
    jit_dumps_free(&dumps);
    identities_free(&identities);
    return machine;
}
