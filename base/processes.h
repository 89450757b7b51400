/* What /proc tells of the processes that run on this machine now. */
#pragma once

#include "base/file_key.h"
#include "base/vec.h"

#include <limits.h>

enum { PROCESS_SELF = -1 };

typedef struct {
    uint64_t start, end;
    FileKey key;
    char path[PATH_MAX]; /* empty for anonymous memory */
} LiveMapping;

/* False if there is none at the address, or we may not look. */
bool process_find_mapping(int32_t pid, uint64_t address, LiveMapping *mapping);

/* 0 if unknown. */
WallTime process_start_time(int32_t pid);

bool process_has_ended(int32_t pid);
bool process_has_execed(int32_t pid);
bool process_is_asleep(int32_t pid);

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
