#include "symbols/unit_lines.h"

#include "symbols/dies.h"

#include <dwarf.h>

/* Nothing links a sequence to its function, but the function's rows follow its declaration most closely. Where one
 * function has another inlined, the first row decides. */
static uint64_t distance(CompilationUnit *unit, const LineRows *rows, Dwarf_Die *function)
{
    const SourceFile *home = unit_declaring_file(unit, function);
    uint32_t line = declaring_line(function), nearest = UINT32_MAX, first = UINT32_MAX;
    vec_foreach (row, rows) {
        const SourceFile *file = row->line >= line ? line_table_file(&unit->lines, row->file, unit->strings) : NULL;
        if (file && home && file->path == home->path)
            nearest = MIN(nearest, row->line - line);
        first = row == rows->items ? nearest : first;
    }
    return (uint64_t)nearest << 32 | first;
}

typedef VEC(LineRows) Sequences;

/* Gives the newest sequence the addresses for which it is the first, or better than the one that they have. */
static void offer(CompilationUnit *unit, const Sequences *sequences, Range among, Dwarf_Die *const *functions,
                  uint32_t *chosen)
{
    const Dwarf_Die *judged = NULL;
    uint32_t rival = NONE;
    bool is_better = false;
    for (uint64_t i = among.start; i < among.end; i++) {
        if (chosen[i] != NONE && (functions[i] != judged || chosen[i] != rival)) {
            judged = functions[i];
            rival = chosen[i];
            is_better = judged && distance(unit, &vec_last(sequences), functions[i]) <
                                      distance(unit, &sequences->items[rival], functions[i]);
        }
        if (chosen[i] == NONE || is_better)
            chosen[i] = vec_next_index(sequences) - 1;
    }
}

static Scope position_in(CompilationUnit *unit, const LineRows *rows, uint64_t address)
{
    size_t after = vec_count_up_to(rows, address, address);
    const LineRow *row = &rows->items[MAX(after, 1) - 1];
    const SourceFile *file = line_table_file(&unit->lines, row->file, unit->strings);
    if (file && row->line <= INT32_MAX)
        return (Scope){.file = file, .line = row->line};
    unit->flaws |= FLAW_DAMAGED_LINES;
    return (Scope){0};
}

/* Sound tables leave out some padding and the start of some cold parts, but never a whole function.
 * Go's do, if it is only a jump. */
static bool has_rows(CompilationUnit *unit, Dwarf_Die *function, const Ranges *extents)
{
    const Ranges *ranges = unit_ranges(unit, function);
    vec_foreach (range, ranges)
        vec_foreach (extent, extents)
            if (extent->start < range->end && range->start < extent->end)
                return true;
    return !declaring_line(function) || die_number(&unit->tree, DW_AT_language, 0) == DW_LANG_Go;
}

void unit_find_lines(CompilationUnit *unit, const WantedVec *wanted, Dwarf_Die *const *functions, Scope *positions)
{
    AUTO_FREE uint32_t *chosen = indices_new(wanted->count);
    Sequences sequences = {0};
    LineRows rows = {0};
    Ranges extents = {0};
    for (uint64_t end; line_table_next_sequence(&unit->lines, &rows, &end);) {
        Range extent = {rows.count ? rows.items[0].address : 0, end}, among = wanted_in(wanted, extent);
        if (!range_is_discarded(extent))
            vec_push(&extents, extent);
        /* The rows of discarded code start near 0, and may reach far into the code that is there. */
        if (among.start == among.end || !elf_file_code_section(unit->image->file, extent.start))
            continue;
        vec_push(&sequences, rows);
        rows = (LineRows){0};
        offer(unit, &sequences, among, functions, chosen);
    }
    unit->flaws |= unit->lines.program.overrun ? FLAW_DAMAGED_LINES : 0;
    const Dwarf_Die *checked = NULL;
    for (size_t i = 0; i < wanted->count; i++) {
        if (chosen[i] < sequences.count)
            positions[i] = position_in(unit, &sequences.items[chosen[i]], wanted->items[i].address);
        else if (functions[i] != checked && functions[i] && !has_rows(unit, functions[i], &extents))
            unit->flaws |= FLAW_DAMAGED_LINES;
        checked = chosen[i] == NONE ? functions[i] : checked;
    }
    vec_foreach (sequence, &sequences)
        vec_free(sequence);
    vec_free(&sequences);
    vec_free(&rows);
    vec_free(&extents);
}
