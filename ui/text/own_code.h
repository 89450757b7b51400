/* What --my-code has taken as the user's own, and what not. */
#pragma once

#include "model/query/result.h"

/* Appends lines that are safe to print. */
void own_code_describe(const Result *result, Buffer *text);
