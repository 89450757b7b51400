/* What bpftrace prints for a map of stacks. docs/inputs.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader bpftrace_reader;
