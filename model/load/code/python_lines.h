/* CPython names a function's file but not its line, so that is looked up in the source. */
#pragma once

#include "base/search_options.h"
#include "model/profile/builder.h"

/* Gives each such frame, from that one on, the line of its `def`, if the file is at hand. */
void add_python_lines(Profile *draft, uint32_t first_frame, const SearchOptions *search);
