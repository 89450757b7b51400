/* What JFR has seen of each Java thread, by the clock of the recording and with its stacks. Private to
 * model/load/perf/.
 */
#pragma once

#include "model/load/load.h"
#include "model/load/record/runtime_folder.h"
#include "model/profile/builder.h"

/* A sample ends where it starts. */
typedef struct {
    uint64_t start, end;
    uint32_t stack;
} JavaEvent;
typedef VEC(JavaEvent) JavaEvents;

/* Each list is in time order. */
typedef struct {
    Thread identity; /* as JFR has it */
    JavaEvents in_java, in_native_method, waits;
    JavaEvents dumps; /* where it was when JFR began or ended a chunk */
} JavaThread;

typedef struct {
    Range recorded; /* when JFR ran */
    uint64_t first_dump;
    JavaThread virtual_threads;
} JavaProcess;

typedef struct {
    VEC(JavaProcess) processes;
    VEC(JavaThread) threads;
    Map by_pid, by_tid; /* the latter by pid too */
    Map container_tids;
    Interner names;
} JavaThreads;

/* Adds the code of JFR's stacks to the draft. */
JavaThreads java_threads_load(Profile *draft, const RuntimeFolder *folder, const LoadOptions *options);

/* NULL if JFR has nothing of it. */
const JavaProcess *java_process_of(const JavaThreads *all, const Thread *thread);
const JavaThread *java_thread_of(const JavaThreads *all, const Thread *thread);
void java_threads_free(JavaThreads *all);
