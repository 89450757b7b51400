/* Finds the binaries of another tool's profile, and their names, inline frames and lines, as for a recording. */
#pragma once

#include "readers/reader.h"

/* ReadJob.resolve. */
void resolve_unnamed_code(const ReadJob *job, UnnamedCode *code);
