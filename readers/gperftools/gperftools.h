/* The CPU and heap profiles of gperftools, and the heap profiles of jemalloc: pprof's formats from before protobuf. */
#pragma once

#include "readers/reader.h"

extern const Reader gperftools_reader;
