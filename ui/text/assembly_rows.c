#include "ui/text/assembly_rows.h"

#include "base/file.h"

#include <inttypes.h>

uint64_t instruction_end(const Listing *listing, const Instruction *instruction)
{
    return instruction == &vec_last(&listing->instructions) ? listing->end : instruction[1].address;
}

static const LineCost *take_cost(const AssemblyRows *self, size_t *next, uint64_t end)
{
    const LineCost *lines = self->costs.lines.items;
    const bool has_cost =
        *next < self->costs.lines.count && frame_location(self->result->profile, lines[*next].frame)->address < end;
    return has_cost ? &lines[(*next)++] : NULL;
}

size_t assembly_row_at(const AssemblyRows *self, uint64_t address)
{
    return MAX(vec_count_up_to(&self->rows, address, address), 1) - 1;
}

bool assembly_is_jump(const AssemblyRows *self, const Instruction *instruction)
{
    return instruction->target > self->listing->start &&
           self->rows.items[assembly_row_at(self, instruction->target)].address == instruction->target;
}

static void add_rows(AssemblyRows *self)
{
    const Instruction *before = &(Instruction){.line.source = NONE};
    size_t next = 0;
    vec_foreach (instruction, &self->listing->instructions) {
        if (instruction->inlined != before->inlined)
            vec_push(&self->rows, (AssemblyRow){instruction->address, ROW_INLINED, instruction, NULL});
        if (instruction->line.source != NONE && !source_line_equal(instruction->line, before->line))
            vec_push(&self->rows, (AssemblyRow){instruction->address, ROW_SOURCE, instruction, NULL});
        vec_push(&self->rows, (AssemblyRow){instruction->address, ROW_INSTRUCTION, instruction,
                                            take_cost(self, &next, instruction_end(self->listing, instruction))});
        before = instruction;
    }
    Jumps jumps = {0};
    for (uint32_t row = 0; row < self->rows.count && !result_is_cancelled(self->result); row++)
        if (self->rows.items[row].kind == ROW_INSTRUCTION && assembly_is_jump(self, self->rows.items[row].instruction))
            vec_push(&jumps, (Jump){row, (uint32_t)assembly_row_at(self, self->rows.items[row].instruction->target)});
    self->arrows = jump_arrows(&jumps, self->rows.count);
    vec_free(&jumps);
}

void assembly_rows_init(AssemblyRows *self, const Result *result, const Listing *listing)
{
    *self = (AssemblyRows){.result = result, .listing = listing};
    lines_of_code(result, listing, &self->costs);
    add_rows(self);
}

void assembly_rows_free(AssemblyRows *self)
{
    line_costs_free(&self->costs);
    vec_free(&self->rows);
    free(self->arrows);
}

void add_assembly_address(const AssemblyRow *row, Buffer *text)
{
    if (row->kind == ROW_INSTRUCTION)
        buffer_printf(text, "%8" PRIx64, row->address);
    else
        buffer_repeat(text, ' ', (size_t)MAX((64 - __builtin_clzll(row->address | 1) + 3) / 4, 8));
}

const char *add_assembly_line(const AssemblyRows *self, const AssemblyRow *row, Buffer *text)
{
    Sources *sources = &self->result->analysis->sources;
    SourceLine line = row->instruction->line;
    const char *source = source_line_text(sources, line);
    buffer_printf(text, "%s:%" PRIu32, path_base(source_path(sources, line.source)), line.number);
    return source ? source + strspn(source, " ") : "";
}
