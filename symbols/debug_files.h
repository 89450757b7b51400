/* Finds the files that hold the debug information of a binary, and refuses those of any other build. Private to
 * symbols/. */
#pragma once

#include "symbols/debug_flaw.h"
#include "symbols/dso_description.h"
#include "symbols/search.h"

/* These return NULL if there is none, and then add what was in the way, if anything, to `flaws`. */
ElfFile *locate_debug_file(const DsoDescription *dso, const ElfFile *file, DebugFlaws *flaws);
ElfFile *locate_module_file(const DsoDescription *module, DebugFlaws *flaws);

/* The file that dwz made of what several debug files share, whether .gnu_debugaltlink or .debug_sup names it. */
ElfFile *locate_dwz_file(const DsoDescription *dso, const ElfFile *dwarf_file, DebugFlaws *flaws);

/* The file in .gnu_debugdata, with the symbols that stripping took, or NULL. */
ElfFile *unpack_mini_debug_file(const ElfFile *file);

/* Where split DWARF may be. Only the id of a unit tells whether a file is the right one. */
void add_package_paths(Paths *paths, const DsoDescription *dso, const ElfFile *dwarf_file);
void add_dwo_paths(Paths *paths, const DsoDescription *dso, const ElfFile *binary, const ElfFile *dwarf_file,
                   const char *name, const char *build_directory);
