/* Pairs the functions that only some inputs have with those that are nearly the same in the others. */
#pragma once

#include "model/load/sum/merge_code.h"

/* Points their frames at one of them. The DSOs must have their families. */
void match_leftovers(const CodeMerge *merge);
