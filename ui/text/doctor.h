/* The recording and the health of its stacks, for `cgbrowse doctor` and the browser's `i`. */
#pragma once

#include "model/query/result.h"

/* Appends lines that are safe to print. */
void doctor_describe(const Result *result, Buffer *text);
/* The same without the facts of the recording. */
void doctor_describe_health(const Result *result, Buffer *text);
