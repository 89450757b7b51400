/* A stable sort for big tables that are mostly in order already. */
#pragma once

#include <stddef.h>

/* Each item starts with its uint64_t key. */
void sort_by_leading_key(void *items, size_t count, size_t item_size);
