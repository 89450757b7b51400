/* The processes that are being recorded, and their runtimes, followed through /proc as they come. */
#pragma once

#include "base/map.h"
#include "ui/record/runtimes/runtime.h"

typedef struct {
    int32_t pid;
    bool is_ours; /* the command has started it */
    bool has_ended, is_followed;
    RuntimeKind runtime;
    char *words;           /* its command line, when its runtime was found; or NULL */
    uint64_t program;      /* the inode of what it runs */
    double execed, looked; /* when that was first seen, and when its runtime was last looked for */
} RecordedProcess;

typedef struct {
    VEC(RecordedProcess) all;
    Map by_pid; /* of all that run, into `all` or to a mark for a stranger */
    uint64_t last_pid;
} Members;

/* They are our own descendants, and the processes of -p with theirs. */
void members_start(Members *members, const char *pids);

/* Finds new processes, ended ones and runtimes. Calls back for each member that it has looked at. */
void members_update(Members *members, void (*on_look)(void *context, RecordedProcess *member), void *context);

/* Whether one has just run a program, and may yet load a runtime. */
bool members_are_starting(const Members *members);

/* Looks at that process now. One that has ended is still found. NULL if it is no member. */
const RecordedProcess *members_find(Members *members, int32_t pid);

/* Adds those of a recording of the command that ended too soon to be seen. */
void members_add_recorded(Members *members, const char *recording);
void members_free(Members *members);
