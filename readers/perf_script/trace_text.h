/* The fields in what a tracepoint prints. Private to readers/perf_script/. */
#pragma once

#include "readers/sample_fields.h"

/* Takes "name=value name=value" and "name: value, name: value". Any other text is the field `trace`. Cuts it up. */
void add_trace_fields(SampleFields *fields, char *text);
