/* Read as C++, Rust's legacy names keep their escapes and their hash: a::Vec$LT$T$GT$::push::h0123456789abcdef.
 * heaptrack and old perfs print them so. */
#pragma once

#include "base/arena.h"

/* Such a name mangled again, in `memory`, so that it can be demangled as Rust. Any other comes back as it is. */
const char *remangled_if_rust(const char *name, Arena *memory);
