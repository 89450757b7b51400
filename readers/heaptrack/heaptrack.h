/* heaptrack's record of every allocation and release. docs/reference/memory.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader heaptrack_reader;
