/* The kernel's part of a blocked thread's stack. /proc gives it to root alone, and by names, which are turned back into
 * addresses here. */
#pragma once

#include "symbols/symbol_table.h"

/* This machine's, in the order of their names. It is empty for those who may not read kernel stacks. */
SymbolTable kernel_symbols_by_name(void);

/* `text` is that of /proc/PID/task/TID/stack, and is used up. Sets the return addresses, or none if any is in doubt. */
void kernel_stack_parse(const SymbolTable *by_name, char *text, WordVec *frames);
