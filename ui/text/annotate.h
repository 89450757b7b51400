/* `cgbrowse annotate`: the source view or the assembly view of some functions, as text. */
#pragma once

#include "model/code/binaries.h"
#include "model/query/result.h"
#include "ui/options.h"
#include "ui/output.h"

/* The options' --symbol picks the functions. The result must not be filtered by it, or calls would lose their cost.
 * Returns the exit status, with the error if no function could be shown. */
int annotate_print(const Result *result, const Binaries *binaries, const Options *options, Output *output,
                   Error *error);
