/* A debug file made ready for libdw: a private image of it whose compressed sections are inflated.
 *
 * libdw would inflate every section, one after another, for each handle, and older versions cannot read zstd. Here
 * only the wanted ones are, in parallel, and any number of handles share them. */
#pragma once

#include "base/compress.h"
#include "symbols/elf_file.h"

#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdatomic.h>

typedef enum { DWARF_FOR_FRAMES, DWARF_FOR_SOURCES } DwarfPurpose;

/* A section that is still to be inflated. */
typedef struct {
    Codec codec;
    Cursor packed;
    uint8_t *target;
    size_t size;
    bool failed;
} Inflation;

typedef struct {
    uint8_t *bytes;
    size_t size;
    bool big_endian;
    VEC(Inflation) inflations;
    Cursor frames, lines, strings, string_offsets;
    pthread_mutex_t lines_lock;
    atomic_size_t spare; /* the offset of free room, which .debug_str is stretched to reach */
} DwarfImage;

/* One thread's view of an image. */
typedef struct {
    Elf *elf;
    Dwarf *dwarf; /* NULL if libdw refuses the file */
} DwarfHandle;

bool elf_file_has_dwarf(const ElfFile *file, DwarfPurpose purpose);

/* NULL if the file is gone or too big. Run all its inflations, on any threads, before opening a handle. */
DwarfImage *dwarf_image_new(const ElfFile *file, DwarfPurpose purpose);
void inflation_run(Inflation *inflation);
void dwarf_image_free(DwarfImage *image);

/* Makes a unit's string attribute read as `text` from now on. */
bool dwarf_image_replace_string(DwarfImage *image, Dwarf_Die *unit, Dwarf_Attribute *attribute, const char *text);

/* Leaves the line table at that offset with only its list of files, which libdw cannot read without all its rows. */
void dwarf_image_drop_lines(DwarfImage *image, uint64_t table);

DwarfHandle dwarf_handle_open(const DwarfImage *image);
void dwarf_handle_close(DwarfHandle *handle);
