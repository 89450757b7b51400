#include "unwind/machine.h"

#include "base/buffer.h"
#include "base/text.h"

static const char kernel_name[] = "[kernel.kallsyms]";

static void history_set(History *history, int32_t task, Moment now, uint32_t value)
{
    uint32_t index = map_intern(&history->by_task, (uint32_t)task, 0, vec_next_index(&history->lists));
    if (index == history->lists.count)
        vec_push(&history->lists, {0});
    vec_push(&history->lists.items[index], (Version){now, value});
}

static uint32_t history_get(const History *history, int32_t task, Moment moment)
{
    uint32_t index = map_get(&history->by_task, (uint32_t)task, 0);
    size_t count = index == NONE ? 0 : vec_count_up_to(&history->lists.items[index], since, moment);
    return count ? history->lists.items[index].items[count - 1].value : NONE;
}

static void history_free(History *history)
{
    vec_foreach (list, &history->lists)
        vec_free(list);
    vec_free(&history->lists);
    map_free(&history->by_task);
}

static MappedDso *dso_for(Machine *machine, DsoFiles description)
{
    AUTO_BUFFER key = {0};
    const int32_t traits[] = {(int32_t)description.kind, description.origin.pid, description.origin.is_32_bit};
    vec_append(&key, traits, sizeof traits);
    buffer_add(&key, build_id_text(&description.recorded_id).text);
    vec_push(&key, ' ');
    buffer_add(&key, description.path);
    uint32_t index = intern(&machine->dso_keys, key.items, key.count);
    if (index == machine->dsos.count)
        vec_push(&machine->dsos, mapped_dso_new(dso_file_set_add(machine->files, &description), index));
    return machine->dsos.items[index];
}

static Space space_of_guest(Machine *machine, DsoKind kind, const char *path)
{
    uint32_t mapping = vec_next_index(&machine->mappings);
    vec_push(&machine->mappings, (Mapping){.dso = dso_for(machine, (DsoFiles){.kind = kind, .path = path})});
    return space_assign(&machine->spaces, EMPTY_SPACE, 0, UINT64_MAX, mapping);
}

Machine *machine_new(const Arch *arch, Target target)
{
    Machine *machine = xcalloc(1, sizeof *machine);
    machine->arch = arch;
    machine->files = xmemdup(&(DsoFileSet){.target = target}, sizeof(DsoFileSet));
    raw_locations_init(&machine->locations);
    if (arch) {
        machine->files->target.elf_machines[0] = arch->elf_machine;
        machine->files->target.elf_machines[1] = arch->narrow            ? arch->narrow->elf_machine
                                                 : arch == &arch_aarch64 ? EM_ARM
                                                                         : 0;
    }
    machine->kernel_range = (Range){0, UINT64_MAX};
    dso_for(machine, (DsoFiles){.kind = DSO_UNKNOWN, .path = "[unknown]"});
    dso_for(machine, (DsoFiles){.kind = DSO_KERNEL, .path = kernel_name});
    machine->guest_kernel_space = space_of_guest(machine, DSO_GUEST_KERNEL, "[guest.kernel]");
    machine->guest_user_space = space_of_guest(machine, DSO_GUEST_USER, "[guest.user]");
    machine_name_task(machine, 0, "swapper");
    return machine;
}

void machine_free(Machine *machine)
{
    if (!machine)
        return;
    vec_foreach (dso, &machine->dsos)
        mapped_dso_free(*dso);
    dso_file_set_free(machine->files);
    raw_locations_free(&machine->locations);
    vec_free(&machine->dsos);
    interner_free(&machine->dso_keys);
    interner_free(&machine->names);
    vec_free(&machine->mappings);
    vec_free(&machine->spaces);
    history_free(&machine->comms);
    history_free(&machine->processes);
    history_free(&machine->kernel_spaces);
    free(machine);
}

static uint64_t end_of(const MapEvent *map)
{
    return map->start + MIN(map->size, UINT64_MAX - map->start);
}

static void assign(Machine *machine, History *history, int32_t task, const MapEvent *map, MappedDso *dso,
                   uint64_t file_offset)
{
    uint32_t mapping = dso ? vec_next_index(&machine->mappings) : NONE;
    if (dso)
        vec_push(&machine->mappings, (Mapping){dso, map->start, file_offset});
    Space before = history_get(history, task, machine->now);
    Space after = space_assign(&machine->spaces, before, map->start, end_of(map), mapping);
    if (after != before)
        history_set(history, task, machine->now, after);
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                           "[stack", "[anon",     "/SYSV",          "/memfd:"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (starts_with(path, prefixes[i]))
            return true;
    return !*path;
}

void machine_map(Machine *machine, int32_t pid, const MapEvent *map)
{
    DsoFiles files = {.kind = DSO_FILE, .path = map->path, .recorded_id = map->build_id};
    if (map->path && is_anonymous(map->path)) {
        files = (DsoFiles){.kind = DSO_JIT, .path = "//anon", .origin.pid = pid};
    } else if (map->path && starts_with(map->path, "[vdso")) {
        files.kind = DSO_VDSO;
        files.origin.is_32_bit = map->start <= UINT32_MAX;
    }
    assign(machine, &machine->processes, pid, map, map->path ? dso_for(machine, files) : NULL,
           files.kind == DSO_VDSO ? 0 : map->file_offset);
}

/* The kernel's own map is named after a symbol, and has that symbol's address for a file offset. */
void machine_map_kernel(Machine *machine, const MapEvent *map)
{
    DsoFiles *kernel = machine->dsos.items[KERNEL_DSO]->files;
    if (starts_with(map->path, kernel_name)) {
        kernel->anchor = intern_string(&machine->files->strings, map->path + strlen(kernel_name));
        kernel->anchor_address = map->file_offset;
        kernel->recorded_id = map->build_id.size ? map->build_id : kernel->recorded_id;
        if (map->start && map->size)
            machine->kernel_range = (Range){map->start, end_of(map)};
    } else if (*map->path == '/' || *map->path == '[') {
        MappedDso *module = dso_for(machine, (DsoFiles){.kind = DSO_MODULE,
                                                        .path = map->path,
                                                        .recorded_id = map->build_id,
                                                        .anchor_address = map->start,
                                                        .kernel = kernel});
        assign(machine, &machine->kernel_spaces, 0, map, module, map->start);
    }
}

void machine_add_kernel_symbol(Machine *machine, const MapEvent *map)
{
    MappedDso *dso = map->path ? dso_for(machine, (DsoFiles){.kind = DSO_BPF, .path = map->path}) : NULL;
    if (dso)
        vec_push(&dso->files->symbols.symbols, (Symbol){.end = UINT32_MAX, .name = dso->files->path});
    assign(machine, &machine->kernel_spaces, 0, map, dso, 0);
}

void machine_fork_process(Machine *machine, int32_t parent, int32_t child)
{
    history_set(&machine->processes, child, machine->now, machine_space(machine, parent, machine->now));
}

void machine_exec(Machine *machine, int32_t pid)
{
    history_set(&machine->processes, pid, machine->now, EMPTY_SPACE);
}

void machine_name_task(Machine *machine, int32_t tid, const char *comm)
{
    history_set(&machine->comms, tid, machine->now, comm ? intern(&machine->names, comm, strlen(comm)) : NONE);
}

uint32_t machine_comm(const Machine *machine, int32_t tid, Moment moment)
{
    return history_get(&machine->comms, tid, moment);
}

Space machine_space(const Machine *machine, int32_t pid, Moment moment)
{
    return history_get(&machine->processes, pid, moment);
}

Space machine_kernel_space(const Machine *machine, Moment moment)
{
    return history_get(&machine->kernel_spaces, 0, moment);
}

Space machine_guest_space(const Machine *machine, bool is_kernel)
{
    return is_kernel ? machine->guest_kernel_space : machine->guest_user_space;
}

/* Keeps at most `below` addresses before `address`, and `above` after it. */
static void narrow(MappedRange *range, uint64_t address, uint64_t below, uint64_t above)
{
    range->first = address - MIN(address - range->first, below);
    range->last = address + MIN(range->last - address, above);
}

/* The recorded range leaves out start-up code and entry trampolines, which kallsyms may still know. */
static void place_in_kernel(const Machine *machine, uint64_t address, MappedRange *range)
{
    DsoFiles *kernel = machine->dsos.items[KERNEL_DSO]->files;
    uint64_t slide = dso_open(kernel) ? kernel->slide : 0;
    Range text = machine->kernel_range;
    bool is_inside = address >= text.start && address < text.end;
    narrow(range, address, is_inside ? address - text.start : 0, is_inside ? text.end - 1 - address : 0);
    if (is_inside || dso_symbol(kernel, address - slide)) {
        range->dso = machine->dsos.items[KERNEL_DSO];
        range->bias = slide;
    }
}

static void place_in_file(const Mapping *mapping, uint64_t address, MappedRange *range)
{
    uint64_t offset = address - mapping->start + mapping->file_offset, within = offset;
    const ElfFile *file = dso_open(mapping->dso->files);
    if (file) {
        ElfRun run = elf_file_run(file, offset);
        narrow(range, address, run.below, run.above);
        within = run.is_loaded ? run.address : offset | IN_PADDING;
    }
    range->bias = address - within;
}

MappedRange machine_range(const Machine *machine, Space space, bool is_kernel, uint64_t address)
{
    SpacePart part = space_find(&machine->spaces, space, address);
    const Mapping *mapping = part.mapping == NONE ? NULL : &machine->mappings.items[part.mapping];
    MappedRange range = {part.first, part.last, 0, mapping ? mapping->dso : machine->dsos.items[UNKNOWN_DSO]};
    if (!mapping && is_kernel)
        place_in_kernel(machine, address, &range);
    else if (mapping && mapping->dso->files->kind != DSO_JIT)
        place_in_file(mapping, address, &range);
    return range;
}

MappedDso *machine_locate(const Machine *machine, Space space, bool is_kernel, uint64_t address, uint64_t *within)
{
    MappedRange range = machine_range(machine, space, is_kernel, address);
    *within = address - range.bias;
    return range.dso;
}
