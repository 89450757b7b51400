#include "unwind/machine.h"

#include "base/buffer.h"
#include "base/text.h"
#include "unwind/jit_layers.h"
#include "unwind/machine_state.h"
#include "unwind/moved_code.h"

static MappedDso *dso_for(Machine *machine, DsoDescription description)
{
    AUTO_BUFFER key = {0};
    const DsoOrigin *origin = &description.origin;
    const uint64_t traits[] = {description.kind,      (uint32_t)origin->pid, origin->is_32_bit,
                               origin->offset_within, origin->variant,       origin->conflict};
    vec_append(&key, traits, sizeof traits);
    vec_append(&key, description.build_id.bytes, BUILD_ID_BYTES);
    buffer_add(&key, description.path);
    uint32_t index = intern(&machine->state->dso_keys, key.items, key.count);
    if (index == machine->dsos.count)
        vec_push(&machine->dsos, mapped_dso_new(dso_file_set_add(machine->files, description), index));
    return machine->dsos.items[index];
}

static Space space_of_guest(Machine *machine, DsoKind kind, const char *path)
{
    uint32_t mapping = vec_next_index(&machine->state->mapped.mappings);
    MappedDso *dso = dso_for(machine, (DsoDescription){.kind = kind, .path = path});
    vec_push(&machine->state->mapped.mappings, (Mapping){.dso = dso});
    return space_assign(&machine->state->mapped.spaces, EMPTY_SPACE, 0, UINT64_MAX, mapping);
}

Machine *machine_new(const Arch *arch, Target target)
{
    Machine *machine = xcalloc(1, sizeof *machine);
    machine->state = xcalloc(1, sizeof *machine->state);
    machine->arch = arch;
    machine->files = xmemdup(&(DsoFileSet){.target = target}, sizeof(DsoFileSet));
    raw_locations_init(&machine->locations);
    if (arch) {
        machine->files->target.elf_machines[0] = arch->elf_machine;
        machine->files->target.elf_machines[1] = arch->narrow            ? arch->narrow->elf_machine
                                                 : arch == &arch_aarch64 ? EM_ARM
                                                                         : 0;
    }
    machine->state->kernel_range = (Range){0, UINT64_MAX};
    dso_for(machine, (DsoDescription){.kind = DSO_UNKNOWN, .path = "[unknown]"});
    dso_for(machine, (DsoDescription){.kind = DSO_KERNEL, .path = KERNEL_PATH});
    dso_for(machine, (DsoDescription){.kind = DSO_UNKNOWN_KERNEL, .path = "[unknown]"});
    machine->state->guest_kernel_space = space_of_guest(machine, DSO_GUEST_KERNEL, "[guest.kernel]");
    machine->state->guest_user_space = space_of_guest(machine, DSO_GUEST_USER, "[guest.user]");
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
    vec_free(&machine->probe_returns);
    vec_free(&machine->dsos);
    interner_free(&machine->state->dso_keys);
    interner_free(&machine->names);
    vec_free(&machine->state->mapped.mappings);
    vec_free(&machine->state->mapped.jit_layers);
    vec_free(&machine->state->mapped.spaces);
    vec_free(&machine->state->process_facts);
    map_free(&machine->state->facts_by_pid);
    history_free(&machine->state->comms);
    history_free(&machine->state->processes);
    history_free(&machine->state->kernel_spaces);
    free(machine->state);
    free(machine);
}

size_t machine_space_nodes(const Machine *machine)
{
    return machine->state->mapped.spaces.count;
}

static uint64_t end_of(const MapEvent *map)
{
    return map->start + MIN(map->size, UINT64_MAX - map->start);
}

/* A mapping without a DSO leaves a hole. */
static Space with_mapping(Machine *machine, Space space, Range range, Mapping mapping)
{
    uint32_t index = mapping.dso ? vec_next_index(&machine->state->mapped.mappings) : NONE;
    if (mapping.dso)
        vec_push(&machine->state->mapped.mappings, mapping);
    return space_assign(&machine->state->mapped.spaces, space, range.start, range.end, index);
}

static void assign_in_kernel(Machine *machine, const MapEvent *map, MappedDso *dso, uint64_t file_offset)
{
    Space before = machine_kernel_space(machine, machine->now);
    Space after = with_mapping(machine, before, (Range){map->start, end_of(map)},
                               (Mapping){.dso = dso, .start = map->start, .file_offset = file_offset});
    if (after != before)
        history_set(&machine->state->kernel_spaces, 0, machine->now, after);
}

static ProcessFacts *process_facts_of(Machine *machine, int32_t pid)
{
    uint32_t index =
        map_intern(&machine->state->facts_by_pid, (uint32_t)pid, 0, vec_next_index(&machine->state->process_facts));
    if (index == machine->state->process_facts.count)
        vec_push(&machine->state->process_facts, {0});
    return &machine->state->process_facts.items[index];
}

MappedDso *machine_generated_code(Machine *machine, int32_t pid, uint32_t variant)
{
    return dso_for(
        machine, (DsoDescription){.kind = DSO_JIT, .path = ANONYMOUS_PATH, .origin = {.pid = pid, .variant = variant}});
}

MappedDso *machine_python_code(Machine *machine)
{
    MappedDso *dso = dso_for(machine, (DsoDescription){.kind = DSO_JIT, .path = PYTHON_DSO});
    dso->is_followed = true;
    return dso;
}

void machine_renew_dso(Machine *machine, MappedDso *dso)
{
    DsoFiles *old = dso->files;
    mapped_dso_forget_call_sites(dso);
    dso->files = dso_file_set_add(machine->files, old->recorded);
    dso->files->holders = 1;
    old->holders--;
    raw_locations_forget(&machine->locations, &dso, 1);
    dso_file_set_prune(machine->files);
}

void machine_place_code(Machine *machine, MappedDso *dso, uint32_t placed)
{
    int32_t pid = dso->files->recorded.origin.pid;
    history_set(&machine->state->processes, pid, machine->now,
                jit_layers_set(&machine->state->mapped, machine_space(machine, pid, machine->now), dso, placed));
}

static MappedDso *generated_code_of(Machine *machine, int32_t pid, const MapEvent *map)
{
    MappedDso *dso = machine_generated_code(machine, pid, 0);
    DsoOrigin *origin = &dso->files->recorded.origin;
    origin->recording = map->origin.recording;
    origin->is_memfd |= map->origin.is_memfd;
    ProcessFacts *facts = process_facts_of(machine, pid);
    origin->survivor = (Survivor){pid, facts->vdso_address};
    facts->generated_code = dso;
    dso->is_of_jvm |= facts->runs_jvm;
    return dso;
}

static MappedDso *vdso_of(Machine *machine, int32_t pid, const MapEvent *map)
{
    DsoDescription files = {.kind = DSO_VDSO, .path = map->path, .build_id = map->build_id, .origin = map->origin};
    files.origin.is_32_bit = map->start <= UINT32_MAX;
    files.origin.code_offset = 0;
    ProcessFacts *facts = process_facts_of(machine, pid);
    facts->vdso_address = map->start;
    if (facts->generated_code) /* in a snapshot it comes first */
        facts->generated_code->files->recorded.origin.survivor.address = map->start;
    return dso_for(machine, files);
}

/* Without a build id, a program that was built anew differs from the old one only in its inode or its content. */
static bool was_replaced(const DsoFiles *known, const MapEvent *map)
{
    return !map->build_id.size && (!file_keys_may_agree(&known->recorded.origin.key, &map->origin.key) ||
                                   (dso_is_open(known) && known->file && !elf_file_is_unchanged(known->file)));
}

static MappedDso *find_file(Machine *machine, const MapEvent *map)
{
    DsoDescription files = {.kind = DSO_FILE, .path = map->path, .build_id = map->build_id, .origin = map->origin};
    for (;; files.origin.variant++) {
        size_t known = machine->dsos.count;
        MappedDso *dso = dso_for(machine, files);
        if (!machine->files->target.is_live || machine->dsos.count > known || !was_replaced(dso->files, map))
            return dso;
    }
}

static MappedDso *file_of(Machine *machine, int32_t pid, const MapEvent *map)
{
    MappedDso *dso = map->memo && *map->memo ? *map->memo : find_file(machine, map);
    if (map->memo)
        *map->memo = dso;
    ProcessFacts *facts = process_facts_of(machine, pid);
    if (!facts->program && !map->is_data && *map->path == '/')
        facts->program = dso;
    facts->runs_jvm |= dso_is_jvm(dso->files);
    if (facts->generated_code) /* in a snapshot it comes first */
        facts->generated_code->is_of_jvm |= facts->runs_jvm;
    return dso;
}

static Mapping mapping_of(Machine *machine, int32_t pid, const MapEvent *map)
{
    if (map->path && *map->path == '[' && starts_with(map->path, "[vdso"))
        return (Mapping){.dso = vdso_of(machine, pid, map), .start = map->start};
    MappedDso *dso = !map->path                              ? NULL
                     : text_equal(map->path, ANONYMOUS_PATH) ? generated_code_of(machine, pid, map)
                                                             : file_of(machine, pid, map);
    return (Mapping){.dso = dso, .start = map->start, .file_offset = map->file_offset};
}

/* Anonymous memory, or a temporary file. */
static bool may_be_copy(const DsoFiles *files)
{
    return files->recorded.kind == DSO_JIT ||
           (!files->recorded.build_id.size && ends_with(files->recorded.path, " (deleted)"));
}

/* Lets the files' code that lay in the range in `before` show through in `after`, where it may have been copied. */
static Space with_moved_code(Machine *machine, const MappedDso *program, Space before, Space after, Range range,
                             bool is_data)
{
    for (uint64_t at = range.start; at < range.end;) {
        SpacePart part = space_find(&machine->state->mapped.spaces, before, at);
        Range overlap = {at, MIN(part.last, range.end - 1) + 1};
        at = overlap.end;
        Mapping old = part.mapping == NONE ? (Mapping){0} : machine->state->mapped.mappings.items[part.mapping];
        bool is_inside = overlap.start == range.start && overlap.end == range.end;
        if (!old.dso || old.dso->files->recorded.kind != DSO_FILE ||
            !(old.dso == program || (is_inside && (is_data || library_was_moved(old.dso, program, range)))))
            continue;
        old.is_hidden = is_data;
        after = with_mapping(machine, after, overlap, old);
    }
    return after;
}

/* A process that moved code before it was recorded shows anonymous code next to what is left of the file. */
static Space with_gap_closed(Machine *machine, Space space, const Neighbour *next)
{
    const Neighbour *last = &machine->state->neighbour;
    if (last->pid != next->pid || !last->mapping.dso || !next->mapping.dso)
        return space;
    const Neighbour *gap = last->mapping.dso->files->recorded.kind == DSO_JIT ? last : next,
                    *file = gap == last ? next : last;
    Range range = {gap->mapping.start, gap->end};
    if (gap->mapping.dso->files->recorded.kind != DSO_JIT || file->mapping.dso->files->recorded.kind != DSO_FILE ||
        last->end != next->mapping.start || !file_would_have_code_at(&file->mapping, range))
        return space;
    uint64_t offset = file->mapping.file_offset + range.start - file->mapping.start;
    return with_mapping(machine, space, range,
                        (Mapping){.dso = file->mapping.dso, .start = range.start, .file_offset = offset});
}

void machine_map(Machine *machine, int32_t pid, const MapEvent *map)
{
    Range range = {map->start, end_of(map)};
    Mapping mapping = mapping_of(machine, pid, map);
    bool is_data = map->is_data || !map->path;
    Space before = machine_space(machine, pid, machine->now);
    Space after = with_mapping(machine, before, range, is_data ? (Mapping){0} : mapping);
    if (after != before && (is_data || may_be_copy(mapping.dso->files)))
        after = with_moved_code(machine, process_facts_of(machine, pid)->program, before, after, range, is_data);
    Neighbour neighbour = {pid, map->is_snapshot ? mapping : (Mapping){0}, range.end};
    after = with_gap_closed(machine, after, &neighbour);
    machine->state->neighbour = neighbour;
    if (after != before)
        history_set(&machine->state->processes, pid, machine->now, after);
}

/* The kernel's own map is named after a symbol, and has that symbol's address for a file offset. */
void machine_map_kernel(Machine *machine, const MapEvent *map)
{
    DsoFiles *kernel = machine->dsos.items[KERNEL_DSO]->files;
    if (starts_with(map->path, KERNEL_PATH)) {
        kernel->recorded.anchor = intern_string(&machine->files->strings, map->path + strlen(KERNEL_PATH));
        kernel->recorded.anchor_address = map->file_offset;
        kernel->recorded.build_id = map->build_id.size ? map->build_id : kernel->recorded.build_id;
        if (map->start && map->size)
            machine->state->kernel_range = (Range){map->start, end_of(map)};
    } else if (*map->path == '/' || *map->path == '[') {
        MappedDso *module = dso_for(machine, (DsoDescription){.kind = DSO_MODULE,
                                                              .path = map->path,
                                                              .build_id = map->build_id,
                                                              .anchor_address = map->start});
        module->files->kernel = kernel;
        assign_in_kernel(machine, map, module, map->start);
    }
}

void machine_add_kernel_symbol(Machine *machine, const MapEvent *map)
{
    MappedDso *dso = map->path ? dso_for(machine, (DsoDescription){.kind = DSO_BPF, .path = map->path}) : NULL;
    assign_in_kernel(machine, map, dso, 0);
}

void machine_fork_process(Machine *machine, int32_t parent, int32_t child)
{
    ProcessFacts inherited = *process_facts_of(machine, parent);
    inherited.generated_code = NULL;
    *process_facts_of(machine, child) = inherited;
    history_set(&machine->state->processes, child, machine->now, machine_space(machine, parent, machine->now));
}

void machine_exec(Machine *machine, int32_t pid)
{
    *process_facts_of(machine, pid) = (ProcessFacts){0};
    history_set(&machine->state->processes, pid, machine->now, EMPTY_SPACE);
}

void machine_name_task(Machine *machine, int32_t tid, const char *comm)
{
    history_set(&machine->state->comms, tid, machine->now, comm ? intern(&machine->names, comm, strlen(comm)) : NONE);
}

uint32_t machine_comm(const Machine *machine, int32_t tid, Moment moment)
{
    return history_get(&machine->state->comms, tid, moment);
}

Space machine_space(const Machine *machine, int32_t pid, Moment moment)
{
    return history_get(&machine->state->processes, pid, moment);
}

Space machine_kernel_space(const Machine *machine, Moment moment)
{
    return history_get(&machine->state->kernel_spaces, 0, moment);
}

Space machine_guest_space(const Machine *machine, bool is_kernel)
{
    return is_kernel ? machine->state->guest_kernel_space : machine->state->guest_user_space;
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
    Range text = machine->state->kernel_range;
    bool is_inside = address >= text.start && address < text.end;
    narrow(range, address, is_inside ? address - text.start : 0, is_inside ? text.end - 1 - address : 0);
    if (is_inside || dso_symbol(kernel, address - slide)) {
        range->dso = machine->dsos.items[KERNEL_DSO];
        range->bias = slide;
    } else {
        range->dso = machine->dsos.items[UNKNOWN_KERNEL_DSO];
    }
}

static void place_in_file(const Mapping *mapping, uint64_t address, MappedRange *range)
{
    uint64_t offset = address - mapping->start + mapping->file_offset, within = offset;
    const ElfFile *file = dso_open(mapping->dso->files);
    if (file) {
        ElfRun run = elf_file_run(file, offset);
        narrow(range, address, run.below, run.above);
        within = run.is_loaded ? run.address : offset | ADDRESS_IN_PADDING;
    }
    range->bias = address - within;
}

MappedRange machine_range(const Machine *machine, Space space, bool is_kernel, uint64_t address)
{
    SpacePart part = space_find(&machine->state->mapped.spaces, space, address);
    const Mapping *mapping = part.mapping == NONE ? NULL : &machine->state->mapped.mappings.items[part.mapping];
    mapping = mapping && mapping->is_hidden ? NULL : mapping;
    MappedRange range = {part.first, part.last, 0, mapping ? mapping->dso : machine->dsos.items[UNKNOWN_DSO]};
    if (!mapping && is_kernel)
        place_in_kernel(machine, address, &range);
    else if (mapping && mapping->dso->files->recorded.kind != DSO_JIT)
        place_in_file(mapping, address, &range);
    if (machine->state->mapped.jit_layers.count && !is_kernel)
        jit_layers_apply(&machine->state->mapped, machine->dsos.items[UNKNOWN_DSO], space, address, &range);
    return range;
}

MappedDso *machine_next_file(const Machine *machine, Space space, uint64_t *address, uint64_t *start_of_file)
{
    const Mappings *mapped = &machine->state->mapped;
    while (*address != UINT64_MAX) {
        SpacePart part = space_find(&mapped->spaces, space, *address);
        const Mapping *mapping = part.mapping == NONE ? NULL : &mapped->mappings.items[part.mapping];
        *address = part.last + (part.last != UINT64_MAX);
        if (mapping && !mapping->is_hidden && mapping->dso->files->recorded.kind == DSO_FILE) {
            *start_of_file = mapping->start - mapping->file_offset;
            return mapping->dso;
        }
    }
    return NULL;
}

MappedDso *machine_locate(const Machine *machine, Space space, bool is_kernel, uint64_t address, uint64_t *within)
{
    MappedRange range = machine_range(machine, space, is_kernel, address);
    *within = address - range.bias;
    return range.dso;
}
