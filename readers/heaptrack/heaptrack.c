#include "readers/heaptrack/heaptrack.h"

#include "base/file.h"
#include "model/names/short_name.h"
#include "readers/heaptrack/names.h"
#include "readers/heaptrack/suppressions.h"
#include "readers/named_tables.h"
#include "readers/sample_fields.h"

#include <inttypes.h>

enum { PEAK, LEAKED, ALLOCATED, ALLOCATIONS, SUPPRESSED, HEAP_EVENTS };
static const char *const event_names[HEAP_EVENTS] = {"peak", "leaked", "allocated", "allocations", "suppressed"};

/* Where a trace starts for the user: at the first frame that is not the standard library's, if it has one. */
typedef struct {
    uint32_t location; /* NONE if the address has no such frame */
    const char *via;   /* the outermost frame that was left out, or NULL */
    bool is_known;
} Leaf;

typedef struct {
    uint32_t stack;
    const char *via; /* NULL until the trace is used */
} TraceStack;

typedef struct {
    const HeapLog *log;
    NamedTables tables;
    SampleFields fields;
    uint32_t thread;
    uint32_t *locations; /* for each address, or NONE until it is used */
    Leaf *leaves;        /* for each address */
    TraceStack *stacks;  /* for each trace */
    IndexVec chain;
} HeapProfile;

/* The file does not say where modules were loaded, so an address would be another name in every run. */
static uint32_t location_without(HeapProfile *building, const HeapAddress *address, uint32_t skipped)
{
    const HeapLog *log = building->log;
    const char *const *strings = log->strings.items;
    const char *module = strings[address->module];
    AUTO_FREE char *unnamed = xprintf("[%s]", module ? path_base(module) : "unknown");
    NamedFrame chain[LIMIT_INLINE_DEPTH];
    uint32_t count = MIN(address->frame_count - skipped, LIMIT_INLINE_DEPTH);
    chain[0] = (NamedFrame){.function = unnamed};
    for (uint32_t i = 0; i < count; i++) {
        const HeapFrame *frame = &log->frames.items[address->first_frame + address->frame_count - count + i];
        const char *function = strings[frame->function];
        chain[i] =
            (NamedFrame){function && *function ? function : unnamed, .file = strings[frame->file], .line = frame->line};
    }
    uint32_t dso = named_dso(&building->tables, module ? module : unnamed, module ? DSO_FILE : DSO_UNKNOWN);
    return named_location(&building->tables, dso, address->address, chain, MAX(count, 1));
}

static uint32_t location_of(HeapProfile *building, uint32_t address)
{
    if (building->locations[address] == NONE)
        building->locations[address] = location_without(building, &building->log->addresses.items[address], 0);
    return building->locations[address];
}

static const Leaf *leaf_of(HeapProfile *building, uint32_t index)
{
    const HeapLog *log = building->log;
    const HeapAddress *address = &log->addresses.items[index];
    Leaf *leaf = &building->leaves[index];
    if (leaf->is_known)
        return leaf;
    uint32_t skipped = count_standard_frames(log, address);
    leaf->is_known = true;
    leaf->location = skipped && skipped == address->frame_count ? NONE : location_without(building, address, skipped);
    if (skipped) {
        AUTO_BUFFER name = {0};
        short_name(log->strings.items[log->frames.items[address->first_frame + skipped - 1].function], 0, &name);
        leaf->via = intern_name(&building->tables.draft->strings, buffer_string(&name));
    }
    return leaf;
}

static TraceStack add_stack(HeapProfile *building, uint32_t trace)
{
    const HeapTrace *traces = building->log->traces.items;
    const char *via = "malloc";
    IndexVec *chain = &building->chain;
    chain->count = 0;
    for (size_t depth = 0; trace && depth < LIMIT_STACK_DEPTH; depth++, trace = traces[trace].caller) {
        const Leaf *leaf = chain->count ? NULL : leaf_of(building, traces[trace].address);
        via = leaf && leaf->via ? leaf->via : via;
        if (leaf && leaf->location != NONE)
            vec_push(chain, leaf->location);
        else if (!leaf || !traces[trace].caller)
            vec_push(chain, location_of(building, traces[trace].address));
    }
    return (TraceStack){
        named_stack(&building->tables, chain->items, chain->count, trace ? END_MAX_STACK : END_RECORDED), via};
}

static void add_sample(HeapProfile *building, uint16_t event, const HeapSite *site, uint64_t count, uint32_t time)
{
    uint64_t weight = event == ALLOCATIONS ? count : count * site->size;
    if (!weight)
        return;
    TraceStack *own = &building->stacks[site->trace];
    if (!own->via)
        *own = add_stack(building, site->trace);
    sample_fields_add_number(&building->fields, "size", (int64_t)site->size);
    sample_fields_add_text(&building->fields, "via", own->via);
    /* A time of 0 would be none. */
    builder_add_sample(building->tables.draft,
                       (Sample){(uint64_t)time * MILLISECOND + 1, weight, own->stack, building->thread,
                                .raw_data = sample_fields_finish(&building->fields, event), .cpu = NO_CPU,
                                .event = event});
}

static void add_samples(HeapProfile *building, const bool *is_suppressed)
{
    const HeapLog *log = building->log;
    vec_foreach (calls, &log->calls) {
        add_sample(building, ALLOCATED, &log->sites.items[calls->site], calls->count, calls->time);
        add_sample(building, ALLOCATIONS, &log->sites.items[calls->site], calls->count, calls->time);
    }
    vec_foreach (site, &log->sites)
        add_sample(building, PEAK, site, site->live_at_peak, log->peak_time);
    vec_foreach (site, &log->sites)
        add_sample(building, is_suppressed[site->trace] ? SUPPRESSED : LEAKED, site, site->live, log->time);
}

static void warn_of_flaws(const HeapLog *log, const ReadJob *job)
{
    static const char consequence[] = "so the peak may have come later, and `leaked` is what was held by then";
    Warnings *warnings = &job->draft->warnings;
    if (log->damaged_line)
        warnings_add(warnings, "reading stopped at line %" PRIu64 " (%s), %s", log->damaged_line,
                     log->damage ? log->damage : "it is damaged", consequence);
    else if (!log->is_whole && !progress_cancelled(job->progress))
        warnings_add(warnings, "the file is cut off or still being written, %s", consequence);
    if (log->slice > 1)
        warnings_add(warnings, "the run is long, so the times of its allocations are rounded to %" PRIu32 " ms",
                     log->slice);
}

static void build(const HeapLog *log, const bool *is_suppressed, const ReadJob *job)
{
    AUTO_FREE uint32_t *locations = indices_new(log->addresses.count);
    AUTO_FREE Leaf *leaves = xcalloc(log->addresses.count, sizeof *leaves);
    AUTO_FREE TraceStack *stacks = xcalloc(log->traces.count, sizeof *stacks);
    const Run run = {.command = log->command, .lacks = RUN_THREADS | RUN_CPUS | RUN_SINGLE_SAMPLES | RUN_COUNTS};
    HeapProfile building = {log,
                            named_start(job->draft, run),
                            {.draft = job->draft},
                            .locations = locations,
                            .leaves = leaves,
                            .stacks = stacks};
    building.thread = named_thread(&building.tables, 0, 0, NULL);
    for (size_t i = 0; i < HEAP_EVENTS; i++)
        builder_add_event(job->draft, (Event){event_names[i], 1, .call_graph = CALL_GRAPH_FP,
                                              .unit = i == ALLOCATIONS ? UNIT_COUNT : UNIT_BYTES});
    add_samples(&building, is_suppressed);
    named_free(&building.tables);
    sample_fields_free(&building.fields);
    vec_free(&building.chain);
}

static bool read_heaptrack(ReadJob *job, Error *error)
{
    HeapLog log;
    bool good = heap_log_read(&log, job, error);
    if (good && !log.calls.count && log.damaged_line)
        good = fail(error, "line %" PRIu64 ": %s", log.damaged_line, log.damage ? log.damage : "it is damaged");
    if (good) {
        AUTO_FREE bool *is_suppressed = suppressed_traces(&log);
        heap_names_demangle(&log, job->draft);
        warn_of_flaws(&log, job);
        build(&log, is_suppressed, job);
    }
    heap_log_free(&log);
    return good;
}

const Reader heaptrack_reader = {"heaptrack", NULL, heap_log_starts, read_heaptrack};
