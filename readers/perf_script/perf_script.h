/* What `perf script` and `cgbrowse script` print. docs/reference/inputs.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader perf_script_reader;
