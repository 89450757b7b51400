/* The processes below those of -p. Servers fork their workers early, and perf follows only those that come later.
 * perf gives up if a process or thread ends while it attaches. Where that keeps happening, it is given only the threads
 * that have lived for a while: those seldom end, and what they start is followed. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    IndexVec pids;
    enum { TAKES_ALL, TAKES_OWN, TAKES_NONE } takes;
    size_t left_out;
    int32_t own_pid;
    uint32_t failed_starts;
    IndexVec old_threads, young_threads; /* of all the processes; empty unless perf is to get the former */
} Descendants;

/* Lists them anew. `roots` is the value of -p, or NULL. */
void descendants_find(Descendants *descendants, const char *roots);

/* Those of `roots`, and then their descendants. */
IndexVec descendants_with_roots(const Descendants *descendants, const char *roots);

/* perf does not start if one of its processes is gone. Returns whether any was. */
bool descendants_drop_ended(Descendants *descendants);

/* Call it when perf has missed a thread. False if another start is of no use. */
bool descendants_prepare_retry(Descendants *descendants, const char *roots);

/* Takes fewer, if that may answer what perf has said. */
bool descendants_concede(Descendants *descendants, const char *complaint);
void descendants_note_left_out(const Descendants *descendants, Warnings *notes);

/* How many threads were too young to be given to perf, and still run. */
size_t descendants_count_missed(Descendants *descendants);

/* The value for perf's -t if there are old threads, or else for its -p, in new memory. */
char *descendants_spell(const Descendants *descendants, const char *roots);
void descendants_free(Descendants *descendants);
