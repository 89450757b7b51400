/* A PCRE2 pattern that is searched for in names, with a limit on the work that one name can take. */
#pragma once

#include "base/error.h"

typedef struct Pattern Pattern;

typedef struct {
    Error message;
    size_t offset; /* in bytes */
} PatternError;

Pattern *pattern_compile(const char *text, bool ignore_case, PatternError *error);
void pattern_free(Pattern *pattern);
bool pattern_matches(Pattern *pattern, const char *name);

/* Whether some name took more work than the limit. From then on nothing matches. */
bool pattern_gave_up(const Pattern *pattern);
