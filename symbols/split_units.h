/* The other half of a skeleton unit, from its .dwo file or from a .dwp package.
 *
 * libdw would look for the file itself, only where it was built, and cannot read packages or zstd. So it is given the
 * unit's sections as if they were a whole file, and the lists of ranges, which need both halves, are read here. Private
 * to symbols/. */
#pragma once

#include "symbols/debug_flaw.h"
#include "symbols/dso_files.h"
#include "symbols/dwarf_image.h"

typedef struct {
    ElfFile *file;
    DwarfImage *image;
} SplitFile;

/* The packages of one binary. They are opened when first needed. */
typedef struct {
    const DsoFiles *dso;
    const DwarfImage *skeletons;
    Progress *progress; /* for their inflations */
    pthread_mutex_t lock;
    Paths paths;
    size_t tried;
    VEC(SplitFile) packages;
    DebugFlaws flaws;
} SplitFiles;

typedef struct {
    Dwarf_Die tree;
    DwarfHandle handle;
    SplitFile own; /* unless it is in a package */
    Cursor sections[DEBUG_SECTIONS];
    Cursor lists;        /* of ranges */
    uint64_t list_index; /* where the offsets of the lists are among them */
    uint64_t base_address;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
} SplitUnit;

bool unit_is_skeleton(Dwarf_Die *unit);

/* Returns why there is none. Any thread may call it. */
DebugFlaws split_unit_open(SplitFiles *files, Dwarf_Die *skeleton, SplitUnit *unit);
void split_unit_close(SplitUnit *unit);
void split_files_free(SplitFiles *files);

/* Adds the ranges of a DIE that has DW_AT_ranges. False if they are damaged. */
bool split_unit_ranges(const SplitUnit *unit, Dwarf_Die *die, Ranges *ranges);
