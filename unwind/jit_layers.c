/* A space holds its top layer at an address where no code can be. So a fork inherits it and an exec drops it, and a
 * load costs a few nodes however many came before it. */
#include "unwind/jit_layers.h"

#include "symbols/jit_code.h"

#define LAYER_ADDRESS (UINT64_MAX - 1)

enum { MOST_LAYERS = 8 };

static uint32_t top_layer(const Mappings *mapped, Space space)
{
    uint32_t mapping = space_find(&mapped->spaces, space, LAYER_ADDRESS).mapping;
    return mapping == NONE ? 0 : mapped->mappings.items[mapping].jit_layer;
}

static uint32_t add_layer(Mappings *mapped, JitLayer layer, uint32_t below)
{
    layer.below = below;
    vec_push(&mapped->jit_layers, layer);
    return vec_next_index(&mapped->jit_layers);
}

static uint32_t without_dso(Mappings *mapped, uint32_t top, const MappedDso *dso)
{
    if (top && mapped->jit_layers.items[top - 1].dso == dso)
        return mapped->jit_layers.items[top - 1].below;
    JitLayer kept[MOST_LAYERS - 1];
    size_t count = 0;
    for (; top && count < ARRAY_LENGTH(kept); top = mapped->jit_layers.items[top - 1].below)
        if (mapped->jit_layers.items[top - 1].dso != dso)
            kept[count++] = mapped->jit_layers.items[top - 1];
    for (top = 0; count;)
        top = add_layer(mapped, kept[--count], top);
    return top;
}

Space jit_layers_set(Mappings *mapped, Space space, MappedDso *dso, uint32_t placed)
{
    uint32_t below = without_dso(mapped, top_layer(mapped, space), dso);
    uint32_t layer = add_layer(mapped, (JitLayer){.dso = dso, .placed = placed}, below);
    vec_push(&mapped->mappings, (Mapping){.dso = dso, .is_hidden = true, .jit_layer = layer});
    return space_assign(&mapped->spaces, space, LAYER_ADDRESS, UINT64_MAX, vec_next_index(&mapped->mappings) - 1);
}

/* V8 also lists the builtins in its own binary, which is the same for all processes and tells more. */
static bool binary_names_it(const MappedRange *range)
{
    DsoFiles *files = range->dso->files;
    return files->recorded.kind != DSO_JIT && files->file && dso_symbol(files, range->first - range->bias);
}

void jit_layers_apply(const Mappings *mapped, MappedDso *unknown, Space space, uint64_t address, MappedRange *range)
{
    for (uint32_t next = top_layer(mapped, space); next;) {
        const JitLayer *layer = &mapped->jit_layers.items[next - 1];
        JitRange found = jit_code_range(layer->dso->files->jit_code, address, layer->placed);
        range->first = MAX(range->first, found.first);
        range->last = MIN(range->last, found.last);
        if (found.presence == JIT_PRESENT) {
            if (!binary_names_it(range))
                *range = (MappedRange){range->first, range->last, found.bias, layer->dso};
            return;
        }
        if (found.presence == JIT_YET_TO_COME && range->dso == layer->dso)
            range->dso = unknown;
        next = layer->below;
    }
    /* Where the process's DSO has a dump of another life of its pid, that must not name this one's code. */
    const JitCode *code = range->dso->files->jit_code;
    if (!code)
        return;
    JitRange found = jit_code_range(code, address, 0);
    range->first = MAX(range->first, found.first);
    range->last = MIN(range->last, found.last);
    if (found.presence != JIT_ABSENT)
        range->dso = unknown;
}
