/* Derives the waits of a recording that is all there. */
#pragma once

#include "model/load/waits/waits.h"

typedef struct FileWaits FileWaits;

/* The first half, which needs no names and so can run while they are read. It uses the log of switches up. */
FileWaits *file_waits_follow(const WaitInput *input, const Samples *blocked_stacks);
/* The second, once the draft has the input's tables, their names and its threads. It adds those events that the
 * recording has the data for, with their rows, and frees `waits`. */
void file_waits_publish(FileWaits *waits, Profile *draft, const Ancestry *ancestry);
