/* A JIT adds to its map or its jitdump while it runs, so a stream reads them again once they have grown. */
#pragma once

#include "model/load/code/jit_dumps.h"

/* A zeroed one is ready. */
typedef struct {
    VEC(JitSource) sources; /* their paths are their own */
} GrowingCode;

/* Gives new files to the JITs whose old ones have grown. Returns whether there were any. */
bool growing_code_renew(GrowingCode *code, Machine *machine, const Recording *recording);

/* Follows the dumps that the batch has announced. Its later steps become those of all dumps, up to the batch's end. */
void growing_code_list_steps(GrowingCode *code, JitDumps *dumps, uint64_t until);

/* Must come before machine_forget_past, with the same tasks. */
void growing_code_forget(GrowingCode *code, const Map *gone);
void growing_code_free(GrowingCode *code);
