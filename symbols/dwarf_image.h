/* The debug sections of a file, made ready for reading: inflated, and in a kernel module relocated.
 *
 * libdw would inflate every section, one after another, for each handle, and older versions cannot read zstd. Here
 * only the wanted ones are, in parallel, and any number of handles share them. */
#pragma once

#include "base/compress.h"
#include "base/progress.h"
#include "symbols/debug_flaw.h"
#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

typedef enum { DWARF_FOR_FRAMES, DWARF_FOR_SOURCES, DWARF_FOR_SPLIT_UNITS } DwarfPurpose;

typedef enum {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_RNGLISTS,
    DEBUG_RANGES,
    DEBUG_ADDR,
    DEBUG_LINE_STR,
    DEBUG_ARANGES,
    DEBUG_LINE,
    DEBUG_FRAME,
    DEBUG_CU_INDEX,
    DEBUG_SECTIONS,
} DebugSection;

/* A section that is still to be inflated, or copied to be relocated. */
typedef struct {
    const ElfFile *file;
    const ElfSection *relocations; /* or NULL */
    Codec codec;
    Cursor packed;
    uint8_t *target;
    size_t size;
    Progress *progress; /* if set, a cancel stops a long inflation, which makes it slower */
    bool failed;
} Inflation;

typedef struct {
    const ElfFile *file;
    Cursor sections[DEBUG_SECTIONS];
    VEC(Inflation) inflations;
    uint8_t *room;
    size_t room_size;
    DebugFlaws flaws; /* if there are any, all sections are empty */
} DwarfImage;

/* One thread's view of some sections. */
typedef struct {
    char *headers;
    Elf *elf;
    Dwarf *dwarf; /* NULL if libdw refuses them */
} DwarfHandle;

bool elf_file_has_dwarf(const ElfFile *file, DwarfPurpose purpose);

/* The file must outlive the image. Run all its inflations, on any threads, before reading it. */
DwarfImage *dwarf_image_new(const ElfFile *file, DwarfPurpose purpose);
void inflation_run(Inflation *inflation);
void dwarf_image_free(DwarfImage *image);

/* Why the image cannot be read, once its inflations have run. NULL has none. */
DebugFlaws dwarf_image_flaws(const DwarfImage *image);

/* libdw sees nothing but the sections, so it follows no link to another file. */
DwarfHandle dwarf_handle_open(const DwarfImage *image);
DwarfHandle dwarf_handle_over(const ElfFile *file, const Cursor sections[DEBUG_SECTIONS]);
void dwarf_handle_close(DwarfHandle *handle);
