/* speedscope's own format, with sampled and evented profiles. docs/reference/inputs.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader speedscope_reader;
