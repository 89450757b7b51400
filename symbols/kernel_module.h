/* A kernel module's names, and its ELF file placed where the module was loaded. Its addresses are runtime addresses.
 * The DSO's lock must be held. */
#pragma once

#include "symbols/dso_files.h"

/* Adds its symbols. Its debug file, if it has one, gets the addresses of its code sections or is dropped. */
void kernel_module_load(DsoFiles *module);
