/* The source files that one compilation unit's line table lists. */
#pragma once

#include "base/intern.h"
#include "symbols/dwarf_image.h"
#include "symbols/resolved_location.h"

typedef struct {
    Dwarf_Files *files;
    size_t count;
    const char *build_directory;
    const SourceFile **known;
    VEC(const uint8_t *) checksums;
    Interner *strings;
} UnitFiles;

/* `image` holds the unit, or is NULL. Without `needs_lines` the unit loses its rows for good. The results live as long
 * as `strings`. */
UnitFiles unit_files_open(Dwarf_Die *unit, DwarfImage *image, bool needs_lines, Interner *strings);
const SourceFile *unit_files_get(UnitFiles *files, uint64_t index);
void unit_files_close(UnitFiles *files);
