/* The files that the recorded command is seen to use, which `record` must not move from under it. */
#pragma once

#include "ui/record/record_options.h"

/* Counts them as read: its program, the files that its arguments name, and its standard input and outputs. */
void command_files_count_as_read(const RecordOptions *options);
