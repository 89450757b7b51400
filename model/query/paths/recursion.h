/* Takes repeats out of paths: a key that follows itself, or with --fold-recursion any loop. The innermost of the frames
 * that are joined is the one that stays. */
#pragma once

#include "model/query/result.h"

/* The same paths over a tree of their own, whose locations are single frames. Of no use after a cancel. */
PathTable fold_paths(const Result *result);
