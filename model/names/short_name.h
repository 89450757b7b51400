/* Cuts the names of functions down to what a reader needs. docs/reference/names.md has the rules. */
#pragma once

#include "base/buffer.h"

enum { KEEP_PARAMETERS = 1, KEEP_TEMPLATES = 2, KEEP_SCOPES = 4 };

/* With no flags, "void std::vector<int>::push_back(int const&)" becomes "vector::push_back". */
void short_name(const char *name, unsigned flags, Buffer *text);
