/* The USDT probes that a binary declares in its .note.stapsdt section. */
#pragma once

#include "symbols/elf_file.h"

typedef struct {
    uint64_t address, semaphore; /* ELF addresses; the semaphore is 0 if it has none */
    const char *provider, *name;
    const char *arguments; /* operands of the assembler, each after its size, as in "8@%rdi -4@16(%rsp)" */
} UsdtProbe;

typedef VEC(UsdtProbe) UsdtProbes;

/* The strings stay in the file. A probe that was inlined is listed for each copy. */
UsdtProbes usdt_list(const ElfFile *file);
