/* What compilers add to the symbols of the parts and copies of a function, as in f.isra.0.cold. */
#pragma once

#include <stddef.h>

typedef enum {
    SUFFIX_BLOCK = 1,   /* a basic block in a section of its own */
    SUFFIX_CLONE = 2,   /* a part or a copy that is the same function in the source */
    SUFFIX_VARIANT = 4, /* code that is told apart from it: an OpenMP region, or a version for another CPU */
    SUFFIX_ANY = 7,
} SuffixKinds;

/* The length of the name before its first suffix of those kinds, or all of it. It need not end in a zero byte. */
size_t length_before_suffix(const char *name, size_t length, SuffixKinds kinds);
