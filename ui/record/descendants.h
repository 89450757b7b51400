/* The processes below those of -p. Servers fork their workers early, and perf follows only those that come later. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    IndexVec pids;
    enum { TAKES_ALL, TAKES_OWN, TAKES_NONE } takes;
    size_t left_out;
} Descendants;

/* Lists them anew. `roots` is the value of -p, or NULL. */
void descendants_find(Descendants *descendants, const char *roots);

/* perf does not start if one of its processes is gone. Returns whether any was. */
bool descendants_drop_ended(Descendants *descendants);

/* Takes fewer, if that may answer what perf has said. */
bool descendants_concede(Descendants *descendants, const char *complaint);
void descendants_note_left_out(const Descendants *descendants, Warnings *notes);

/* The value for perf's -p, in new memory. */
char *descendants_spell(const Descendants *descendants, const char *roots);
