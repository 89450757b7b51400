/* Chooses the command line of `perf record`. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "ui/record/descendants.h"
#include "ui/record/host.h"
#include "ui/record/record_options.h"
#include "ui/record/runtimes/setup.h"

/* Each holds less than the one after it. */
typedef enum { WAITS_NONE, WAITS_TIMES, WAITS_STACKS, WAITS_WAKERS } WaitDetail;

/* Options that an old perf or kernel may lack. */
typedef enum {
    EXTRA_BUILD_ID_MMAP,
    EXTRA_CONTROL,
    EXTRA_NO_BPF_EVENT,
    EXTRA_SAMPLE_CPU,
    EXTRA_CLOCK,
    EXTRA_MAP_TIMEOUT,
    EXTRA_USER_CHAINS,
    EXTRAS
} PerfExtra;

typedef struct {
    const RecordOptions *options;
    Host host;
    bool keeps_file, is_watched; /* by the browser, as it arrives */
    bool counts_cycles, omits_kernel_chains;
    WaitDetail waits;
    uint64_t buffer; /* bytes for each CPU */
    bool lacks[EXTRAS];
    const char *span_events; /* for -e, or NULL */
    bool guards_probes;      /* see host_loses_probe_steps() */
    bool runs_node, waits_often;
    bool lacks_perf;         /* so the command runs by itself, and only JFR records */
    Descendants descendants; /* for the caller to find and to free */
    RuntimeSetup setup;      /* for the caller to choose and to free */
} RecordPlan;

typedef struct {
    VEC(char *) words; /* followed by NULL */
    bool ignores_config;
    const RuntimeSetup *setup; /* or NULL */
} PerfCommand;

/* The most that is worth asking for. */
RecordPlan plan_choose(const RecordOptions *options, const Host *host, bool keeps_file, bool is_watched);

/* Asks for less, if that may answer what perf has said. False if nothing is left to give up. */
bool plan_concede(RecordPlan *plan, const char *complaint);

/* For when perf has silently left the kernel out. False if the plan does not need it. */
bool plan_concede_kernel(RecordPlan *plan);

/* Says what was given up that the user will miss, and how to get it. */
void plan_list_concessions(const RecordPlan *plan, Warnings *notes);

/* Whether perf has to be woken to write out a buffer that is not half full. */
bool plan_needs_pings(const RecordPlan *plan);

/* perf reads its pings from `control`. A trial opens the same events, but runs nothing of the user's. */
PerfCommand plan_command(const RecordPlan *plan, const char *output, int control);
PerfCommand plan_trial_command(const RecordPlan *plan, int control);

/* Appends it as one would type it. */
void perf_command_spell(const PerfCommand *command, Buffer *text);
void perf_command_free(PerfCommand *command);
