#include "model/load/replay.h"

#include "base/text.h"

/* The header's table of build ids, by path. */
typedef struct {
    Interner paths;
    VEC(BuildId) ids;
} BuildIds;

static BuildId recorded_id(const BuildIds *table, const char *path)
{
    uint32_t index = intern_find(&table->paths, path, strlen(path));
    return index == NONE ? (BuildId){0} : table->ids.items[index];
}

/* With a vmlinux at hand, perf lists the kernel under that file's path. */
static BuildIds index_build_ids(const Recording *recording)
{
    BuildIds table = {0};
    vec_foreach (entry, &recording->build_ids) {
        const char *path =
            entry->is_kernel && *entry->path == '/' && !strstr(entry->path, ".ko") ? "[kernel.kallsyms]" : entry->path;
        if (intern(&table.paths, path, strlen(path)) == table.ids.count)
            vec_push(&table.ids, entry->id);
    }
    return table;
}

static const Arch *arch_of_first_binary(const Recording *recording, const SearchOptions *search)
{
    enum { MOST_TRIES = 32 };
    int tries = 0;
    vec_foreach (change, &recording->changes) {
        if (change->kind != CHANGE_MAP || change->is_kernel || *change->name != '/' || tries++ > MOST_TRIES)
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

static void replay_map(Machine *machine, const Change *change, const BuildIds *table)
{
    MapEvent map = {change->is_data ? NULL : change->name, change->build_id, change->start, change->size,
                    change->file_offset};
    if (change->kind == CHANGE_KERNEL_SYMBOL) {
        machine_add_kernel_symbol(machine, &map);
        return;
    }
    if (!map.build_id.size && text_equal(change->name, "[vdso]") && change->start <= UINT32_MAX)
        map.build_id = recorded_id(table, "[vdso32]");
    if (!map.build_id.size)
        map.build_id = recorded_id(table, change->name);
    if (!change->is_kernel)
        machine_map(machine, change->pid, &map);
    else if (map.path)
        machine_map_kernel(machine, &map);
}

static void replay_fork(Machine *machine, const Change *change)
{
    if (change->pid != change->parent_pid && !change->is_synthesized)
        machine_fork_process(machine, change->parent_pid, change->pid);
    if (change->is_synthesized && machine_comm(machine, change->tid, machine->now) != NONE)
        return;
    uint32_t comm = machine_comm(machine, change->parent_tid, machine->now);
    machine_name_task(machine, change->tid, comm == NONE ? NULL : interned(&machine->names, comm));
}

Machine *replay_changes(const Recording *recording, const SearchOptions *search, Warnings *warnings)
{
    (void)warnings;
    Machine *machine =
        machine_new(find_arch(recording, search), (Target){.search = search, .big_endian = recording->big_endian});
    machine->files->target.kernel_release = intern_name(&machine->files->strings, recording->origin.kernel_release);
    BuildIds table = index_build_ids(recording);
    DsoFiles *kernel = machine->dsos.items[KERNEL_DSO]->files;
    kernel->recorded_id = recorded_id(&table, kernel->path);
    vec_foreach (change, &recording->changes) {
        machine->now++;
        if (change->kind == CHANGE_EXEC)
            machine_exec(machine, change->pid);
        if (change->kind == CHANGE_EXEC || change->kind == CHANGE_COMM)
            machine_name_task(machine, change->tid, change->name);
        else if (change->kind == CHANGE_FORK)
            replay_fork(machine, change);
        else
            replay_map(machine, change, &table);
    }
    interner_free(&table.paths);
    vec_free(&table.ids);
    return machine;
}
