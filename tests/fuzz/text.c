/* The parsers of text. The input's first byte picks one, and the rest is its text. */
#include "base/text.h"
#include "base/file.h"
#include "model/code/source_text.h"
#include "model/names/fit.h"
#include "model/names/generic_name.h"
#include "model/names/jit_name.h"
#include "model/names/labels.h"
#include "model/names/short_name.h"
#include "model/query/filter/ranges.h"
#include "symbols/jit_map.h"
#include "tests/fuzz/support.h"
#include "ui/command_line.h"
#include "ui/tui/config.h"

static void read_kallsyms(char *text, size_t size)
{
    SymbolTable table = {0};
    vec_append(&table.text, text, size);
    symbol_table_add_kallsyms(&table);
    symbol_table_finish(&table);
    vec_foreach (symbol, &table.symbols) {
        const Symbol *found = symbol_table_find(&table, symbol->start);
        REQUIRE(symbol == table.symbols.items || symbol[-1].start < symbol->start);
        REQUIRE(!found || (found->start <= symbol->start && symbol->start < found->end));
        REQUIRE(!strchr(symbol->name, '\n'));
    }
    symbol_table_free(&table);
}

static void read_jit_map(char *text, size_t size)
{
    AUTO_BUFFER bytes = {0};
    JitMap map = {0};
    vec_append(&bytes, text, size);
    jit_map_parse(&map, &bytes);
    vec_foreach (line, &map.lines) {
        const Symbol *found = jit_map_find(&map, line->symbol.start, &(bool){0});
        REQUIRE(found >= &line->symbol && found->start <= line->symbol.start && line->symbol.start < found->end);
        REQUIRE(!strchr(found->name, '\n'));
    }
    jit_map_free(&map);
}

static void read_source(char *text, size_t size)
{
    SourceText source = {0};
    source_text_set(&source, text, size, NULL);
    for (uint32_t number = 1; number <= source.starts.count; number++)
        for (const char *at = source_text_line(&source, number); *at;)
            REQUIRE(utf8_next(&at) > 0);
    source_text_free(&source);
}

static void read_name(char *text, size_t size)
{
    AUTO_BUFFER safe = {0};
    for (unsigned flags = 0; flags <= (KEEP_PARAMETERS | KEEP_TEMPLATES | KEEP_SCOPES); flags++) {
        AUTO_BUFFER label = {0};
        short_name(text, flags, &label);
        REQUIRE(!label.count == !*text && strlen(buffer_string(&label)) == label.count);
    }
    for (int width = 0; width < 100; width += 1 + width / 4) {
        AUTO_BUFFER fitted = {0};
        name_fit(text, width, &fitted); /* in the C locale, where each byte takes a column */
        REQUIRE(fitted.count <= (size_t)width && !fitted.count == (!*text || !width));
        REQUIRE(strlen(text) > (size_t)width || text_equal(buffer_string(&fitted), text));
    }
    AUTO_BUFFER generic = {0};
    generic_name(text, &generic);
    REQUIRE(!generic.count == !*text && strlen(buffer_string(&generic)) == generic.count);
    buffer_add_safe(&safe, text);
    require_safe_text(buffer_string(&safe), safe.count);
    REQUIRE(strlen(path_normalize(text)) <= size);
}

/* Each line is a name, which is labelled as it stands and as a JIT's. */
static void read_names(char *text, size_t size)
{
    (void)size;
    Interner strings = {0};
    VEC(LabelRequest) requests = {0};
    for (char *line; (line = text_next_line(&text));) {
        JitName name = jit_name_parse(line, &strings);
        REQUIRE(!*name.function == !*line && (!name.file || *name.file));
        vec_push(&requests, (LabelRequest){.name = line, .dso = "program", .is_named = true});
        vec_push(&requests, (LabelRequest){name.function, "[JIT]", name.file, true, true});
    }
    AUTO_FREE const char **labels = xcalloc(requests.count + 1, sizeof *labels);
    labels_make(requests.items, requests.count, &strings, labels, NULL);
    Map seen = {0};
    for (uint32_t i = 0; i < requests.count; i++)
        REQUIRE(map_intern(&seen, (uintptr_t)labels[i], 0, i) == i);
    map_free(&seen);
    vec_free(&requests);
    interner_free(&strings);
}

static void read_time(char *text, size_t size)
{
    static const Range spans[] = {{0, 0}, {81000000000, 87000000000}, {1, UINT64_MAX >> 1}};
    Ranges ranges = {0};
    Error error;
    ranges_parse_time(text, spans[size % ARRAY_LENGTH(spans)].start, spans[size % ARRAY_LENGTH(spans)], &ranges,
                      &error);
    ranges_parse_numbers(text, &ranges, &error);
    vec_foreach (range, &ranges)
        REQUIRE(range->start <= range->end);
    vec_free(&ranges);
}

/* Each line is a word. Parsing opens no file. */
static void read_command_line(char *text, size_t size)
{
    (void)size;
    VEC(char *) words = {0};
    vec_push(&words, "cgbrowse");
    for (char *word; (word = text_next_line(&text));)
        vec_push(&words, word);
    vec_push(&words, NULL);
    Options options = options_default();
    AUTO_BUFFER spelt = {0};
    Error error;
    if (options_parse(&options, (int)words.count - 1, words.items, &error))
        query_spell(&options.query, STAGE_NONE, &spelt);
    options_free(&options);
    vec_free(&words);
}

static void read_call_graph(char *text, size_t size)
{
    (void)size;
    Options options = options_default();
    Error error;
    options_set_default(&options, "call-graph", text, &error);
    REQUIRE(options.chain_threshold >= 0 && options.chain_threshold <= 100);
    options_free(&options);
}

static void read_configuration(char *text, size_t size)
{
    (void)size;
    Options options = options_default();
    Config config = {0};
    AUTO_BUFFER keys = {0};
    config_parse(&config, &options, "config", text);
    vec_foreach (binding, &config.bindings)
        config_add_keys(&config, config_action(&config, binding->press), 2, &keys);
    query_spell(&options.query, STAGE_NONE, &keys);
    config_free(&config);
    options_free(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const parsers[UINT8_MAX + 1])(char *, size_t) = {
        ['a'] = read_command_line, ['c'] = read_configuration, ['g'] = read_call_graph,
        ['j'] = read_jit_map,      ['k'] = read_kallsyms,      ['l'] = read_names,
        ['n'] = read_name,         ['s'] = read_source,        ['t'] = read_time,
    };
    if (!size || !parsers[*data])
        return 0;
    AUTO_FREE char *text = xcalloc(size, 1);
    memcpy(text, data + 1, size - 1);
    parsers[*data](text, size - 1);
    return 0;
}
