#include "readers/gperftools/gperftools.h"

#include "base/text.h"
#include "readers/gperftools/dump.h"
#include "readers/named_tables.h"

/* Lists each address that lies in a mapping once. `rows` leads from it to its row. */
static void list_addresses(GperftoolsDump *dump, Map *rows)
{
    UnnamedCode *code = &dump->code;
    vec_foreach (address, &dump->addresses) {
        const uint32_t after = (uint32_t)vec_count_up_to(&code->mappings, start, *address);
        const uint32_t fresh = vec_next_index(&code->addresses);
        if (after && *address < code->mappings.items[after - 1].end && map_intern(rows, *address, 0, fresh) == fresh)
            vec_push(&code->addresses, (UnnamedAddress){*address, after - 1, NONE});
    }
}

static bool is_in_allocator(const Profile *profile, uint32_t location)
{
    static const char *const prefixes[] = {"operator new", "tc_", "tcmalloc::", "je_", "_rjem_", "prof_backtrace"};
    const char *library = location_dso(profile, location)->name, *symbol = profile->locations.items[location].symbol;
    for (size_t i = 0; symbol && i < ARRAY_LENGTH(prefixes); i++)
        if (starts_with(symbol, prefixes[i]))
            return true;
    return starts_with(library, "libjemalloc") || starts_with(library, "libtcmalloc") ||
           (symbol && list_contains("malloc,malloc_default,calloc,realloc,posix_memalign,aligned_alloc,memalign,"
                                    "valloc,mallocx,rallocx",
                                    symbol));
}

/* Memory belongs to whoever called the allocator. */
static size_t count_allocator_frames(const Profile *profile, const IndexVec *chain)
{
    size_t count = chain->count ? chain->count - 1 : 0;
    while (count && !is_in_allocator(profile, chain->items[count - 1]))
        count--;
    return count;
}

static void add_events(const GperftoolsDump *dump, Profile *draft)
{
    static const Event heap[HEAP_VALUES] = {{"inuse_space", 1, .unit = UNIT_BYTES},
                                            {"inuse_objects", 1, .unit = UNIT_COUNT},
                                            {"alloc_space", 1, .unit = UNIT_BYTES},
                                            {"alloc_objects", 1, .unit = UNIT_COUNT}};
    const Event cpu[CPU_VALUES] = {{"cpu", MAX(dump->period, 1), .unit = UNIT_NANOSECONDS},
                                   {"samples", 1, .unit = UNIT_COUNT}};
    for (size_t i = 0; i < (dump->is_heap ? HEAP_VALUES : CPU_VALUES); i++) {
        Event event = dump->is_heap ? heap[i] : cpu[i];
        event.call_graph = CALL_GRAPH_FP;
        builder_add_event(draft, event);
    }
}

static void build(GperftoolsDump *dump, const ReadJob *job)
{
    Map rows = {0};
    list_addresses(dump, &rows);
    job->resolve(job, &dump->code);
    NamedTables tables =
        named_start(job->draft, (Run){.format = "pprof",
                                      .lacks = RUN_THREADS | RUN_TIMES | RUN_CPUS | RUN_SINGLE_SAMPLES | RUN_COUNTS});
    add_events(dump, job->draft);
    const uint32_t thread = named_thread(&tables, 0, 0, NULL);
    IndexVec chain = {0};
    vec_foreach (row, &dump->rows) {
        chain.count = 0;
        while (chain.count < row->depth) {
            const uint64_t *at = &dump->addresses.items[row->first + chain.count];
            const uint32_t known = map_get(&rows, *at, 0);
            vec_push(&chain, known == NONE ? named_unmapped(&tables, *at) : dump->code.addresses.items[known].location);
        }
        if (dump->is_heap && chain.count)
            vec_drop_front(&chain, count_allocator_frames(job->draft, &chain));
        Sample sample = {.stack = named_stack(&tables, chain.items, chain.count, END_RECORDED), thread, .cpu = NO_CPU};
        for (; sample.event < HEAP_VALUES; sample.event++)
            if ((sample.weight = row->values[sample.event]))
                builder_add_sample(job->draft, sample);
    }
    vec_free(&chain);
    named_free(&tables);
    map_free(&rows);
}

static bool read_gperftools(ReadJob *job, Error *error)
{
    GperftoolsDump dump;
    const bool good = dump_read(&dump, job, error);
    if (good && dump.is_cut && !progress_cancelled(job->progress))
        warnings_add(&job->draft->warnings,
                     "the profile is cut off before the end of its list of libraries, so names may be missing");
    if (good)
        build(&dump, job);
    dump_free(&dump);
    return good;
}

const Reader gperftools_reader = {"gperftools, jemalloc", NULL, dump_starts, read_gperftools};
