#include "readers/cpuprofile/cpuprofile.h"

#include "base/sort.h"
#include "model/profile/events.h"
#include "readers/cpuprofile/document.h"
#include "readers/json.h"

static bool recognizes(FileStart start)
{
    bool has_nodes = json_start_has_key(start, "nodes") || json_start_has_key(start, "head");
    return !json_start_has_key(start, "traceEvents") &&
           ((has_nodes && json_start_has_key(start, "functionName")) || json_start_has_key(start, "timeDeltas"));
}

typedef struct {
    V8Document document;
    NamedTables tables;
    uint32_t first_line_node; /* from here on, the tree has a node for each sampled line */
} CpuProfile;

static void add_line_nodes(CpuProfile *cpu)
{
    V8Document *document = &cpu->document;
    cpu->first_line_node = vec_next_index(&document->tree.nodes);
    vec_foreach (line, &document->lines)
        vec_push(&document->tree.nodes, (CallNode){NONE, line->location, NONE});
    for (size_t node = 0; node < document->costs.count; node++) {
        const NodeCost *cost = &document->costs.items[node];
        for (uint32_t line = cost->first_line; line < cost->first_line + cost->line_count; line++)
            document->tree.nodes.items[cpu->first_line_node + line].parent = document->tree.nodes.items[node].parent;
    }
}

/* V8 says how many of a node's samples each line had, but not which. Stepping by a prime scatters them over time, and
 * gives each line its number. */
static uint32_t node_of_turn(const CpuProfile *cpu, uint32_t node, uint32_t turn)
{
    const uint64_t prime = 2654435761U;
    const NodeCost *cost = &cpu->document.costs.items[node];
    if (!cost->line_count)
        return node;
    const struct {
        const SampledLine *items;
        size_t count;
    } lines = {cpu->document.lines.items + cost->first_line, cost->line_count};
    const uint64_t tick = turn * prime % vec_last(&lines).end;
    return cpu->first_line_node + cost->first_line + (uint32_t)vec_count_up_to(&lines, end, tick);
}

static void add_event(const CpuProfile *cpu, const char *name, Unit unit, uint64_t period, RunParts has)
{
    const Run run = {.format = cpu->document.is_of_heap ? "V8's .heapprofile" : NULL,
                     .lacks = RUN_ALL & ~(has | RUN_LINES | RUN_EVENT_NAMES)};
    builder_describe_first_run(cpu->tables.draft, run);
    builder_add_event(cpu->tables.draft, (Event){name, period, .call_graph = CALL_GRAPH_FP, .unit = (uint8_t)unit});
}

static void add_sample(CpuProfile *cpu, uint32_t node, uint64_t time, uint64_t weight)
{
    call_tree_add_sample(&cpu->document.tree, node, (Sample){time, weight, .cpu = NO_CPU}, &cpu->tables);
}

typedef struct {
    uint64_t time, node;
} Tick;

/* A sample lasts until the next. They are not always in order. */
static void add_timed_samples(CpuProfile *cpu)
{
    const V8Document *document = &cpu->document;
    const size_t count = MIN(document->sampled.count, document->times.count);
    AUTO_FREE Tick *ticks = xcalloc(count, sizeof *ticks);
    AUTO_FREE uint32_t *turns = xcalloc(document->costs.count, sizeof *turns);
    uint64_t time = document->start;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = document->sampled.items[i];
        time = document->times.items[i] + (document->has_deltas ? time : 0);
        ticks[i] = (Tick){time >> 53 ? 0 : time, node_of_turn(cpu, node, turns[node]++)};
    }
    sort_by_leading_key(ticks, count, sizeof *ticks);
    const uint64_t last = ticks[count - 1].time, mean = (last - ticks->time) / MAX(count - 1, 1);
    const uint64_t end =
        document->end >= last && count == document->sampled.count ? document->end : MIN(last + mean, 1ULL << 53);
    add_event(cpu, "time", UNIT_NANOSECONDS, mean * 1000, RUN_TIMES | RUN_SINGLE_SAMPLES | RUN_COUNTS);
    for (size_t i = 0; i < count; i++)
        add_sample(cpu, (uint32_t)ticks[i].node, MAX(ticks[i].time * 1000, 1),
                   ((i + 1 < count ? ticks[i + 1].time : end) - ticks[i].time) * 1000);
}

static void add_hits_of_node(CpuProfile *cpu, uint32_t node)
{
    const NodeCost *cost = &cpu->document.costs.items[node];
    uint64_t added = 0;
    for (uint32_t line = cost->first_line; line < cost->first_line + cost->line_count; line++) {
        uint64_t end = MIN(cpu->document.lines.items[line].end, cost->hits);
        if (end > added)
            add_sample(cpu, cpu->first_line_node + line, 0, end - added);
        added = end;
    }
    if (cost->hits > added)
        add_sample(cpu, node, 0, cost->hits - added);
}

/* Without times there is only how often each node was hit, which the nodes say too. */
static void add_hits(CpuProfile *cpu)
{
    V8Document *document = &cpu->document;
    bool has_hits = false;
    vec_foreach (cost, &document->costs)
        has_hits |= cost->hits != 0;
    for (size_t i = 0; !has_hits && i < document->sampled.count; i++)
        document->costs.items[document->sampled.items[i]].hits++;
    add_event(cpu, document->is_of_heap ? "bytes" : SAMPLES_EVENT, document->is_of_heap ? UNIT_BYTES : UNIT_COUNT, 1,
              0);
    for (uint32_t node = 0; node < document->costs.count; node++)
        add_hits_of_node(cpu, node);
}

static bool build(CpuProfile *cpu, Error *error)
{
    const V8Document *document = &cpu->document;
    if (document->lacks_root || (document->is_cut && !cpu->tables.location_ids.count))
        return fail(error, "it is cut off before its first whole stack");
    if (document->sampled.count > LIMIT_SAMPLES)
        return fail(error, "it has more than the limit of %d samples", LIMIT_SAMPLES);
    if (!document->is_cut && document->times.count && document->times.count < document->sampled.count)
        warnings_add(&cpu->tables.draft->warnings, "its last %zu samples have no times, and are left out",
                     document->sampled.count - document->times.count);
    named_thread(&cpu->tables, 0, 0, NULL);
    add_line_nodes(cpu);
    if (document->sampled.count && document->times.count)
        add_timed_samples(cpu);
    else
        add_hits(cpu);
    return call_tree_finish(&cpu->document.tree, error);
}

static bool read_cpuprofile(ReadJob *job, Error *error)
{
    const Run run = {0};
    CpuProfile cpu = {.tables = named_start(job->draft, run)};
    bool good = v8_document_read(&cpu.document, &cpu.tables, job, error) && build(&cpu, error);
    named_free(&cpu.tables);
    v8_document_free(&cpu.document);
    return good;
}

const Reader cpuprofile_reader = {"V8's .cpuprofile", NULL, recognizes, read_cpuprofile};
