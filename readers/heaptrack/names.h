/* The names of heaptrack's frames. */
#pragma once

#include "readers/heaptrack/log.h"

/* heaptrack leaves Rust's names mangled, or half so. */
void heap_names_demangle(HeapLog *log, Profile *draft);

/* How many of an address's innermost frames are the standard library's of C++ or Rust. Their allocators and containers
 * lie between a program's code and malloc, and would be the top rows of every profile. */
uint32_t count_standard_frames(const HeapLog *log, const HeapAddress *address);
