/* `cgbrowse script`: every sample that passes, as text or as JSON. */
#pragma once

#include "model/query/result.h"
#include "ui/options.h"
#include "ui/output.h"

void script_print(const Result *result, const Options *options, Output *output);

/* What the text form calls a frame: its own name, else dso+0xstart, else [unknown]. */
const char *script_frame_name(const Profile *profile, uint32_t frame);
void add_thread_name(const Thread *thread, Buffer *text);
/* With its id, and in a diff its side. */
void add_thread_title(const Profile *profile, const Thread *thread, Buffer *text);
