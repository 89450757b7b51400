/* The record in which `cgbrowse record` lists the threads that live once perf records. perf names threads before that,
 * so one of them may have ended without a trace. Like a blocked thread's record, it is the body of a FINISHED_ROUND. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "perfdata/stream.h"

/* Appends as many records as it takes, in this machine's byte order. */
void living_threads_encode(const IndexVec *tids, Buffer *records);

/* Adds its ids to *tids, unless that is NULL. False for any other record. */
bool living_threads_decode(const Record *record, Map *tids);
