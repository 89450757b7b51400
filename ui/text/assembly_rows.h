/* A function's machine code as rows with their cost, among the source lines that it came from. The assembly view and
 * `annotate --assembly` share it. */
#pragma once

#include "model/code/assembly.h"
#include "model/query/totals/lines.h"
#include "ui/text/jump_arrows.h"

typedef enum { ROW_INLINED, ROW_SOURCE, ROW_INSTRUCTION } AssemblyRowKind;

typedef struct {
    uint64_t address;
    AssemblyRowKind kind;
    const Instruction *instruction; /* the one that follows, in the other kinds */
    const LineCost *cost;           /* or NULL */
} AssemblyRow;

typedef struct {
    const Result *result;
    const Listing *listing;
    LineCosts costs;
    VEC(AssemblyRow) rows;
    ArrowRow *arrows; /* for each row */
} AssemblyRows;

void assembly_rows_init(AssemblyRows *rows, const Result *result, const Listing *listing);
void assembly_rows_free(AssemblyRows *rows);

/* The row of the instruction at or before an address. */
size_t assembly_row_at(const AssemblyRows *rows, uint64_t address);
/* Whether it leads to another instruction of the same function. */
bool assembly_is_jump(const AssemblyRows *rows, const Instruction *instruction);
uint64_t instruction_end(const Listing *listing, const Instruction *instruction);

/* The parts of a row's text, not yet made safe for a terminal. The first is blank in a row that is no instruction. */
void add_assembly_address(const AssemblyRow *row, Buffer *text);
/* For a row of kind ROW_SOURCE: appends file:line, and returns that line's text. */
const char *add_assembly_line(const AssemblyRows *rows, const AssemblyRow *row, Buffer *text);
