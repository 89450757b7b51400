/* What `record --spans` adds to a recording: the probes that it sets, and the events that perf is given. */
#pragma once

#include "base/search_options.h"
#include "ui/record/host.h"
#include "ui/record/probes/uprobes.h"
#include "ui/record/record_options.h"

/* A zeroed one has nothing. */
typedef struct {
    UprobeGroup probes;
    char *events;  /* for perf's -e, or NULL */
    char *summary; /* for the user, or NULL if no probe was set */
} SpanSetup;

/* Whether a value of --spans asks for probes, and is no choice among what is recorded anyway. */
bool spans_need_probes(const char *spans, const StringVec *events);

/* On s390x a page fault in the kernel drops the pending trap that ends a probe's single step. The program then runs on
 * past the copy of the probed instruction, and crashes. Copying a user stack usually ends in such a fault, so no sample
 * may copy one while a thread is on its way out of the kernel: none in an interrupt, and none at a preemption. */
bool host_loses_probe_steps(const Host *host);

/* Call it before any thread is started. It is to be ended either way. */
bool span_setup_begin(SpanSetup *setup, const RecordOptions *options, const Host *host, const SearchOptions *search,
                      Error *error);
void span_setup_end(SpanSetup *setup);

/* Says how to open the spans, where the recording does not tell by itself what they are. `path` may be NULL. */
void span_setup_report(const RecordOptions *options, const char *path);
