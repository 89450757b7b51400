/* The recorded machine over time: its tasks' names, their address spaces, and the binaries mapped in them.
 * It is told of every change in time order, and can then be asked about any moment from any thread. */
#pragma once

#include "base/intern.h"
#include "base/padding.h"
#include "symbols/dso_file_set.h"
#include "unwind/arch.h"
#include "unwind/history.h"
#include "unwind/probe_returns.h"
#include "unwind/raw_locations.h"
#include "unwind/spaces.h"

typedef struct {
    const Arch *arch;  /* NULL if we cannot unwind it */
    DsoFileSet *files; /* freed with the machine, unless it is taken and set to NULL */
    Moment now;        /* set before each change */

    VEC(MappedDso *) dsos; /* the first three are named below */
    Interner names;        /* of tasks */
    RawLocations locations;
    ProbeReturns probe_returns; /* of the samples that are unwound next */
    struct MachineState *state;
} Machine;

enum { UNKNOWN_DSO, KERNEL_DSO, UNKNOWN_KERNEL_DSO };

/* A new mapping. Without a path it holds no code, and only hides what was there. */
typedef struct {
    const char *path;
    BuildId build_id;
    uint64_t start, size, file_offset;
    DsoOrigin origin;
    MappedDso **memo; /* if set, a place that all events of this same file share, and that starts as NULL */
    bool is_data;     /* it holds no code even though it has a path */
    bool is_snapshot; /* of a process that was running: its mappings come in the order of their addresses */
} MapEvent;

#define ANONYMOUS_PATH "//anon"

Machine *machine_new(const Arch *arch, Target target);
void machine_free(Machine *machine);

/* Forgets all moments but the present, which becomes moment 0, and all raw locations; no unwinder may be left. It also
 * forgets the tasks in `gone`, and frees the DSOs that are then neither mapped nor held. */
enum { GONE_THREAD, GONE_PROCESS }; /* the subkeys */
void machine_forget_past(Machine *machine, const Map *gone);

/* The nodes of all address spaces, which is what grows until then. */
size_t machine_space_nodes(const Machine *machine);

void machine_map(Machine *machine, int32_t pid, const MapEvent *map);
void machine_map_kernel(Machine *machine, const MapEvent *map);
void machine_add_kernel_symbol(Machine *machine, const MapEvent *map);
void machine_fork_process(Machine *machine, int32_t parent, int32_t child);
void machine_exec(Machine *machine, int32_t pid);
void machine_name_task(Machine *machine, int32_t tid, const char *comm);

/* The DSO of a process's generated code. Each jitdump after its first has another variant. */
MappedDso *machine_generated_code(Machine *machine, int32_t pid, uint32_t variant);

/* The DSO of the Python functions of all processes, which no space maps. */
MappedDso *machine_python_code(Machine *machine);

/* Gives a DSO of user code new files, of which nothing has been read yet. No unwinder may be at work. */
void machine_renew_dso(Machine *machine, MappedDso *dso);

/* The first `placed` placements of the DSO's jitdump have now happened. */
void machine_place_code(Machine *machine, MappedDso *dso, uint32_t placed);

/* An index into `names`, or NONE. */
uint32_t machine_comm(const Machine *machine, int32_t tid, Moment moment);
Space machine_space(const Machine *machine, int32_t pid, Moment moment);
Space machine_kernel_space(const Machine *machine, Moment moment);

/* For samples of a KVM guest: a space in which every address is the guest's kernel, or its user code. */
Space machine_guest_space(const Machine *machine, bool is_kernel);

MappedRange machine_range(const Machine *machine, Space space, bool is_kernel, uint64_t address);

/* The DSO at a runtime address, and the address within it. */
MappedDso *machine_locate(const Machine *machine, Space space, bool is_kernel, uint64_t address, uint64_t *within);

/* Steps through the files that a space maps, without opening them: `address` starts as 0. NULL after the last.
 * `start_of_file` is the runtime address that its file offsets count from. */
MappedDso *machine_next_file(const Machine *machine, Space space, uint64_t *address, uint64_t *start_of_file);
