/* Keeps a machine small while it is told of changes without end, by copying what the present still leads to. */
#include "unwind/machine.h"
#include "unwind/machine_state.h"

typedef struct {
    Machine *machine;
    MachineState old;
    Interner old_names;
    uint32_t *nodes, *mappings, *layers; /* from the old numbers to the new */
    bool *dso_is_mapped;
} Copier;

static void mark(const Copier *copier, const MappedDso *dso)
{
    if (dso)
        copier->dso_is_mapped[dso->index] = true;
}

/* Spaces and layers are shallow. */
// NOLINTBEGIN(misc-no-recursion)
static uint32_t copy_layer(Copier *copier, uint32_t old)
{
    if (old && copier->layers[old - 1] == NONE) {
        JitLayer layer = copier->old.mapped.jit_layers.items[old - 1];
        layer.below = copy_layer(copier, layer.below);
        mark(copier, layer.dso);
        vec_push(&copier->machine->state->mapped.jit_layers, layer);
        copier->layers[old - 1] = vec_next_index(&copier->machine->state->mapped.jit_layers);
    }
    return old ? copier->layers[old - 1] : 0;
}

static uint32_t copy_mapping(Copier *copier, uint32_t old)
{
    if (copier->mappings[old] == NONE) {
        Mapping mapping = copier->old.mapped.mappings.items[old];
        mapping.jit_layer = copy_layer(copier, mapping.jit_layer);
        mark(copier, mapping.dso);
        copier->mappings[old] = vec_next_index(&copier->machine->state->mapped.mappings);
        vec_push(&copier->machine->state->mapped.mappings, mapping);
    }
    return copier->mappings[old];
}

static Space copy_space(Copier *copier, Space old)
{
    if (old != EMPTY_SPACE && copier->nodes[old] == NONE) {
        SpaceNode node = copier->old.mapped.spaces.items[old];
        node.mapping = copy_mapping(copier, node.mapping);
        node.lower = copy_space(copier, node.lower);
        node.higher = copy_space(copier, node.higher);
        copier->nodes[old] = vec_next_index(&copier->machine->state->mapped.spaces);
        vec_push(&copier->machine->state->mapped.spaces, node);
    }
    return old == EMPTY_SPACE ? old : copier->nodes[old];
}
// NOLINTEND(misc-no-recursion)

static uint32_t copy_comm(Copier *copier, uint32_t old)
{
    const char *comm = old == NONE ? NULL : interned(&copier->old_names, old);
    return comm ? intern(&copier->machine->names, comm, strlen(comm)) : NONE;
}

static bool stays(const MapSlot *task, const Map *gone, uint32_t kind)
{
    return task->value != NONE && map_get(gone, task->key, kind) == NONE;
}

static void keep_present(Copier *copier, History *history, const Map *gone, uint32_t kind,
                         uint32_t (*copy)(Copier *, uint32_t))
{
    History old = *history;
    *history = (History){0};
    for (size_t i = 0; i < old.by_task.capacity; i++) {
        const MapSlot *task = &old.by_task.slots[i];
        if (stays(task, gone, kind))
            history_set(history, (int32_t)task->key, 0, copy(copier, vec_last(&old.lists.items[task->value]).value));
    }
    history_free(&old);
}

static void keep_process_facts(Copier *copier, const Map *gone)
{
    Machine *machine = copier->machine;
    for (size_t i = 0; i < copier->old.facts_by_pid.capacity; i++) {
        const MapSlot *task = &copier->old.facts_by_pid.slots[i];
        if (!stays(task, gone, GONE_PROCESS))
            continue;
        map_set(&machine->state->facts_by_pid, task->key, 0, vec_next_index(&machine->state->process_facts));
        vec_push(&machine->state->process_facts, copier->old.process_facts.items[task->value]);
        mark(copier, vec_last(&machine->state->process_facts).program);
        mark(copier, vec_last(&machine->state->process_facts).generated_code);
    }
}

static void keep_dsos(Copier *copier)
{
    Machine *machine = copier->machine;
    size_t kept = 0;
    for (size_t i = 0; i < machine->dsos.count; i++) {
        MappedDso *dso = machine->dsos.items[i];
        if (i > UNKNOWN_KERNEL_DSO && !copier->dso_is_mapped[i] && !dso->is_followed && dso->files->holders == 1) {
            dso->files->holders--;
            mapped_dso_free(dso);
            continue;
        }
        const Interned *key = &copier->old.dso_keys.entries.items[i];
        dso->index = intern(&machine->state->dso_keys, key->data, key->size);
        machine->dsos.items[kept++] = dso;
    }
    machine->dsos.count = kept;
    dso_file_set_prune(machine->files);
}

/* No record tells of an unmapping, so a process that generates code at ever new addresses would pile mappings up. They
 * all stand for its one DSO of generated code, so a long row of them becomes one that covers the holes too. */
static Space join_generated_code(Mappings *mapped, Space space)
{
    enum { LONG_ROW = 1024 };
    struct {
        Range range;
        uint32_t mapping, count;
    } row = {0};
    Space joined = space;
    SpacePart part = {0};
    for (uint64_t at = 0; part.last != UINT64_MAX; at = part.last + 1) {
        part = space_find(&mapped->spaces, space, at);
        const Mapping *next = part.mapping == NONE ? NULL : &mapped->mappings.items[part.mapping];
        const bool is_generated = next && !next->is_hidden && next->dso->files->recorded.kind == DSO_JIT;
        const bool goes_on = is_generated && row.count && next->dso == mapped->mappings.items[row.mapping].dso;
        if (!goes_on && (next || part.last == UINT64_MAX)) {
            if (row.count >= LONG_ROW)
                joined = space_assign(&mapped->spaces, joined, row.range.start, row.range.end, row.mapping);
            row.range.start = part.first;
            row.mapping = part.mapping;
            row.count = 0;
        }
        if (is_generated) {
            row.range.end = part.last + 1;
            row.count++;
        }
    }
    return joined;
}

static void shorten_spaces(MachineState *state)
{
    vec_foreach (changes, &state->processes.lists)
        vec_last(changes).value = join_generated_code(&state->mapped, vec_last(changes).value);
}

#define START_AFRESH(table) memset(&machine->state->table, 0, sizeof machine->state->table)

void machine_forget_past(Machine *machine, const Map *gone)
{
    shorten_spaces(machine->state);
    AUTO_FREE uint32_t *nodes = indices_new(machine->state->mapped.spaces.count),
                       *mappings = indices_new(machine->state->mapped.mappings.count),
                       *layers = indices_new(machine->state->mapped.jit_layers.count);
    AUTO_FREE bool *dso_is_mapped = xcalloc(machine->dsos.count, sizeof(bool));
    Copier copier = {machine, *machine->state, machine->names, nodes, mappings, layers, dso_is_mapped};
    START_AFRESH(mapped);
    machine->names = (Interner){0};
    START_AFRESH(dso_keys);
    START_AFRESH(process_facts);
    START_AFRESH(facts_by_pid);
    START_AFRESH(neighbour);
    raw_locations_forget(&machine->locations, machine->dsos.items, machine->dsos.count);
    machine->locations.count = machine->now = 0;

    keep_present(&copier, &machine->state->comms, gone, GONE_THREAD, copy_comm);
    keep_present(&copier, &machine->state->processes, gone, GONE_PROCESS, copy_space);
    keep_present(&copier, &machine->state->kernel_spaces, &(Map){0}, 0, copy_space);
    machine->state->guest_user_space = copy_space(&copier, machine->state->guest_user_space);
    machine->state->guest_kernel_space = copy_space(&copier, machine->state->guest_kernel_space);
    keep_process_facts(&copier, gone);
    keep_dsos(&copier);

    vec_free(&copier.old.mapped.spaces);
    vec_free(&copier.old.mapped.mappings);
    vec_free(&copier.old.mapped.jit_layers);
    vec_free(&copier.old.process_facts);
    map_free(&copier.old.facts_by_pid);
    interner_free(&copier.old_names);
    interner_free(&copier.old.dso_keys);
}
