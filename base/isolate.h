/* Runs library code that input can crash, exhaust or keep busy for ever, in a child process. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Runs in the child, so only what it appends to `answer` comes back. */
typedef void IsolatedTask(void *context, size_t index, Buffer *answer);
typedef void AnswerVisitor(void *context, size_t index, Cursor answer);

/* Runs tasks 0 to count-1. One that dies, or takes more than `milliseconds` of CPU time, gives no answer, and after
 * a few of those the rest are not tried. Returns how many gave none. No worker may be running. */
size_t isolate(size_t count, unsigned milliseconds, IsolatedTask *task, AnswerVisitor *visit, void *context);
