/* Why something failed, and what deserves a warning, in words for the user. */
#pragma once

#include "base/memory.h"

typedef struct {
    char text[1024];
} Error;

/* Sets the message and returns false, for `return fail(error, ...)`. The arguments may quote error->text. */
void error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);
#define fail(...) (error_set(__VA_ARGS__), false)

/* Messages in the order of their first occurrence. A zeroed list is empty. */
typedef struct {
    char **items;
    size_t count, capacity;
} Warnings;

void warnings_add(Warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
void warnings_free(Warnings *warnings);
