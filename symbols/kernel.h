/* Names for the kernel and its modules, from vmlinux or kallsyms. The binary's lock must be held. */
#pragma once

#include "symbols/dso_files.h"

/* Sets the kernel's file, symbols and slide if a matching vmlinux is found. */
void kernel_open_vmlinux(DsoFiles *kernel);

/* These add symbols at their runtime addresses. */
void kernel_load_kallsyms(DsoFiles *kernel);
void kernel_load_module_symbols(DsoFiles *module);

/* Whether kallsyms has a symbol in the range, once a module's symbols have been loaded from it. */
bool kernel_lists_any(const DsoFiles *kernel, Range range);

/* "[nf_tables]" for .../nf-tables.ko.xz, as kallsyms and perf call it. */
char *kernel_module_name(const char *path);
