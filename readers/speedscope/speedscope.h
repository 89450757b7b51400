/* speedscope's own format, with sampled and evented profiles. docs/inputs.md describes it. */
#pragma once

#include "readers/reader.h"

extern const Reader speedscope_reader;
