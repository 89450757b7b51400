/* The parts of a name that are new in every run: ids of threads and processes, addresses, and the numbers of generated
 * classes. docs/reference/diff.md lists the forms. */
#pragma once

#include "base/buffer.h"

/* Appends the name with a * for each of them. `may_be_thread` is for the root of folded stacks, where many tools put
 * the thread's name. */
void add_name_without_ids(const char *name, bool may_be_thread, Buffer *text);
