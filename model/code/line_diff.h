/* Which lines of one version of a text are in another. */
#pragma once

#include "model/code/source_text.h"

/* For each line of `from`, by its number, the number of the same line in `to`, or 0. Indentation does not count. The
 * array is in new memory, and its item 0 is 0. */
uint32_t *line_diff(const SourceText *from, const SourceText *to);
