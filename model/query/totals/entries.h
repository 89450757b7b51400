/* The last stage of a result: what its paths add up to for each key. */
#pragma once

#include "model/query/result.h"

/* Sets the entries, their Self and Total, which frames are on a path, and a diff's noise. */
void sum_entries(Result *result);
