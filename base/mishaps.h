/* Warnings about the whole process, from code that has no list of warnings at hand. Any thread may call these. */
#pragma once

#include "base/error.h"

void mishap_note(const char *format, ...) PRINTF_LIKE(1);

/* Moves those noted so far to the list. */
void mishaps_collect(Warnings *warnings);
