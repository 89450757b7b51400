/* Notes which threads live, just after perf has begun to record. */
#pragma once

#include "base/vec.h"

/* Writes the records for the processes that perf has attached to, and for all below them. */
void proc_threads_write(const IndexVec *attached, int fd);
