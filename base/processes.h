/* What /proc tells of the processes that run on this machine now. */
#pragma once

#include "base/buffer.h"
#include "base/file_key.h"

#include <limits.h>

enum { PROCESS_SELF = -1 };

typedef struct {
    uint64_t start, end;
    FileKey key;
    bool is_code;
    char path[PATH_MAX]; /* empty for anonymous memory */
} LiveMapping;

/* False if there is none at the address, or we may not look. */
bool process_find_mapping(int32_t pid, uint64_t address, LiveMapping *mapping);

/* In the order of their addresses. */
typedef void MappingVisitor(void *context, const LiveMapping *mapping);
void process_visit_mappings(int32_t pid, MappingVisitor *visit, void *context);

/* Appends /proc/PID/NAME. A thread's id gives that thread's. */
bool process_read_entry(int32_t pid, const char *name, Buffer *text);

void process_list_threads(int32_t pid, IndexVec *tids);

/* Each is 0 if unknown. Above the start of the first thread's stack lie the arguments and the environment. */
WallTime process_start_time(int32_t pid);
uint64_t process_stack_start(int32_t pid);

bool process_has_ended(int32_t pid);
bool thread_has_ended(int32_t tid);
bool process_has_execed(int32_t pid);
bool process_is_asleep(int32_t pid);

/* 0 if it is gone. */
int32_t process_parent(int32_t pid);

/* Its effective user; -1 if it is gone. */
uid_t process_owner(int32_t pid);

/* Reads nothing but the list, and so appends zombies too. */
void process_list_all(IndexVec *pids);

/* Appends those that still run. */
void process_list_children(int32_t parent, IndexVec *pids);

/* Appends all that run below those in the list, each once. */
void process_add_descendants(IndexVec *pids);

/* Never for root. */
bool process_is_anothers(int32_t pid);

/* The pid by which a process knows itself, in its own namespace. */
int32_t process_own_pid(int32_t pid);

/* When a clock that started with this boot read 0. */
WallTime clock_origin(clockid_t clock);
