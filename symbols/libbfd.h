/* All that we ask of libbfd and libopcodes but demangling. They are not thread-safe, so these functions take turns. */
#pragma once

#include "base/error.h"
#include "symbols/elf_file.h"

typedef void StubVisitor(void *context, uint64_t address, const char *name);
void libbfd_list_stubs(const ElfFile *elf, StubVisitor *visit, void *context);

/* Calls `visit` for each of the addresses that has a line. */
typedef void LineVisitor(void *context, size_t index, const char *file, uint32_t line);
void libbfd_find_lines(const ElfFile *elf, const uint64_t *addresses, size_t count, LineVisitor *visit, void *context);

/* `target` is the address that the instruction names, or 0. */
typedef void InstructionVisitor(void *context, uint64_t address, const char *text, uint64_t target);
bool libbfd_disassemble(const ElfFile *file, uint64_t start, uint64_t end, InstructionVisitor *visit, void *context,
                        Error *error);
