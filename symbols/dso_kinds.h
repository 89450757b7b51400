/* Where each kind of DSO gets its files, symbols and rules: a binary, the kernel, a module, a BPF program or a JIT. */
#pragma once

#include "symbols/dso_files.h"

DsoFiles *dso_files_new(const DsoDescription *description);
