/* The value of perf's -e: events and {groups} of them, parted by commas. */
#pragma once

#include "base/memory.h"

bool event_list_has_tracepoint(const char *list);

/* The list with that rate as a term of each event that takes one and has none of its own. In new memory. */
char *event_list_with_frequency(const char *list, uint32_t frequency);
