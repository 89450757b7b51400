/* Threads whose names differ only in numbers, such as worker-1 and worker-2. */
#pragma once

#include "base/buffer.h"

/* Appends what all names of the pool share: the name with a mark for each number. */
void pool_key(const char *comm, Buffer *key);
/* Whether a list of commands, parted by commas, has this one. A "*" also stands for any number. */
bool pools_contain(const char *list, const char *comm);
/* Makes `name`, which stands for some of a pool, stand for `comm` too: a number in which they differ becomes "*". An
 * empty name becomes the comm. */
void pool_name_add(Buffer *name, const char *comm);
