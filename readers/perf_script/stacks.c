#include "readers/perf_script/stacks.h"

#include "base/file.h"
#include "base/text.h"
#include "model/names/jit_name.h"
#include "readers/rust_names.h"

enum { RECENT_BITS = 14 };

/* By its length, the low digits of its address, and some bytes of the name. */
static RecentLine *recent_like(ScriptStacks *stacks, const char *line, size_t length)
{
    enum { LOW_DIGITS = 9 };
    uint64_t address = 0, middle = 0;
    if (length >= LOW_DIGITS + sizeof address) {
        memcpy(&address, line + LOW_DIGITS, sizeof address);
        memcpy(&middle, line + length / 2, sizeof middle);
    }
    if (!stacks->recent)
        stacks->recent = xcalloc(1 << RECENT_BITS, sizeof *stacks->recent);
    return &stacks->recent[hash_mix(address + middle * 31 + length) >> (64 - RECENT_BITS)];
}

bool script_stacks_add_known(ScriptStacks *stacks, const char *line, size_t length)
{
    RecentLine *recent = recent_like(stacks, line, length);
    if (!recent->text || recent->length != length || memcmp(recent->text, line, length) != 0) {
        const uint32_t id = intern_find(&stacks->texts, line, length);
        if (id == NONE)
            return false;
        *recent = (RecentLine){interned(&stacks->texts, id), (uint32_t)length, id};
    }
    if (!stacks->pending.count && !stacks->lines.items[recent->id].is_frame)
        return false;
    vec_push(&stacks->pending, recent->id);
    return true;
}

void script_stacks_add(ScriptStacks *stacks, const char *line, bool is_frame)
{
    uint32_t id = intern(&stacks->texts, line, strlen(line));
    if (id == stacks->lines.count) {
        char *copy = arena_strdup(&stacks->parsed_texts, line);
        StackLine parsed = {is_frame, .location = NONE};
        if (is_frame)
            parsed.frame = frame_line_parse(copy);
        else
            parsed.srcline = srcline_parse(copy);
        stacks->has_dsos |= parsed.frame.dso != NULL;
        vec_push(&stacks->lines, parsed);
    }
    vec_push(&stacks->pending, id);
}

static DsoKind kind_of(const FrameLine *frame)
{
    bool is_high = frame->address >> 48 == UINT16_MAX;
    if (!frame->dso)
        return is_high ? DSO_KERNEL : DSO_FILE;
    const char *name = path_base(frame->dso);
    if (text_equal(name, "[unknown]") || text_equal(name, "unknown"))
        return DSO_UNKNOWN;
    if (starts_with(name, "[kernel.") || starts_with(name, "vmlinux"))
        return DSO_KERNEL;
    if (starts_with(name, "[vdso") || starts_with(name, "[vsyscall"))
        return DSO_VDSO;
    if ((starts_with(name, "perf-") && ends_with(name, ".map")) || starts_with(name, "jitted-") ||
        starts_with(frame->dso, "[JIT]") || starts_with(frame->dso, "//anon"))
        return DSO_JIT;
    return is_high || ends_with(name, ".ko") || strstr(name, ".ko.") ? DSO_MODULE : DSO_FILE;
}

/* A perf that knows Rust has demangled the name already, which shows in its spaces or brackets. */
static const char *function_name(ScriptStacks *stacks, const char *name)
{
    return !name || strpbrk(name, " <(") ? name : remangled_if_rust(name, &stacks->parsed_texts);
}

static NamedFrame name_frame(ScriptStacks *stacks, const FrameLine *frame, DsoKind kind)
{
    NamedFrame named = {function_name(stacks, frame->symbol), .offset = frame->offset};
    if (kind != DSO_JIT || !frame->symbol)
        return named;
    JitName name = jit_name_parse(frame->symbol, &stacks->tables->draft->strings);
    return (NamedFrame){name.function,
                        frame->symbol,
                        name.file,
                        name.line,
                        .line_is_start = true,
                        .is_static = true,
                        .is_anonymous = true,
                        .column = name.column,
                        .offset = frame->offset};
}

/* The lines are those of one address: frames, innermost first, each perhaps with its srcline. */
static uint32_t add_location(ScriptStacks *stacks, const uint32_t *ids, size_t count)
{
    const StackLine *all = stacks->lines.items;
    const FrameLine *host = NULL;
    for (size_t i = 0; i < count; i++)
        host = all[ids[i]].is_frame ? &all[ids[i]].frame : host;
    CHECK(host);
    DsoKind kind = kind_of(host);
    VEC(NamedFrame) chain = {0};
    for (size_t i = 0; i < count; i++) {
        const StackLine *line = &all[ids[i]];
        if (line->is_frame) {
            vec_push(&chain, name_frame(stacks, &line->frame, kind));
        } else if (chain.count && line->srcline.file && !vec_last(&chain).file) {
            vec_last(&chain).file = line->srcline.file;
            vec_last(&chain).line = line->srcline.number;
            vec_last(&chain).line_is_start = false;
        }
    }
    uint32_t dso = named_dso(stacks->tables, kind == DSO_UNKNOWN ? "[unknown]" : host->dso, kind);
    uint32_t location = named_location(stacks->tables, dso, host->address, chain.items, chain.count);
    vec_free(&chain);
    return location;
}

static uint32_t location_of(ScriptStacks *stacks, const uint32_t *ids, size_t count)
{
    if (count == 1) {
        uint32_t *location = &stacks->lines.items[*ids].location;
        return *location == NONE ? *location = add_location(stacks, ids, count) : *location;
    }
    uint32_t group = intern(&stacks->groups, ids, count * sizeof *ids);
    if (group == stacks->group_locations.count)
        vec_push(&stacks->group_locations, add_location(stacks, ids, count));
    return stacks->group_locations.items[group];
}

/* perf may mark even the outermost frame of an address as inlined, so another address ends the group too. */
static size_t end_of_group(const ScriptStacks *stacks, size_t at)
{
    const StackLine *all = stacks->lines.items, *first = &all[stacks->pending.items[at]];
    bool is_inlined = first->frame.is_inlined;
    for (at++; at < stacks->pending.count; at++) {
        const StackLine *line = &all[stacks->pending.items[at]];
        if (line->is_frame && (!is_inlined || line->frame.address != first->frame.address))
            break;
        is_inlined = line->is_frame ? line->frame.is_inlined : is_inlined || line->srcline.is_inlined;
    }
    return at;
}

uint32_t script_stacks_finish(ScriptStacks *stacks)
{
    uint32_t inferred_from = NONE;
    stacks->locations.count = 0;
    for (size_t at = 0, end; at < stacks->pending.count; at = end) {
        end = end_of_group(stacks, at);
        if (stacks->lines.items[stacks->pending.items[at]].frame.is_inferred)
            inferred_from = MIN(inferred_from, vec_next_index(&stacks->locations));
        vec_push(&stacks->locations, location_of(stacks, stacks->pending.items + at, end - at));
    }
    if (stacks->pending.count)
        stacks->lines.items[vec_last(&stacks->pending)].is_root = true;
    stacks->pending.count = 0;
    const IndexVec *locations = &stacks->locations;
    if (inferred_from == NONE || locations->count > LIMIT_STACK_DEPTH)
        return named_stack(stacks->tables, locations->items, locations->count, END_RECORDED);
    return builder_add_stack(stacks->tables->draft,
                             (CallChain){locations->items, vec_next_index(locations), inferred_from, END_STITCHED});
}

void script_stacks_join_functions(const ScriptStacks *stacks)
{
    const uint32_t several = NONE - 1;
    Profile *draft = stacks->tables->draft;
    Map of_name = {0};
    for (uint32_t i = 0; i < draft->functions.count; i++) {
        const Function *function = &draft->functions.items[i];
        if (!dso_is_placeholder(&draft->dsos.items[function->dso]) &&
            map_intern(&of_name, (uintptr_t)function->name, 0, i) != i)
            map_set(&of_name, (uintptr_t)function->name, 0, several);
    }
    for (uint32_t i = 0; i < draft->frames.count; i++) {
        uint32_t function = map_get(&of_name, (uintptr_t)frame_function(draft, i)->name, 0);
        if (function < several && dso_is_placeholder(frame_dso(draft, i)))
            draft->frames.items[i].function = function;
    }
    map_free(&of_name);
}

void script_stacks_free(ScriptStacks *stacks)
{
    interner_free(&stacks->texts);
    vec_free(&stacks->lines);
    free(stacks->recent);
    arena_free(&stacks->parsed_texts);
    interner_free(&stacks->groups);
    vec_free(&stacks->group_locations);
    vec_free(&stacks->pending);
    vec_free(&stacks->locations);
}
