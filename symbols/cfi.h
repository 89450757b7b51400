/* A table of call frame information, which any thread may ask. */
#pragma once

#include "base/range.h"
#include "symbols/elf_file.h"
#include <elfutils/libdw.h>
#include <pthread.h>

typedef struct CfiTable CfiTable;

/* NULL if the file, which may be NULL too, has no sound one. The file must outlive the table. */
CfiTable *cfi_open_eh_frame(const ElfFile *file);
CfiTable *cfi_open_debug_frame(const ElfFile *file);
void cfi_close(CfiTable *table);

/* libdw is not thread-safe, so the rules come with the lock that guards them. */
typedef struct {
    Dwarf_Frame *rules; /* NULL if there are none */
    pthread_mutex_t *lock;
} HeldRules;

/* Those at an ELF address. Release them soon. The table may be NULL. */
HeldRules cfi_hold(CfiTable *table, uint64_t address);
void cfi_release(HeldRules held);

/* The sorted ranges of the entries in .eh_frame. */
Ranges cfi_list_ranges(const ElfFile *file);

/* Whether the function that starts at `entry` is known to have set up a frame at that address. */
bool cfi_has_frame_at(CfiTable *table, uint64_t entry, uint64_t address);
