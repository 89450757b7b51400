/* Adds up text that has nothing but stacks and their values, with frames as profilers spell them in folded text.
 * Whether its code is generated is known only at the end, so the profile is built after all has been read. */
#pragma once

#include "base/decimal.h"
#include "model/names/folded_name.h"
#include "readers/reader.h"

/* Start with only the draft set. */
typedef struct {
    Profile *draft;
    Interner frame_texts;  /* those known to be the kernel's have their zero byte too */
    VEC(FoldedName) names; /* for each of those */
    Interner stacks;       /* of names, root first */
    VEC(Decimal) values;   /* for each of those */
    Decimal total;
    bool is_too_big;
    IndexVec ids;
} StackSums;

/* The frames are root first, none is empty, and there may be none. The last `kernel_frames` are the kernel's, though
 * they have no mark. */
void stack_sums_add(StackSums *sums, const StringVec *frames, size_t kernel_frames, Decimal value);

/* The text ends inside the stack that starts at that line. That is a warning, unless no whole one came before. */
bool stack_sums_accept_cut(const StackSums *sums, uint64_t line, Error *error);

/* Builds the profile if all was `good`, and frees the sums. */
bool stack_sums_finish(StackSums *sums, bool good, const ReadJob *job, Error *error);
