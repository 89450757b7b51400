/* The name that all instances of a C++ template, or of a Rust or Go generic, share. */
#pragma once

#include "base/buffer.h"

/* "void std::vector<int>::push_back(int const&)" becomes "std::vector<..>::push_back(..)". Parameters depend on the
 * instance, so overloads share a name too, unless their qualifiers differ. A name that is no instance is unchanged. */
void generic_name(const char *name, Buffer *text);
