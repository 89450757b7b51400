/* Names for the kernel and its modules, from vmlinux or kallsyms. The binary's lock must be held. */
#pragma once

#include "symbols/dso_files.h"

/* Sets the kernel's file, symbols and slide if a matching vmlinux is found. */
void kernel_open_vmlinux(DsoFiles *kernel);

/* These add symbols at their runtime addresses. */
void kernel_load_kallsyms(DsoFiles *kernel);
void kernel_load_module_symbols(DsoFiles *module);

/* "[nf_tables]" for .../nf-tables.ko.xz, as kallsyms and perf call it. */
char *kernel_module_name(const char *path);
