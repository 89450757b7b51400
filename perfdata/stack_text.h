/* Stacks as text: folded, one to a line, or in the maps that bpftrace prints. docs/inputs.md describes both. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "perfdata/stack_taker.h"

typedef enum {
    TEXT_NONE,  /* binary data */
    TEXT_OTHER, /* no stacks are in it */
    TEXT_FOLDED,
    TEXT_BPFTRACE,
} TextKind;

/* So much of its start tells a file's kind. */
enum { TEXT_KIND_BYTES = 1 << 20 };

TextKind stack_text_kind(int fd);

/* Stops early when cancelled. False at the first bad line, which the error names. */
bool stack_text_read(int fd, TextKind kind, Progress *progress, StackTaker *take, void *context, Error *error);
