/* The last of what perf and the command have written, kept off the screen. One process adds, and another reads. */
#pragma once

#include "base/buffer.h"

typedef struct Transcript Transcript;

/* Shared with the children that are forked later. */
Transcript *transcript_new(void);
void transcript_free(Transcript *transcript);

void transcript_add(Transcript *transcript, const char *bytes, size_t size);
void transcript_clear(Transcript *transcript);

/* False for NULL. */
bool transcript_has_text(const Transcript *transcript);

/* Appends it as plain lines that are safe to show. Returns whether its start has been dropped. */
bool transcript_read(const Transcript *transcript, Buffer *text);
