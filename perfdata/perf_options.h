/* The options in a recording's command line. They end where the workload's words begin. */
#pragma once

#include "base/buffer.h"

/* Adds a word to a command line, so that it stays one word. */
void perf_command_add_word(Buffer *command, const char *word, size_t length);

/* Whether `perf record` was given the option, in any spelling that it accepts. The command may be NULL, and the letter
 * 0 if the option has none. */
bool perf_was_given(const char *command, char letter, const char *name);

static inline bool perf_writes_slices(const char *command)
{
    return perf_was_given(command, 0, "switch-output") || perf_was_given(command, 0, "switch-output-event");
}
