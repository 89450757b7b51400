/* Finds the rule of an address: in CFI, in Go's tables, or by knowing a trampoline. Private to unwind/. */
#pragma once

#include "base/intern.h"
#include "unwind/arch.h"

/* The binary must have a file. Most addresses share a few rules, which `rules` keeps once. */
const Rule *rule_compile(const Arch *arch, DsoFiles *files, uint64_t address, Interner *rules);
