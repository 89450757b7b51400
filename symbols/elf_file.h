/* An ELF file in memory: the one way to a binary's bytes. It is opened and identified once, and nothing opens its path
 * again. It holds no descriptor, so any number can be open. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/mapped_file.h"
#include "base/vec.h"

#include "base/file_likeness.h"
#include <gelf.h>
#include <time.h>

typedef struct {
    const char *name;
    GElf_Shdr header;
} ElfSection;

/* All but `elf` may be read from any thread. */
typedef struct {
    char *path;          /* NULL if it never was a file */
    MappedFile *mapping; /* NULL if the bytes are a copy */
    uint8_t *bytes;
    size_t size;
    time_t modified;
    Elf *elf;
    GElf_Ehdr header;
    bool big_endian, is_64_bit;
    bool lacks_code;   /* a separate debug file */
    bool is_generated; /* a jitdump in truth: no `elf` and no sections, but a segment for each function, sorted */
    BuildId build_id;
    Cursor build_id_note;     /* the bytes of the id */
    uint32_t fingerprint;     /* of those and the ELF header */
    VEC(ElfSection) sections; /* in the order of their numbers */
    VEC(GElf_Phdr) segments;  /* the loadable ones */
} ElfFile;

/* NULL with errno set; ENOEXEC if it is no sound ELF file. */
ElfFile *elf_file_open(const char *path);

/* The same for one that starts at a page inside a bigger file. */
ElfFile *elf_file_open_within(const char *path, uint64_t offset);
ElfFile *elf_file_copy(const void *bytes, size_t size);
void elf_file_close(ElfFile *file);

/* Whether the bytes are still those that were opened. Overwriting a file in place changes them. */
bool elf_file_is_unchanged(const ElfFile *file);

FileLikeness elf_file_likeness(const ElfFile *file, const FileKey *key);
/* Like elf_file_open_within, but NULL unless it is the file with that key. */
ElfFile *elf_file_open_if_same(const char *path, uint64_t offset, const FileKey *key);

/* Only sections whose bytes are in the file are found. */
const ElfSection *elf_file_section(const ElfFile *file, const char *name);

/* Empty if `section` is NULL or not inside the file. */
Cursor elf_file_bytes(const ElfFile *file, const ElfSection *section);

/* Whether no section claims more bytes than the file has. */
bool elf_file_is_whole(const ElfFile *file);

/* Steps over the next note of that owner and type, and returns its contents; empty if there is none. */
Cursor elf_take_note(Cursor *notes, const char *owner, uint32_t type);

/* The section of instructions that holds the address, or NULL. */
const ElfSection *elf_file_code_section(const ElfFile *file, uint64_t address);

/* The ELF address of a file offset, and how many bytes before and after it are loaded along with it. */
typedef struct {
    bool is_loaded; /* otherwise the rest is 0 */
    uint64_t address, below, above;
} ElfRun;

/* Between file offsets and ELF addresses, through the loadable segments. */
ElfRun elf_file_run(const ElfFile *file, uint64_t offset);
bool elf_file_offset(const ElfFile *file, uint64_t address, uint64_t *offset);

/* Whether the file offsets lie in the pages of one executable segment. */
bool elf_file_has_code_at(const ElfFile *file, uint64_t offset, uint64_t size);

/* Gives the segments of a separate debug file the file offsets that linkers would have given them in its binary. */
void elf_file_restore_offsets(ElfFile *file);

/* The `size` bytes at an ELF address, or NULL. */
const uint8_t *elf_file_read(const ElfFile *file, uint64_t address, uint64_t size);

/* Lets the system take back the pages read so far. They return when next touched. */
void elf_file_release_pages(const ElfFile *file);
