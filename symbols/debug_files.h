/* Finds the files that hold the debug information of a binary, and refuses those of any other build. */
#pragma once

#include "symbols/dso_files.h"

/* These return NULL if there is none. */
ElfFile *locate_debug_file(const DsoFiles *dso);
ElfFile *locate_dwz_file(const DsoFiles *dso, const ElfFile *dwarf_file);
char *locate_dwo_file(const DsoFiles *dso, const ElfFile *dwarf_file, const char *name, const char *build_directory);
