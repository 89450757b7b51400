/* Parses the text that heaptrack_interpret writes, and plays its calls of malloc and free in one pass. */
#pragma once

#include "readers/reader.h"

/* Strings, addresses and traces are numbered from 1, and row 0 of their tables stands for none. */
typedef struct {
    uint32_t function, file, line;
} HeapFrame;

typedef struct {
    uint64_t address; /* at run time */
    uint32_t module;
    uint32_t first_frame, frame_count; /* innermost first */
} HeapAddress;

typedef struct {
    uint32_t address;
    uint32_t caller; /* an earlier trace */
} HeapTrace;

/* All allocations of one size by one stack. The file does not tell them apart. */
typedef struct {
    uint64_t size;
    uint64_t live, live_at_peak;
    uint64_t peak; /* the log's, when `live` last changed */
    uint32_t trace;
    uint32_t newest_calls; /* a row of `calls`, or NONE */
} HeapSite;

/* The allocations of a site in one slice of time. */
typedef struct {
    uint64_t count;
    uint32_t site, time;
} HeapCalls;

/* Times are milliseconds from the start. */
typedef struct {
    StringVec strings;
    VEC(HeapFrame) frames;
    VEC(HeapAddress) addresses;
    VEC(HeapTrace) traces;
    VEC(HeapSite) sites;
    VEC(HeapCalls) calls;   /* in time order */
    StringVec suppressions; /* that the program gave */
    const char *command;
    uint64_t held, peak, allocated;
    uint32_t time, peak_time;
    uint32_t slice; /* 1, unless that would be too many rows of calls; 0 if their times are not wanted */
    bool is_whole;
    uint64_t damaged_line; /* where reading stopped, or 0 */
    const char *damage;    /* why, or NULL if it is only no line of the format */
    Arena memory;
} HeapLog;

/* Whether the first bytes of a file are heaptrack's, interpreted or raw. */
bool heap_log_starts(FileStart start);
/* The log must be freed whatever the result. */
bool heap_log_read(HeapLog *log, const ReadJob *job, Error *error);
void heap_log_free(HeapLog *log);
