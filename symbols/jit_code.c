#include "symbols/jit_code.h"

#include "base/sort.h"

enum { WINDOW_BITS = 36 };

/* Its last eight digits are those of the runtime address. */
static uint64_t window_address(size_t window, uint64_t runtime_address)
{
    return JIT_ADDRESS_LIMIT + ((uint64_t)window << WINDOW_BITS) + (1ULL << (WINDOW_BITS - 1)) +
           (uint32_t)runtime_address;
}

/* In a dump that may be read again, a function must get the same window each time. */
static void assign_addresses(JitCode *code, bool may_grow)
{
    size_t windows = 0;
    vec_foreach (function, &code->dump.functions) {
        Symbol *symbol = &function->symbol;
        JitCoverage coverage = jit_timeline_find(&code->timeline, symbol->start, 0);
        if (coverage.count > 1 || coverage.last != symbol->end - 1) {
            size_t window = may_grow ? (size_t)(function - code->dump.functions.items) : windows++;
            symbol->start = window_address(window, function->loaded_at);
            symbol->end += symbol->start - function->loaded_at;
        }
        vec_push(&code->by_address, (JitEntry){symbol->start, function});
    }
    sort_by_leading_key(code->by_address.items, code->by_address.count, sizeof(JitEntry));
}

ElfFile *jit_code_make_image(JitCode *code, const char *path)
{
    JitDump *dump = &code->dump;
    ElfFile image = {.path = xstrdup(path),
                     .bytes = (uint8_t *)dump->bytes.items,
                     .size = dump->bytes.count,
                     .header.e_machine = (GElf_Half)dump->elf_machine,
                     .big_endian = dump->big_endian,
                     .is_64_bit = dump->elf_machine != EM_386 && dump->elf_machine != EM_ARM,
                     .is_generated = true};
    dump->bytes = (Buffer){0};
    vec_foreach (entry, &code->by_address) {
        const JitFunction *function = entry->function;
        if (function->bytes)
            vec_push(&image.segments, (GElf_Phdr){.p_offset = (uint64_t)(function->bytes - image.bytes),
                                                  .p_vaddr = entry->start,
                                                  .p_filesz = function->symbol.end - entry->start});
    }
    return xmemdup(&image, sizeof image);
}

JitCode *jit_code_new(JitDump dump, const char *why_untimed, bool may_grow)
{
    JitCode *code = xmemdup(&(JitCode){.dump = dump, .why_untimed = why_untimed}, sizeof *code);
    code->timeline = jit_timeline_new(&code->dump.placements);
    assign_addresses(code, may_grow);
    return code;
}

void jit_code_free(JitCode *code)
{
    if (!code)
        return;
    vec_free(&code->by_address);
    jit_timeline_free(&code->timeline);
    jit_dump_free(&code->dump);
    free(code);
}

static uint32_t choose_placement(const JitCode *code, const JitCoverage *coverage)
{
    if (code->why_untimed)
        return coverage->count == 1 ? coverage->earliest : NONE;
    /* A JVM tells its agent of code from another thread, when that code may have run for a while. */
    return coverage->latest == NONE && code->dump.writer == JIT_JVM ? coverage->earliest : coverage->latest;
}

JitRange jit_code_range(const JitCode *code, uint64_t address, uint32_t placed)
{
    JitCoverage coverage = jit_timeline_find(&code->timeline, address, placed);
    JitRange range = {JIT_ABSENT, coverage.first, coverage.last, 0};
    uint32_t chosen = choose_placement(code, &coverage);
    const JitPlacement *placement = chosen == NONE ? NULL : &code->dump.placements.items[chosen];
    if (placement && placement->function != NONE) {
        range.presence = JIT_PRESENT;
        range.bias = placement->symbol.start - code->dump.functions.items[placement->function].symbol.start;
    } else if (coverage.count && code->why_untimed) {
        range.presence = JIT_PRESENT;
    } else if (coverage.count && jit_code_function(code, address)) {
        range.presence = JIT_YET_TO_COME;
    }
    return range;
}

const JitFunction *jit_code_function(const JitCode *code, uint64_t address)
{
    size_t after = code ? vec_count_up_to(&code->by_address, start, address) : 0;
    const JitFunction *function = after ? code->by_address.items[after - 1].function : NULL;
    return function && address < function->symbol.end ? function : NULL;
}

bool jit_code_symbol(const JitCode *code, uint64_t address, const Symbol **symbol)
{
    const JitFunction *function = jit_code_function(code, address);
    JitCoverage coverage = function ? (JitCoverage){0} : jit_timeline_find(&code->timeline, address, 0);
    *symbol = function ? &function->symbol : NULL;
    if (coverage.count && code->why_untimed && !coverage.has_several_names)
        *symbol = &code->dump.placements.items[coverage.earliest].symbol;
    if (*symbol && !*(*symbol)->name)
        *symbol = NULL;
    return function || coverage.count;
}

bool jit_code_is_ambiguous(const JitCode *code, uint64_t address)
{
    return code->why_untimed && !jit_code_function(code, address) &&
           jit_timeline_find(&code->timeline, address, 0).has_several_names;
}
