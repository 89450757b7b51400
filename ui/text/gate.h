/* What `diff --fail-above` says. */
#pragma once

#include "model/query/diff/regressions.h"

/* Its verdict, with the functions and call paths. Each line starts with `lead`, and is safe to print. */
void add_gate_report(const Result *result, const Regressions *regressions, double limit, const char *lead,
                     Buffer *text);

/* One line on why it failed. */
void add_gate_failure(const Result *result, const Regressions *regressions, double limit, Buffer *text);
