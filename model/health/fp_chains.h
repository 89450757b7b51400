/* Nothing says whether a frame-pointer call graph is whole, but one that is short and has no thread's start hardly is.
 */
#pragma once

#include "model/query/result.h"

enum { SHORT_CHAIN = 2 };

uint32_t first_user_depth(const Profile *profile, const Stack *stack);
uint32_t chain_limit(const Event *event);
/* The depth of the last frame of a chain that seems to stop early, else NONE. */
uint32_t chain_early_stop(const Profile *profile, uint32_t limit, const Stack *stack);

/* The weight of the passing samples whose chains stop early. 0 unless they are too many for a sound program, or if
 * cancelled. */
uint64_t chains_stopping_early(const Result *result);
