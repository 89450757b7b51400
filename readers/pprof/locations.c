#include "readers/pprof/locations.h"

#include "base/file.h"
#include "base/pprof_schema.h"
#include "base/text.h"
#include "model/names/demangle.h"
#include "readers/pprof/drop_frames.h"

/* NULL if it is empty or missing. */
static const char *text_of(PprofLocations *locations, uint64_t number)
{
    const char *text = pprof_string(locations->message, number);
    locations->lacks_rows |= !text;
    return text && *text ? text : NULL;
}

static void name_functions(PprofLocations *locations, Profile *draft)
{
    vec_foreach (function, &locations->message->functions) {
        const char *name = text_of(locations, function->name);
        name = name ? name : text_of(locations, function->system_name);
        if (name && ends_with(name, PPROF_INFERRED_MARK)) {
            AUTO_FREE char *plain = xstrndup(name, strlen(name) - strlen(PPROF_INFERRED_MARK));
            name = intern_name(&draft->strings, plain);
            locations->function_is_inferred[locations->names.count] = true;
        }
        vec_push(&locations->names, name);
    }
    demangle_strings(&locations->names, &draft->strings, &draft->warnings);
}

static DsoKind kind_of_path(const char *path)
{
    if (starts_with(path, "[kernel") || starts_with(path_base(path), "vmlinux"))
        return DSO_KERNEL;
    if (ends_with(path, ".ko") || strstr(path, ".ko."))
        return DSO_MODULE;
    if (starts_with(path_base(path), "perf-") && ends_with(path, ".map"))
        return DSO_JIT;
    return text_equal(path, "[vdso]") ? DSO_VDSO : text_equal(path, "[unknown]") ? DSO_UNKNOWN : DSO_FILE;
}

static bool has_name(const PprofLocations *locations, const PprofLocation *row)
{
    for (size_t i = row->first_line; i < row->first_line + row->line_count; i++) {
        uint32_t function = pprof_find_function(locations->message, locations->message->lines.items[i].function);
        if (function != NONE && locations->names.items[function])
            return true;
    }
    return false;
}

/* Ids of other kinds, such as Go's own, are none. */
static BuildId parse_build_id(const char *text)
{
    const size_t length = text ? strlen(text) : 0;
    uint8_t bytes[LONGEST_BUILD_ID];
    if (!length || length % 2 || length / 2 > sizeof bytes || strspn(text, "0123456789abcdefABCDEF") < length)
        return (BuildId){0};
    for (size_t i = 0; i < length / 2; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return build_id_from(bytes, length / 2);
}

static void list_mappings(const PprofMessage *message, UnnamedCode *code)
{
    vec_foreach (mapping, &message->mappings) {
        const char *path = pprof_string(message, mapping->file);
        const bool is_file = path && *path && *path != '[' && kind_of_path(path) == DSO_FILE;
        vec_push(&code->mappings, (CodeMapping){is_file ? path : NULL, mapping->start, mapping->limit, mapping->offset,
                                                parse_build_id(pprof_string(message, mapping->build_id))});
    }
}

static void resolve_unnamed(PprofLocations *locations, const ReadJob *job, const char **symbols)
{
    const PprofMessage *message = locations->message;
    UnnamedCode code = {.ended = message->time ? (WallTime)((message->time + message->duration) & INT64_MAX) : 0};
    IndexVec rows = {0};
    list_mappings(message, &code);
    vec_foreach (row, &message->locations) {
        const uint32_t mapping = pprof_find_mapping(message, row->mapping);
        if (mapping != NONE && code.mappings.items[mapping].path && row->address && !has_name(locations, row)) {
            vec_push(&code.addresses, (UnnamedAddress){row->address, mapping, NONE});
            vec_push(&rows, (uint32_t)(row - message->locations.items));
        }
    }
    job->resolve(job, &code);
    for (size_t i = 0; i < rows.count; i++) {
        locations->of_row[rows.items[i]] = code.addresses.items[i].location;
        symbols[rows.items[i]] = job->draft->locations.items[code.addresses.items[i].location].symbol;
    }
    vec_free(&rows);
    unnamed_code_free(&code);
}

PprofLocations pprof_locations_start(const PprofMessage *message, NamedTables *tables, const ReadJob *job)
{
    PprofLocations locations = {message, tables, .of_row = indices_new(message->locations.count),
                                .function_is_inferred = xcalloc(message->functions.count, sizeof(bool)),
                                .row_is_inferred = xcalloc(message->locations.count, sizeof(bool))};
    AUTO_FREE const char **symbols = xcalloc(message->locations.count, sizeof *symbols);
    name_functions(&locations, job->draft);
    resolve_unnamed(&locations, job, symbols);
    locations.dropped_lines = pprof_dropped_lines(message, &locations.names, symbols, &job->draft->warnings);
    return locations;
}

/* A program may have both code that came with names and code that we resolved, as Go with cgo has. */
void pprof_locations_finish(PprofLocations *locations)
{
    Profile *draft = locations->tables->draft;
    Map first_of_path = {0};
    for (uint32_t i = 0; i < draft->dsos.count; i++) {
        const Dso *dso = &draft->dsos.items[i];
        draft->dsos.items[i].family = map_intern(&first_of_path, (uintptr_t)dso->path, dso->kind, i);
    }
    map_free(&first_of_path);
    vec_free(&locations->names);
    free(locations->of_row);
    free(locations->dropped_lines);
    free(locations->function_is_inferred);
    free(locations->row_is_inferred);
}

/* Profilers of Java, Python and JavaScript give neither a file of code nor addresses. */
static uint32_t add_location(PprofLocations *locations, uint32_t index)
{
    const PprofMessage *message = locations->message;
    const PprofLocation *row = &message->locations.items[index];
    NamedFrame chain[LIMIT_INLINE_DEPTH];
    size_t count = 0, end = row->first_line + row->line_count;
    size_t kept = row->line_count - (locations->dropped_lines ? locations->dropped_lines[index] : 0);
    for (size_t i = end - MIN(kept ? kept : row->line_count, LIMIT_INLINE_DEPTH); i < end; i++) {
        const PprofLine *line = &message->lines.items[i];
        uint32_t found = pprof_find_function(message, line->function);
        locations->lacks_rows |= found == NONE && line->function;
        if (found == NONE)
            continue;
        const PprofFunction *function = &message->functions.items[found];
        locations->row_is_inferred[index] |= locations->function_is_inferred[found];
        chain[count++] =
            (NamedFrame){locations->names.items[found], .file = text_of(locations, function->file),
                         .line = line->number <= INT32_MAX ? (uint32_t)line->number : 0,
                         .start_line = function->start_line <= INT32_MAX ? (uint32_t)function->start_line : 0};
    }
    uint32_t mapping = pprof_find_mapping(message, row->mapping);
    const char *path = mapping == NONE ? NULL : text_of(locations, message->mappings.items[mapping].file);
    if (!path && !has_name(locations, row))
        return named_unmapped(locations->tables, row->address);
    if (!count)
        chain[count++] = (NamedFrame){0};
    uint32_t dso = named_dso(locations->tables, path, path ? kind_of_path(path) : row->address ? DSO_FILE : DSO_JIT);
    /* Unlike its address, the offset of code without a name is the same in every run. */
    const PprofMapping *own = path && !has_name(locations, row) ? &message->mappings.items[mapping] : NULL;
    uint64_t address = own && row->address >= own->start ? row->address - own->start + own->offset : row->address;
    return named_location(locations->tables, dso, address, chain, count);
}

CallChain pprof_chain(PprofLocations *locations, const WordVec *ids, StackEnd end, uint32_t chain[LIMIT_STACK_DEPTH])
{
    size_t leaf = pprof_dropped_depth(locations->message, locations->dropped_lines, ids);
    const uint32_t depth = (uint32_t)MIN(ids->count - leaf, LIMIT_STACK_DEPTH);
    uint32_t inferred_from = depth;
    if (!depth) {
        *chain = named_no_stack(locations->tables);
        return (CallChain){chain, 1, 1, (uint8_t)end};
    }
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t row = pprof_find_location(locations->message, ids->items[leaf + i]);
        if (row == NONE) {
            locations->lacks_rows = true;
            chain[i] = named_unmapped(locations->tables, 0);
            continue;
        }
        if (locations->of_row[row] == NONE)
            locations->of_row[row] = add_location(locations, row);
        chain[i] = locations->of_row[row];
        if (locations->row_is_inferred[row])
            inferred_from = MIN(inferred_from, i);
    }
    end = depth < ids->count - leaf ? END_MAX_STACK : end;
    return (CallChain){chain, depth, inferred_from, (uint8_t)end};
}
