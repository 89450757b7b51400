/* The note in which `cgbrowse record` keeps the stack of a thread that was already blocked. */
#pragma once

#include "base/buffer.h"
#include "perfdata/format.h"
#include "perfdata/notes.h"
#include "perfdata/sample.h"

enum { MOST_BLOCKED_DUMP = 60 << 10, MOST_BLOCKED_KERNEL_FRAMES = 256 };

typedef struct {
    uint64_t time; /* by CLOCK_MONOTONIC */
    uint64_t pc, sp;
    int32_t pid, tid;
    bool is_32_bit;
    WordVec kernel_frames; /* return addresses, innermost first */
    Buffer dump;           /* from the stack pointer up */
} BlockedThread;

/* Appends the record. */
void blocked_thread_encode(const BlockedThread *thread, Buffer *records);

/* Restates the record as a sample of the event that samples switches, with a period of 0. Its registers are the program
 * counter and the stack pointer. The sample refers to *attr, which is filled in. False if the record is damaged, or the
 * recording has no such event or another clock. */
bool blocked_thread_decode(const Events *events, const Record *record, EventAttr *attr, RawSample *sample);
