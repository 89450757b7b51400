/* The call frame information of the functions in a jitdump. */
#pragma once

#include "symbols/cfi.h"
#include "symbols/jit_code.h"

typedef struct {
    ElfFile *file;
    CfiTable *table;
    uint64_t only_start; /* of its one entry; 0 if it has more or none */
} JitCfiTable;

/* The distinct tables that were asked about. A zeroed one is empty. */
typedef struct {
    Interner contents;
    VEC(JitCfiTable) tables;
} JitCfi;

/* CPython's first tables for aarch64 count bytes where they mean instructions. Its trampolines are plain functions, so
 * their prologues tell as much. */
bool jit_cfi_yields_to_code(const JitCode *code, uint64_t address);

/* The table that covers an address of the dump's `image`, or NULL. The address becomes the one to ask it for. */
CfiTable *jit_cfi_find(JitCfi *cfi, const JitCode *code, const ElfFile *image, uint64_t *address);
void jit_cfi_free(JitCfi *cfi);
