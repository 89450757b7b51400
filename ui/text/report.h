/* `cgbrowse report`, and the text form of `cgbrowse diff`. */
#pragma once

#include "model/query/result.h"
#include "ui/options.h"
#include "ui/output.h"

void report_print(const Result *result, const Options *options, Output *output);
