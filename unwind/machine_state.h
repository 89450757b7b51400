/* The tables behind a Machine. Private to unwind/. */
#pragma once

#include "unwind/history.h"
#include "unwind/mappings.h"

/* What is kept of a process while its changes are told. */
typedef struct {
    MappedDso *program, *generated_code;
    uint64_t vdso_address;
    bool runs_jvm;
} ProcessFacts;

/* The mapping of a snapshot that was told last. */
typedef struct {
    int32_t pid;
    Mapping mapping;
    uint64_t end;
} Neighbour;

typedef struct MachineState {
    Interner dso_keys;
    Mappings mapped;
    History comms, processes, kernel_spaces;
    Map facts_by_pid;
    VEC(ProcessFacts) process_facts;
    Neighbour neighbour;
    Space guest_user_space, guest_kernel_space;
    Range kernel_range;
} MachineState;
