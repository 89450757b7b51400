/* Finds the files that hold the debug information of a binary, and refuses those of any other build. */
#pragma once

#include "symbols/dso_files.h"

/* These return NULL if there is none, and then add what was in the way, if anything, to `flaws`. */
ElfFile *locate_debug_file(const DsoFiles *dso, DebugFlaws *flaws);
ElfFile *locate_module_file(const DsoFiles *module, DebugFlaws *flaws);

/* The file that dwz made of what several debug files share, whether .gnu_debugaltlink or .debug_sup names it. */
ElfFile *locate_dwz_file(const DsoFiles *dso, const ElfFile *dwarf_file, DebugFlaws *flaws);

/* Where split DWARF may be. Only the id of a unit tells whether a file is the right one. */
void add_package_paths(Paths *paths, const DsoFiles *dso, const ElfFile *dwarf_file);
void add_dwo_paths(Paths *paths, const DsoFiles *dso, const ElfFile *dwarf_file, const char *name,
                   const char *build_directory);
