#include "model/load/sum/merge_code.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/profile/stack_batch.h"

/* One part while it is added. */
typedef struct {
    CodeMerge *merge;
    const Profile *sum, *part;
    bool is_baseline;
    uint32_t *dsos, *functions, *sources, *locations;
    uint32_t *shared_functions; /* two for each function: as an inline chain has it at a shared address, and as a plain
                                   frame */
    bool *has_known_function;   /* for each family of sources: the sum has one of them in a file of that base name */
} PartMerge;

static uint64_t hash_dso(const Dso *dso)
{
    return hash_mix(hash_text(dso->path) + dso->status) + hash_mix(hash_text(dso->name) + dso->has_dwarf) +
           (dso->build_id.size ? hash_bytes(dso->build_id.bytes, dso->build_id.size) : dso->modified);
}

/* Each recording makes up its own addresses for Python's functions. */
static bool is_same_dso(const Dso *a, const Dso *b)
{
    if (text_equal(a->path, PYTHON_DSO))
        return false;
    return text_equal(a->path, b->path) && text_equal(a->name, b->name) && a->kind == b->kind &&
           a->status == b->status && a->has_file == b->has_file && a->has_dwarf == b->has_dwarf &&
           text_equal(a->problem, b->problem) && text_equal(a->flaw, b->flaw) && a->build_id.size == b->build_id.size &&
           (a->build_id.size ? build_id_equal(&a->build_id, &b->build_id) : a->modified == b->modified);
}

static uint64_t hash_function(const Function *function)
{
    return hash_mix(hash_text(function->name) + function->is_named) + hash_text(function->static_in);
}

/* Those of many formats have no address, and differ in their frames. */
static uint64_t hash_location(const Profile *profile, const Location *location)
{
    uint64_t hash = hash_mix(location->address) + hash_text(location->symbol);
    for (uint32_t i = 0; !location->address && i < location->frame_count; i++) {
        const Frame *frame = frame_at(profile, location->first_frame + i);
        hash = hash_mix(hash_mix(hash) + hash_text(frame->name)) + 2ULL * frame->line.number +
               frame->line_is_from_name + hash_text(profile->functions.items[frame->function].static_in);
    }
    return hash;
}

static void index_base_name(Map *by_name, const Source *source)
{
    map_set_sole(by_name, hash_text(path_base(source->path)), 0, source->family);
}

/* Of its function's name and its file's base name. */
static uint64_t hash_frame(const Profile *profile, uint32_t frame)
{
    const uint32_t source = frame_at(profile, frame)->line.source;
    return source == NONE ? 0
                          : hash_mix(hash_text(frame_function(profile, frame)->name)) +
                                hash_text(path_base(profile->sources.items[source].path));
}

/* Rows of one part are never joined with each other, so they wait until it is complete. */
static void index_new_rows(CodeMerge *merge)
{
    const Profile *sum = merge->draft;
    for (uint32_t i; (i = merge->indexed.dsos) < sum->dsos.count; merge->indexed.dsos++)
        map_intern(&merge->dsos, hash_dso(&sum->dsos.items[i]), sum->dsos.items[i].kind, i);
    for (uint32_t i; (i = merge->indexed.functions) < sum->functions.count; merge->indexed.functions++)
        map_intern(&merge->functions, hash_function(&sum->functions.items[i]), sum->functions.items[i].dso, i);
    for (uint32_t i; (i = merge->indexed.locations) < sum->locations.count; merge->indexed.locations++)
        map_intern(&merge->locations, hash_location(sum, &sum->locations.items[i]), sum->locations.items[i].dso, i);
    for (uint32_t i; (i = merge->indexed.frames) < sum->frames.count; merge->indexed.frames++)
        map_intern(&merge->functions_by_base_name, hash_frame(sum, i), 0, i);
    for (uint32_t i; (i = merge->indexed.sources) < sum->sources.count; merge->indexed.sources++) {
        map_intern(&merge->sources_by_path, hash_text(sum->sources.items[i].path), 0, i);
        map_intern(&merge->sources_by_dso, hash_text(sum->sources.items[i].path), sum->sources.items[i].dso, i);
        index_base_name(&merge->sources_by_base_name, &sum->sources.items[i]);
    }
}

static void add_dsos(PartMerge *addition)
{
    CodeMerge *merge = addition->merge;
    for (size_t i = 0; i < addition->part->dsos.count; i++) {
        const Dso *dso = &addition->part->dsos.items[i];
        uint32_t known = map_get(&merge->dsos, hash_dso(dso), dso->kind);
        if (known == NONE || !is_same_dso(&addition->sum->dsos.items[known], dso)) {
            known = builder_add_dso(merge->draft, *dso);
            vec_push(&merge->dso_parts, {.first_part = merge->part_count});
        }
        merge->dso_parts.items[known].last_part = merge->part_count;
        addition->dsos[i] = known;
    }
}

/* A tree that was built in another folder has the same files: those whose base name each side has just once, with a
 * function that both have. A sum may be of unrelated programs, each with its main.c. */
static uint32_t find_moved_source(const PartMerge *addition, const Map *own_base_names, uint32_t index)
{
    const Source *source = &addition->part->sources.items[index];
    uint64_t name = hash_text(path_base(source->path));
    uint32_t known = map_get(&addition->merge->sources_by_base_name, name, 0);
    if (known >= SEVERAL || map_get(own_base_names, name, 0) != index || !addition->has_known_function[index] ||
        !source_may_move(source->path, &addition->part->dsos.items[source->dso]))
        return NONE;
    const Source *other = &addition->sum->sources.items[known];
    bool is_related = addition->is_baseline || text_equal(addition->sum->dsos.items[other->dso].name,
                                                          addition->part->dsos.items[source->dso].name);
    return is_related && text_equal(path_base(other->path), path_base(source->path)) ? known : NONE;
}

/* Generated code and folded text have no build, so two runs of them may well have had different texts. */
static bool is_same_version(const PartMerge *addition, const Source *known, const Source *source)
{
    if (!text_equal(known->path, source->path) || !known->date != !source->date)
        return false;
    const Dso *dso = &addition->sum->dsos.items[known->dso];
    return !(dso_is_placeholder(dso) || dso_holds_generated_code(dso)) || !known->text || !source->text ||
           (known->size == source->size && memcmp(known->text, source->text, known->size) == 0);
}

/* The family that the part's source joins, or NONE. */
static uint32_t find_family(const PartMerge *addition, const Map *own_base_names, uint32_t index)
{
    const Source *source = &addition->part->sources.items[index], *known = addition->sum->sources.items;
    uint32_t found = map_get(&addition->merge->sources_by_path, hash_text(source->path), 0);
    if (found == NONE || !text_equal(known[found].path, source->path))
        found = find_moved_source(addition, own_base_names, source->family);
    return found == NONE ? NONE : known[found].family;
}

/* Each build keeps its own version of a file until match_sources has seen them all. */
static void add_sources(PartMerge *addition)
{
    const Profile *part = addition->part;
    Profile *draft = addition->merge->draft;
    AUTO_FREE uint32_t *families = indices_new(part->sources.count);
    Map base_names = {0};
    vec_foreach (source, &part->sources)
        index_base_name(&base_names, source);
    for (uint32_t i = 0; i < part->frames.count; i++)
        if (frame_at(part, i)->line.source != NONE &&
            (addition->is_baseline || !function_is_in_any_script(frame_function(part, i))) &&
            map_get(&addition->merge->functions_by_base_name, hash_frame(part, i), 0) != NONE)
            addition->has_known_function[part->sources.items[frame_at(part, i)->line.source].family] = true;
    for (uint32_t i = 0; i < part->sources.count; i++) {
        Source source = part->sources.items[i];
        uint32_t *family = &families[source.family];
        *family = *family == NONE ? find_family(addition, &base_names, i) : *family;
        source.dso = addition->dsos[source.dso];
        uint32_t index = map_get(&addition->merge->sources_by_dso, hash_text(source.path), source.dso);
        const Source *known = index == NONE ? NULL : &addition->sum->sources.items[index];
        if (!known || !is_same_version(addition, known, &source)) {
            index = builder_add_source(draft, source);
            Source *added = &draft->sources.items[index];
            added->family = *family = *family == NONE ? index : *family;
            added->shown_path = intern_name(&draft->strings, source.shown_path);
        } else if (source.text && (!known->text || source.modified < known->modified)) {
            builder_set_source_text(draft, index, &source); /* the older is the less likely to have been edited */
        }
        addition->sources[i] = index;
    }
    map_free(&base_names);
}

static SourceLine line_in_sum(const PartMerge *addition, SourceLine line)
{
    return (SourceLine){line.source == NONE ? NONE : addition->sources[line.source], line.number};
}

/* An address may mean other code in another run: that of a JIT, or of a kernel that was placed elsewhere. And an
 * archive of a stream has addresses that had not been looked up yet. */
static uint32_t find_location(const PartMerge *addition, const Location *location)
{
    uint32_t index =
        map_get(&addition->merge->locations, hash_location(addition->part, location), addition->dsos[location->dso]);
    const Location *known = index == NONE ? NULL : &addition->sum->locations.items[index];
    if (!known || known->address != location->address || known->file_offset != location->file_offset ||
        known->start != location->start || known->end != location->end || known->frame_count != location->frame_count ||
        known->is_tail_call != location->is_tail_call || !text_equal(known->symbol, location->symbol))
        return NONE;
    /* One address of one binary has one line, though an earlier sum may have lined it up with another build's. */
    const Dso *dso = &addition->sum->dsos.items[known->dso];
    const bool has_fixed_lines = dso->has_dwarf && !dso_holds_generated_code(dso);
    for (uint32_t i = 0; i <= location->frame_count; i++) {
        const Frame *ours = frame_at(addition->sum, known->first_frame + i),
                    *theirs = frame_at(addition->part, location->first_frame + i);
        const bool has_same_line = has_fixed_lines
                                       ? (ours->line.source == NONE) == (theirs->line.source == NONE)
                                       : ours->line_is_from_name == theirs->line_is_from_name &&
                                             source_line_equal(ours->line, line_in_sum(addition, theirs->line));
        if (!text_equal(ours->name, theirs->name) ||
            (!dso->has_file && !text_equal(addition->sum->functions.items[ours->function].static_in,
                                           addition->part->functions.items[theirs->function].static_in)) ||
            ((addition->sum->has & NEEDS_LINES) && !has_same_line))
            return NONE;
    }
    return index;
}

static uint32_t *shared_function(const PartMerge *addition, uint32_t frame)
{
    return &addition->shared_functions[2 * (size_t)frame_at(addition->part, frame)->function +
                                       frame_is_plain(addition->part, frame)];
}

/* A function's name depends on which of its addresses were sampled, so a shared address tells better which it is. */
static void find_shared_locations(PartMerge *addition)
{
    for (size_t i = 0; i < addition->part->locations.count; i++) {
        const Location *location = &addition->part->locations.items[i];
        uint32_t known = addition->locations[i] = find_location(addition, location);
        for (uint32_t frame = 0; known != NONE && frame <= location->frame_count; frame++)
            *shared_function(addition, location->first_frame + frame) =
                frame_at(addition->sum, addition->sum->locations.items[known].first_frame + frame)->function;
    }
}

static uint32_t function_in_sum(PartMerge *addition, uint32_t index)
{
    if (addition->functions[index] != NONE)
        return addition->functions[index];
    Function function = addition->part->functions.items[index];
    function.dso = addition->dsos[function.dso];
    uint32_t known = map_get(&addition->merge->functions, hash_function(&function), function.dso);
    const Function *other = known == NONE ? NULL : &addition->sum->functions.items[known];
    bool is_same = other && text_equal(other->name, function.name) && text_equal(other->static_in, function.static_in);
    return addition->functions[index] = is_same ? known : builder_add_function(addition->merge->draft, function);
}

static uint32_t add_location(PartMerge *addition, Location location)
{
    Interner *strings = &addition->merge->draft->strings;
    Frame frames[LIMIT_INLINE_DEPTH + 1];
    for (uint32_t i = 0; i <= location.frame_count; i++) {
        frames[i] = *frame_at(addition->part, location.first_frame + i);
        const uint32_t shared = *shared_function(addition, location.first_frame + i);
        frames[i].function = shared == NONE ? function_in_sum(addition, frames[i].function) : shared;
        frames[i].name = intern_string(strings, frames[i].name);
        frames[i].line = line_in_sum(addition, frames[i].line);
    }
    location.dso = addition->dsos[location.dso];
    location.symbol = intern_string(strings, location.symbol);
    return builder_add_location(addition->merge->draft, location, frames);
}

/* Returns their numbers in the sum, in new memory. */
static uint32_t *add_stacks(const PartMerge *addition)
{
    StackBatch batch = {.draft = addition->merge->draft};
    uint32_t locations[LIMIT_STACK_DEPTH];
    for (size_t stack = 0; stack < addition->part->stacks.count; stack++) {
        const CallChain chain = stack_tree_chain_in_turn(&addition->part->stacks, stack, locations);
        for (uint32_t i = 0; i < chain.depth; i++)
            locations[i] = addition->locations[locations[i]];
        stack_batch_add(&batch, chain);
    }
    return stack_batch_finish(&batch).items;
}

CodeMerge code_merge_start(Profile *draft)
{
    CodeMerge merge = {draft, .part_count = 1};
    while (merge.dso_parts.count < draft->dsos.count)
        vec_push(&merge.dso_parts, {0, 0});
    while (merge.location_parts.count < draft->locations.count)
        vec_push(&merge.location_parts, part_set_of(0));
    return merge;
}

CodeIds code_merge_add(CodeMerge *merge, const Profile *part, bool is_baseline)
{
    index_new_rows(merge);
    CodeIds ids = {.dsos = indices_new(part->dsos.count)};
    AUTO_FREE uint32_t *functions = indices_new(part->functions.count), *sources = indices_new(part->sources.count),
                       *locations = indices_new(part->locations.count),
                       *shared = indices_new(2 * part->functions.count);
    AUTO_FREE bool *is_known = xcalloc(part->sources.count, sizeof *is_known);
    PartMerge addition = {merge,     merge->draft, part,      is_baseline, ids.dsos,
                          functions, sources,      locations, shared,      is_known};
    add_dsos(&addition);
    add_sources(&addition);
    find_shared_locations(&addition);
    for (size_t i = 0; i < part->locations.count; i++) {
        if (locations[i] == NONE) {
            locations[i] = add_location(&addition, part->locations.items[i]);
            vec_push(&merge->location_parts, 0);
        }
        merge->location_parts.items[locations[i]] |= part_set_of(merge->part_count);
    }
    ids.stacks = add_stacks(&addition);
    merge->part_count++;
    return ids;
}

void code_merge_free(CodeMerge *merge)
{
    vec_free(&merge->dso_parts);
    vec_free(&merge->location_parts);
    map_free(&merge->dsos);
    map_free(&merge->functions);
    map_free(&merge->locations);
    map_free(&merge->sources_by_path);
    map_free(&merge->sources_by_dso);
    map_free(&merge->sources_by_base_name);
    map_free(&merge->functions_by_base_name);
}

void code_ids_free(CodeIds *ids)
{
    free(ids->dsos);
    free(ids->stacks);
}
