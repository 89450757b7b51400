/* Finds the files that belong to a binary, and refuses those of any other build. */
#pragma once

#include "symbols/binary.h"

bool elf_file_fits_target(const Target *target, const ElfFile *file);

/* Sets binary->file, or its status and problem. */
void locate_binary(Binary *binary);

/* The same among the given paths, which it frees. */
bool locate_among(Binary *binary, Paths *paths);

/* These return NULL if there is none. */
ElfFile *locate_debug_file(const Binary *binary);
ElfFile *locate_dwz_file(const Binary *binary, const ElfFile *dwarf_file);
char *locate_dwo_file(const Binary *binary, const ElfFile *dwarf_file, const char *name, const char *build_directory);
