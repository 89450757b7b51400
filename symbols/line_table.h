/* A compilation unit's line table, of DWARF 2 to 5.
 *
 * libdw sorts all rows by address, which mixes those of discarded and folded functions with those of the code that is
 * there. It also drops the files' checksums, and cannot list the files without decoding the rows. Private to symbols/.
 */
#pragma once

#include "base/intern.h"
#include "symbols/dwarf_image.h"
#include "symbols/resolved_location.h"

typedef struct {
    const char *name;
    uint64_t directory;
    const uint8_t *checksum;
    const SourceFile *known;
} ListedFile;

/* A zeroed one has no files and no rows. */
typedef struct {
    const char *build_directory;
    StringVec directories;
    VEC(ListedFile) files;
    Cursor program, operand_counts;
    uint8_t address_unit, line_range, first_special;
    int8_t line_base;
} LineTable;

typedef struct {
    uint64_t address;
    uint32_t file, line;
} LineRow;

typedef VEC(LineRow) LineRows;

/* Reads the header. False if that is damaged; the table is then empty. */
bool line_table_open(LineTable *table, const DwarfImage *image, uint64_t offset, const char *build_directory);
void line_table_close(LineTable *table);

/* NULL if there is no such file. The result lives as long as `strings`. */
const SourceFile *line_table_file(LineTable *table, uint64_t index, Interner *strings);

/* Takes the next sequence off the program: the rows of one unbroken run of code, in order, and where that ends. False
 * after the last, or with `program.overrun` set if the table is damaged. */
bool line_table_next_sequence(LineTable *table, LineRows *rows, uint64_t *end);
