/* With --subprocesses, py-spy writes frames such as process 42:"python3 -c CODE". The command line in the quotes is as
 * it was given, with its semicolons, quotes and line ends. */
#pragma once

#include "base/buffer.h"

typedef struct {
    Buffer text;
    bool is_open; /* a command line goes on in the next line */
} CommandJoiner;

bool starts_command_frame(const char *frame);

/* Gives a line of plain folded text, in which command lines have \x3b and \x0a; or NULL if it needs the next line. */
char *join_command_frames(CommandJoiner *joiner, char *line);
