#include "symbols/go_table.h"

#include "base/limits.h"
#include "symbols/elf_entries.h"

/* Which of a function's numbered tables and data tell of inlining. */
enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3 };

typedef struct {
    uint64_t start, limit; /* the next function starts at the limit */
    const char *name;
    uint32_t frame_sizes, files, lines, inline_indices; /* offsets of tables of values; 0 for none */
    uint32_t first_file, start_line;
    uint8_t flags;
    uint64_t inline_tree; /* its address, or 0 */
} GoFunction;

/* A value that holds for the code before `end`. */
typedef struct {
    uint64_t end;
    int32_t value;
} ValueRange;

typedef VEC(ValueRange) ValueRanges;

/* The index holds pairs: where a function starts, and where its description is. */
static size_t index_field_size(const GoModule *module)
{
    return module->format == GO_1_16 && module->file->is_64_bit ? 8 : 4;
}

static uint64_t start_of(const GoModule *module, uint64_t index)
{
    uint64_t at = 2 * index * index_field_size(module);
    if (module->format == GO_1_16)
        return go_module_pointer(module, module->functions_address + at);
    Cursor entry = cursor_from(module->functions, at);
    uint32_t offset = cursor_u32(&entry);
    const GoText *text = &module->texts.items[MAX(vec_count_up_to(&module->texts, offset, offset), 1) - 1];
    return text->address + offset - text->offset;
}

static uint64_t inline_tree_of(const GoModule *module, Cursor data)
{
    if (module->format == GO_1_16) {
        uint64_t word = index_field_size(module),
                 address = module->functions_address + (uint64_t)(data.at - module->functions.at);
        return go_module_pointer(module, (address + word - 1) / word * word + INLINE_TREE_DATA * word);
    }
    cursor_take_array(&data, INLINE_TREE_DATA, 4);
    uint32_t offset = cursor_u32(&data);
    return offset == UINT32_MAX ? 0 : module->function_data + offset;
}

static bool read_function(const GoModule *module, uint64_t index, GoFunction *function)
{
    size_t field_size = index_field_size(module);
    Cursor entry = cursor_from(module->functions, (2 * index + 1) * field_size);
    Cursor bytes = cursor_from(module->functions, cursor_word(&entry, field_size == 8));
    *function = (GoFunction){.start = start_of(module, index), .limit = start_of(module, index + 1)};
    cursor_take(&bytes, field_size);
    function->name = string_at(module->names, cursor_u32(&bytes));
    cursor_take(&bytes, 8); /* the size of its arguments, and where deferred calls return */
    function->frame_sizes = cursor_u32(&bytes);
    function->files = cursor_u32(&bytes);
    function->lines = cursor_u32(&bytes);
    uint32_t table_count = cursor_u32(&bytes);
    function->first_file = cursor_u32(&bytes);
    function->start_line = module->format >= GO_1_20 ? cursor_u32(&bytes) : 0;
    cursor_u8(&bytes); /* its kind */
    function->flags = cursor_u8(&bytes);
    cursor_u8(&bytes);
    uint8_t data_count = cursor_u8(&bytes);
    Cursor table = cursor_from(cursor_slice(&bytes, 4ULL * table_count), 4ULL * INLINE_INDEX_TABLE);
    function->inline_indices = cursor_u32(&table);
    function->inline_tree = data_count > INLINE_TREE_DATA ? inline_tree_of(module, bytes) : 0;
    return !bytes.overrun && function->name && function->start <= function->limit;
}

/* The number of the function whose room holds the address, or the count of functions. */
static uint64_t index_of(const GoModule *module, uint64_t address)
{
    uint64_t low = 0, high = module->function_count + 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(module, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : module->function_count;
}

/* A table is a list of changes: to the value, with its sign in the lowest bit, and then to the address. */
typedef struct {
    Cursor bytes;
    ValueRange run;
    uint64_t start, limit;
    uint8_t unit;
} RunReader;

static RunReader read_runs(const GoModule *module, const GoFunction *function, uint32_t table)
{
    return (RunReader){cursor_from(module->values, table ? table : UINT64_MAX),
                       {function->start, -1},
                       function->start,
                       function->limit,
                       module->instruction_unit};
}

static bool next_run(RunReader *reader)
{
    uint32_t change = (uint32_t)cursor_varint(&reader->bytes);
    if ((!change && reader->run.end != reader->start) || reader->run.end >= reader->limit)
        return false;
    uint64_t length = (uint64_t)(uint32_t)cursor_varint(&reader->bytes) * reader->unit;
    reader->run.value = (int32_t)((uint32_t)reader->run.value + (change & 1 ? ~(change >> 1) : change >> 1));
    reader->run.end += length;
    return !reader->bytes.overrun && (change || length);
}

static bool find_frame(const GoModule *module, uint64_t address, GoFunction *function, uint32_t *size)
{
    uint64_t index = module ? index_of(module, address) : 0;
    if (!module || index == module->function_count || !read_function(module, index, function))
        return false;
    for (RunReader reader = read_runs(module, function, function->frame_sizes); next_run(&reader);) {
        if (address < reader.run.end) {
            *size = (uint32_t)reader.run.value;
            return reader.run.value >= 0;
        }
    }
    return false;
}

bool go_frame_size(const GoModule *module, uint64_t address, uint32_t *size)
{
    return find_frame(module, address, &(GoFunction){0}, size);
}

bool go_function_flags(const GoModule *module, uint64_t address, uint32_t *flags)
{
    GoFunction function;
    bool found = find_frame(module, address, &function, &(uint32_t){0});
    *flags = found ? function.flags : 0;
    return found;
}

/* Padding, stubs or C code may follow a function, so it ends where its frame sizes do. */
static uint64_t end_of(const GoModule *module, const GoFunction *function)
{
    uint64_t end = function->start;
    for (RunReader reader = read_runs(module, function, function->frame_sizes); next_run(&reader);)
        end = reader.run.end;
    return MIN(end, function->limit);
}

void go_add_symbols(const GoModule *module, SymbolTable *table)
{
    for (uint64_t i = 0; module && i < module->function_count; i++) {
        GoFunction function;
        uint64_t end = read_function(module, i, &function) && *function.name ? end_of(module, &function) : 0;
        if (end > function.start)
            vec_push(&table->symbols, (Symbol){.start = function.start,
                                               .end = end,
                                               .name = function.name,
                                               .binding = STB_GLOBAL,
                                               .is_sized = true});
    }
}

/* One function, with its tables decoded. */
typedef struct {
    const GoModule *module;
    Interner *strings;
    GoFunction function;
    uint64_t end;
    ValueRanges files, lines, inline_indices;
    Map known_files; /* from the offset of a path to an index into `sources` */
    VEC(const SourceFile *) sources;
    bool is_damaged;
} DecodedGoFunction;

static void decode(const DecodedGoFunction *lookup, uint32_t table, ValueRanges *runs)
{
    runs->count = 0;
    for (RunReader reader = read_runs(lookup->module, &lookup->function, table); next_run(&reader);)
        vec_push(runs, reader.run);
}

static int32_t value_at(const ValueRanges *runs, uint64_t address)
{
    size_t index = vec_count_up_to(runs, end, address);
    return index < runs->count ? runs->items[index].value : -1;
}

static const SourceFile *file_at(DecodedGoFunction *lookup, uint64_t address)
{
    int32_t number = value_at(&lookup->files, address);
    Cursor entry =
        cursor_from(lookup->module->unit_files, 4 * ((uint64_t)lookup->function.first_file + (uint32_t)number));
    uint32_t offset = cursor_u32(&entry);
    const char *path = entry.overrun ? NULL : string_at(lookup->module->paths, offset);
    lookup->is_damaged |= !path && lookup->function.files;
    if (!path)
        return NULL;
    uint32_t index = map_intern(&lookup->known_files, offset, 0, vec_next_index(&lookup->sources));
    if (index == lookup->sources.count) {
        SourceFile file = {.path = intern_string(lookup->strings, path)};
        vec_push(&lookup->sources, arena_copy(&lookup->strings->arena, &file, sizeof file));
    }
    return lookup->sources.items[index];
}

static Scope scope_at(DecodedGoFunction *lookup, const char *name, uint32_t start_line, uint64_t address)
{
    int32_t line = value_at(&lookup->lines, address);
    lookup->is_damaged |= line < 0 && lookup->function.lines;
    name = intern_string(lookup->strings, name);
    return (Scope){name, name, NULL, file_at(lookup, address), (uint32_t)MAX(line, 0), start_line};
}

/* Returns the name of an inlined function, and moves the address to an instruction that stands for its call. */
static const char *step_out_of_call(const DecodedGoFunction *lookup, uint32_t index, uint64_t *address,
                                    uint32_t *start_line)
{
    const GoModule *module = lookup->module;
    size_t size = module->format >= GO_1_20 ? 16 : 20, name_at = module->format >= GO_1_20 ? 4 : 12;
    const uint8_t *call = elf_file_read(module->file, lookup->function.inline_tree + index * size, size);
    if (!call || !lookup->function.inline_tree)
        return NULL;
    Cursor fields = cursor_from(cursor_over(call, size, module->file->big_endian), name_at);
    const char *name = string_at(module->names, cursor_u32(&fields));
    *address = lookup->function.start + cursor_u32(&fields);
    *start_line = module->format >= GO_1_20 ? cursor_u32(&fields) : 0;
    return *address < lookup->end ? name : NULL;
}

static void set_scopes(DecodedGoFunction *lookup, ResolvedLocation *location)
{
    Scope scopes[LIMIT_INLINE_DEPTH];
    uint32_t count = 0;
    uint64_t address = location->address;
    /* A call is listed after the one that it lies in, so a sound chain cannot loop. */
    for (int32_t index, inner = INT32_MAX; (index = value_at(&lookup->inline_indices, address)) >= 0; inner = index) {
        uint64_t inside = address;
        uint32_t start_line = 0;
        const char *name = index < inner ? step_out_of_call(lookup, (uint32_t)index, &address, &start_line) : NULL;
        if (!name) {
            lookup->is_damaged = true;
            return;
        }
        if (count < LIMIT_INLINE_DEPTH - 1)
            scopes[count++] = scope_at(lookup, name, start_line, inside);
        else
            location->is_cut = true;
    }
    scopes[count++] = scope_at(lookup, lookup->function.name, lookup->function.start_line, address);
    /* The names stay those of the DWARF, in which the other addresses of the function were found. */
    if (location->scope_count && location->scope_count != count)
        return;
    for (uint32_t i = 0; i < location->scope_count; i++) {
        Scope named = location->scopes[i];
        scopes[i] = (Scope){named.name,     named.identity, named.static_in,
                            scopes[i].file, scopes[i].line, named.start_line ? named.start_line : scopes[i].start_line};
    }
    location->scopes = arena_copy(&lookup->strings->arena, scopes, count * sizeof *scopes);
    location->scope_count = count;
}

static void enter_function(DecodedGoFunction *lookup, uint64_t index)
{
    bool is_sound = read_function(lookup->module, index, &lookup->function);
    lookup->end = is_sound ? end_of(lookup->module, &lookup->function) : 0;
    lookup->is_damaged |= !is_sound || (lookup->function.frame_sizes && lookup->end == lookup->function.start);
    decode(lookup, lookup->function.files, &lookup->files);
    decode(lookup, lookup->function.lines, &lookup->lines);
    decode(lookup, lookup->function.inline_indices, &lookup->inline_indices);
}

bool go_find_scopes(const GoModule *module, bool skips_lines, ResolvedLocation *locations, size_t count,
                    Interner *strings)
{
    DecodedGoFunction lookup = {.module = module, .strings = strings};
    uint64_t entered = UINT64_MAX;
    for (ResolvedLocation *location = locations; lookup.module && location < locations + count; location++) {
        bool is_known = location->scope_count && (location->scopes[0].file || skips_lines);
        uint64_t index = is_known ? UINT64_MAX : index_of(lookup.module, location->address);
        if (index >= lookup.module->function_count)
            continue;
        if (index != entered)
            enter_function(&lookup, index);
        entered = index;
        if (location->address < lookup.end)
            set_scopes(&lookup, location);
    }
    vec_free(&lookup.files);
    vec_free(&lookup.lines);
    vec_free(&lookup.inline_indices);
    map_free(&lookup.known_files);
    vec_free(&lookup.sources);
    return !lookup.is_damaged;
}
