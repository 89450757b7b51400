#include "symbols/symbol_table.h"

#include "base/sort.h"
#include "base/text.h"
#include "symbols/elf_entries.h"

/* Symbols can nest, as when assembly gives a function a second entry. */
enum { DEEPEST_NESTING = 16 };

static bool names_code(const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (type == STT_NOTYPE) /* but not the markers that assemblers and annobin leave */
        return *name && *name != '$' && !starts_with(name, ".L") && !starts_with(name, ".annobin") &&
               !starts_with(name, "__ehdr_");
    return *name && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

void symbol_table_add_elf(SymbolTable *table, const ElfFile *file)
{
    for (SymbolReader symbol = {.file = file}; elf_next_symbol(&symbol);) {
        const GElf_Sym *entry = &symbol.entry;
        if (!symbol.code || !names_code(entry, symbol.name))
            continue;
        const GElf_Shdr *home = &symbol.code->header;
        uint64_t start = file->header.e_machine == EM_ARM ? entry->st_value & ~1ULL : entry->st_value;
        uint64_t end = entry->st_size ? start + entry->st_size : home->sh_addr + home->sh_size;
        if (start < end)
            vec_push(&table->symbols,
                     (Symbol){start, end, symbol.name, symbol.origin, GELF_ST_BIND(entry->st_info), entry->st_size});
    }
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static char *skip_blanks(char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

/* strtoull would take a third of the time that a kallsyms file costs. */
bool take_hex(char **text, uint64_t *value)
{
    static const uint8_t one_more[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
                                          12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16};
    char *start = skip_blanks(*text);
    if (start[0] == '0' && (start[1] | 0x20) == 'x')
        start += 2;
    char *at = start;
    uint64_t number = 0;
    for (uint8_t digit; (digit = one_more[(uint8_t)*at]); at++)
        number = number * 16 + digit - 1;
    *value = number;
    *text = skip_blanks(at);
    return at > start && is_blank(*at);
}

static bool is_end_of_text(const char *name)
{
    return name[0] == '_' && name[1] == 'e' && list_contains("_etext,_einittext", name);
}

static bool ends_line(char byte)
{
    return !byte || byte == '\n' || byte == '\r';
}

/* Returns where the symbol's name ends, or else where the line turned out to have none. */
static char *take_kernel_symbol(char *line, Symbol *symbol)
{
    if (!take_hex(&line, &symbol->start) || !symbol->start || ends_line(*line) || !is_blank(line[1]))
        return line;
    char type = *line, *end = skip_blanks(line + 1);
    symbol->name = end;
    while ((uint8_t)*end > ' ' || !(ends_line(*end) || is_blank(*end)))
        end++;
    symbol->binding = type == 'T' ? STB_GLOBAL : type == 'W' ? STB_WEAK : STB_LOCAL;
    symbol->end = (type | 0x20) == 't' || (type | 0x20) == 'w' ? UINT64_MAX : symbol->start;
    return end;
}

/* All workers wait for this, so it looks at most bytes once. */
void symbol_table_add_kallsyms(SymbolTable *table)
{
    enum { SHORT_LINE = 36 };
    vec_reserve(&table->symbols, table->text.count / SHORT_LINE);
    char *at = text_skip_bom(buffer_string(&table->text));
    for (const char *last = table->text.items + table->text.count; at < last; at++) {
        Symbol symbol = {0};
        char *name_end = take_kernel_symbol(at, &symbol), *module = skip_blanks(name_end);
        for (at = module; !ends_line(*at);)
            at++;
        *at = '\0';
        symbol.origin = *module == '[' ? text_trim(module) : NULL;
        *name_end = '\0';
        if (!symbol.name || !*symbol.name || *symbol.name == '$')
            continue;
        /* Like data, the end of the text only bounds the function before it. */
        symbol.end = is_end_of_text(symbol.name) ? symbol.start : symbol.end;
        vec_push(&table->symbols, symbol);
    }
}

static bool is_old_version(const char *name)
{
    const char *at = strchr(name, '@');
    return at && at[1] != '@';
}

/* The name that a programmer would call: malloc, not __libc_malloc. */
static bool is_more_public(const Symbol *a, const Symbol *b)
{
    int order = COMPARE(a->end > a->start, b->end > b->start);
    order = order ? order : COMPARE(a->is_sized, b->is_sized);
    order = order ? order : COMPARE(a->binding != STB_LOCAL, b->binding != STB_LOCAL);
    int alphabetical = order ? 0 : strcmp(b->name, a->name);
    if (!alphabetical)
        return order > 0;
    order = COMPARE(is_old_version(b->name), is_old_version(a->name));
    order = order ? order : COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    order = order ? order : COMPARE(strcspn(b->name, "@"), strcspn(a->name, "@"));
    return (order ? order : alphabetical) > 0;
}

void symbol_table_copy_aliases(SymbolTable *table, SymbolTable *aliases)
{
    Symbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    sort_by_leading_key(symbols, count, sizeof *symbols);
    for (size_t i = 0; i < count; i++)
        if ((i && symbols[i - 1].start == symbols[i].start) ||
            (i + 1 < count && symbols[i + 1].start == symbols[i].start))
            vec_push(&aliases->symbols, symbols[i]);
}

void symbol_table_finish(SymbolTable *table)
{
    Symbol *symbols = table->symbols.items;
    sort_by_leading_key(symbols, table->symbols.count, sizeof *symbols);
    size_t kept = 0;
    uint64_t covered = 0;
    vec_foreach (symbol, &table->symbols) {
        Symbol *last = kept ? &symbols[kept - 1] : NULL;
        if (last && last->start == symbol->start) {
            if (is_more_public(symbol, last))
                *last = *symbol;
        } else if (symbol->is_sized || symbol->start >= covered) { /* a bare label inside a function is not one */
            if (last && !last->is_sized)
                last->end = MIN(last->end, symbol->start);
            symbols[kept++] = *symbol;
        }
        covered = symbol->is_sized ? MAX(covered, symbol->end) : covered;
    }
    table->symbols.count = kept;
}

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    size_t after = vec_count_up_to(&table->symbols, start, address);
    for (size_t back = 1; back <= MIN(after, DEEPEST_NESTING); back++)
        if (address < table->symbols.items[after - back].end)
            return &table->symbols.items[after - back];
    return NULL;
}

const Symbol *symbol_table_find_name(const SymbolTable *table, const char *name)
{
    vec_foreach (symbol, &table->symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

void symbol_table_free(SymbolTable *table)
{
    vec_free(&table->symbols);
    vec_free(&table->text);
}
