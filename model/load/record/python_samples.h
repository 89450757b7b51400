/* The stacks that `record` has read from CPython's memory. Their file has these lines, with numbers in hex:
 *
 *   n CALLER ADDRESS IS_ENTRY              a node, numbered from 1; 0 is no caller. The address is in PYTHON_DSO
 *   r                                      the numbers start anew, and all threads are written again
 *   i START END                            where the interpreter's function lies, for the samples that follow
 *   s TID TIME NODE FRAME START SIZE AT    a thread was there. The rest is of its leaf: the address of its frame, those
 *                                          of its bytecode, and the offset of its instruction */
#pragma once

#include "base/map.h"
#include "base/range.h"
#include "base/vec.h"

typedef struct {
    uint64_t address;
    uint32_t caller, depth;
    uint32_t entries; /* among it and its callers */
    bool is_entry;    /* C has called it */
} PythonNode;

typedef struct {
    uint64_t time, frame, instruction;
    Range bytecode, interpreter;
    uint32_t node;
} PythonSample;

/* In time order. */
typedef VEC(PythonSample) PythonThread;

typedef struct {
    uint64_t tid;
    PythonThread samples;
} SampledThread;

/* The nodes from one `r` line on. No later sample refers to an earlier one. */
typedef struct {
    uint64_t time;
    uint32_t earlier_nodes;
} PythonEpoch;

/* A zeroed one is empty. */
typedef struct {
    VEC(PythonNode) nodes;
    VEC(SampledThread) threads;
    VEC(PythonEpoch) epochs; /* but the first */
    Map by_tid;
    Range interpreter;
    uint64_t bytes_read, latest;
} PythonSamples;

/* Adds what the file has gained since the last call. `folder` may be NULL. */
void python_samples_read(PythonSamples *samples, const char *folder);

/* Gives back the file's room for what has been read, which then cannot be read again. */
void python_samples_discard_read(const PythonSamples *samples, const char *folder);

/* Of those that are older than that, it keeps only each thread's last, and that only while its epoch is recent. */
void python_samples_forget(PythonSamples *samples, uint64_t age);

/* NULL if it has no samples. */
const PythonThread *python_thread_of(const PythonSamples *samples, int32_t tid);

void python_samples_free(PythonSamples *samples);
