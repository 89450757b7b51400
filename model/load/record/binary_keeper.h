/* Follows a recording while perf writes it, and holds every binary that is mapped. Those that are gone at the end are
 * copied to where a load looks for them. */
#pragma once

#include "base/error.h"
#include "base/search_options.h"

typedef struct BinaryKeeper BinaryKeeper;

/* It goes on until `writer_ended` can be read. NULL if no thread can be started. */
BinaryKeeper *binary_keeper_start(const char *path, int writer_ended, const SearchOptions *search);
/* Waits for the copies, and frees the keeper, which may be NULL. */
void binary_keeper_finish(BinaryKeeper *keeper, Warnings *warnings);
