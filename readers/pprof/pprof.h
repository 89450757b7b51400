/* pprof's profiles, as Go and many continuous profilers write them. docs/reference/inputs.md describes them. */
#pragma once

#include "readers/reader.h"

extern const Reader pprof_reader;
