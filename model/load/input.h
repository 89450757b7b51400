/* Turns what the user named into a file that can be read at any offset. */
#pragma once

#include "base/error.h"
#include "base/input_file.h"
#include "base/opened_input.h"
#include "base/progress.h"

/* `path` may be "-", a pipe, a directory or a compressed file. Streams are copied to a nameless temporary file.
 * `opened` is NULL unless the path has been opened already. */
bool input_open(Input *input, const char *path, const OpenedInput *opened, Progress *progress, Warnings *warnings,
                Error *error);
void input_close(Input *input);
