/* Finds in /proc the children that were born while perf started, and makes records of them for a recording. */
#pragma once

#include "base/vec.h"

/* Call it as soon as perf records. `attached` are the processes that perf was given. */
void proc_forks_write(const IndexVec *attached, int fd);
