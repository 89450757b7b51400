/* `cgbrowse diff` in print, as text or JSON, with its gate. */
#pragma once

#include "model/query/result.h"
#include "ui/options.h"
#include "ui/output.h"

/* Returns the exit status. With EXIT_REGRESSION the output is whole, and the error says what grew. */
int diff_print(const Result *result, const Options *options, Output *output, Error *error);
