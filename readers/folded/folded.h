/* Folded text: a stack and its value on each line. docs/reference/inputs.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader folded_reader;
