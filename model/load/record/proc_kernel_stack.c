#include "model/load/record/proc_kernel_stack.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const Symbol *)left)->start, ((const Symbol *)right)->start);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const Symbol *)left)->name, ((const Symbol *)right)->name);
}

SymbolTable kernel_symbols_by_name(void)
{
    SymbolTable table = {0};
    AUTO_BUFFER own_stack = {0};
    if (!file_read_whole("/proc/self/stack", LIMIT_HEADER_SECTION, &own_stack) ||
        !file_read_whole("/proc/kallsyms", LIMIT_HEADER_SECTION, &table.text))
        return table;
    symbol_table_add_kallsyms(&table);
    vec_sort(&table.symbols, compare_starts);
    for (size_t i = table.symbols.count; i-- > 1;) {
        const Symbol *next = &table.symbols.items[i];
        table.symbols.items[i - 1].end = next[-1].start == next->start ? next->end : next->start;
    }
    vec_sort(&table.symbols, compare_names);
    return table;
}

/* Static functions may share a name, and then only the size tells them apart. 0 if that is not enough. */
static uint64_t start_of(const SymbolTable *by_name, const char *name, uint64_t size)
{
    const Symbol wanted = {.name = name}, *all = by_name->symbols.items, *end = all + by_name->symbols.count;
    const Symbol *first = all ? bsearch(&wanted, all, by_name->symbols.count, sizeof wanted, compare_names) : NULL;
    if (!first)
        return 0;
    while (first > all && text_equal(first[-1].name, name))
        first--;
    size_t named = 0, fitting = 0;
    uint64_t start = 0;
    for (const Symbol *symbol = first; symbol < end && text_equal(symbol->name, name); symbol++, named++) {
        if (symbol->end - symbol->start == size) {
            start = symbol->start;
            fitting++;
        }
    }
    return named == 1 ? first->start : fitting == 1 ? start : 0;
}

/* [<0>] NAME+OFFSET/SIZE [MODULE] */
void kernel_stack_parse(const SymbolTable *by_name, char *text, WordVec *frames)
{
    frames->count = 0;
    for (char *line; (line = text_next_line(&text));) {
        char *name = strchr(line, ' '), *rest = name ? strchr(name, '+') : NULL;
        if (!rest) /* old kernels end the list with a bare number */
            return;
        *rest++ = '\0';
        uint64_t offset = strtoull(rest, &rest, 16), size = strtoull(rest + (*rest == '/'), NULL, 16);
        uint64_t start = start_of(by_name, name + 1, size);
        if (!start) {
            frames->count = 0;
            return;
        }
        vec_push(frames, start + offset);
    }
}
