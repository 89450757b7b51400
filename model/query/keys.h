/* What the rows of a result stand for, and what they are called. */
#pragma once

#include "model/names/pattern.h"
#include "model/query/result.h"

/* A frame's function, by its full name or its label. */
const char *frame_name(const Result *result, uint32_t frame, bool is_full);
/* The same for a row, which may be a marker, a file or a DSO. */
const char *key_name(const Result *result, Key key, bool is_full);
/* An order that depends on names alone. */
int keys_compare(const Result *result, Key a, Key b);
/* Of the wanted keys, or of all for NULL, the heaviest in a table of their costs. NONE if there is none. */
Key heaviest_key(const Result *result, const bool *is_wanted, const Cost *costs);
/* For each key, whether it has a frame of a function that an option's pattern means. In new memory; NULL with the
 * error. */
bool *keys_of_functions(const Result *result, const char *option, const char *pattern, Error *error);
/* For each key, whether the pattern is in its name. With inlines off, the names inlined into it count too. */
bool *keys_matching(const Result *result, Pattern *pattern);

/* A hash that is the same in another profile of the same program. */
uint64_t key_identity(const Result *result, Key key);
