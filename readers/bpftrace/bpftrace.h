/* What bpftrace prints for a map of stacks. docs/reference/inputs.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader bpftrace_reader;
