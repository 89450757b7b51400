/* `cgbrowse diff --json`. */
#pragma once

#include "model/query/diff/regressions.h"
#include "ui/options.h"
#include "ui/output.h"

/* The regressions are read only if the options have a gate. */
void diff_json_print(const Result *result, const Options *options, const Regressions *regressions, Output *output);
