/* V8's .cpuprofile and .heapprofile, as Node and Chrome write them. docs/reference/inputs.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader cpuprofile_reader;
