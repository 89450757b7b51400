/* libdw reads only ELF files, so sections that lie elsewhere get a tiny one around them. Private to symbols/. */
#pragma once

#include "base/buffer.h"
#include "symbols/elf_file.h"

typedef struct {
    char name[32];
    uint64_t address;
    Cursor contents;
} NewSection;

/* Of the same class, byte order and machine as `like`. Its sections count from 1. */
Buffer elf_write(const ElfFile *like, const NewSection *sections, size_t count);
