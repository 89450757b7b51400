/* A binary's DWARF, with the dwz file that it shares, from when it is inflated until it is freed. */
#pragma once

#include "symbols/debug_flaw.h"
#include "symbols/dso_description.h"
#include "symbols/dwarf_image.h"

/* One thread's view of both. */
typedef struct {
    DwarfHandle own, shared;
    bool is_open;
} DwarfHandles;

/* A zeroed one is empty. */
typedef struct {
    ElfFile *dwz_file;
    DwarfImage *image, *dwz_image;
    DebugFlaws flaws;          /* of the search for the dwz file */
    DwarfHandles kept_handles; /* which have listed the units already */
} DebugInfo;

typedef VEC(Inflation *) Inflations;

/* The file may be NULL. Lists what must be run before the sections are read. */
DebugInfo debug_info_open(const DsoDescription *dso, const ElfFile *dwarf_file, Inflations *inflations);
size_t debug_info_size(const DebugInfo *info);
void debug_info_free(DebugInfo *info);

/* Opens the handles if need be. NULL if libdw refuses the sections. */
Dwarf *debug_info_dwarf(const DebugInfo *info, DwarfHandles *handles);
void dwarf_handles_close(DwarfHandles *handles);
