/* The record in which `cgbrowse record` notes a child that may have been born after perf attached and before it began
 * to record. perf samples such a child, but has neither its fork nor its mappings. Like a blocked thread's record, it
 * is the body of a FINISHED_ROUND. */
#pragma once

#include "base/buffer.h"
#include "perfdata/stream.h"

typedef struct {
    int32_t pid, parent_pid;
} EarlyFork;

/* Appends the record, in this machine's byte order. */
void early_fork_encode(EarlyFork early, Buffer *records);

/* False for any other record. */
bool early_fork_decode(const Record *record, EarlyFork *early);
