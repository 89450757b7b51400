/* Copies the stacks of blocked threads from /proc into records for a recording. It neither stops nor signals them. */
#pragma once

#include "base/vec.h"

typedef struct ProcStacks ProcStacks;

/* This may take a while, as it reads the kernel's symbols. */
ProcStacks *proc_stacks_new(void);
void proc_stacks_free(ProcStacks *stacks);

/* Writes a record for each thread of the process that does not run while it is read, and appends its id. */
void proc_stacks_write(const ProcStacks *stacks, int32_t pid, int fd, IndexVec *tids);

/* It takes the right to trace the process. */
bool proc_stacks_are_denied(int32_t pid);
