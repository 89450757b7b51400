#include "model/load/live/store.h"

#include "model/load/code/python_lines.h"
#include "model/load/code/symbolize.h"
#include "model/load/perf/idle_loop.h"
#include "model/load/sum/match_sources.h"

Store store_new(const char *name, Needs needs, AddressCache *cache)
{
    Profile *draft = builder_new(name, needs);
    return (Store){
        cache, draft, shared_draft_new(draft), namer_new(draft), .generation = 1, .waits = stream_waits_new()};
}

void store_free(Store *store)
{
    namer_free(store->namer);
    shared_draft_free(store->shared);
    vec_free(&store->location_of_address);
    vec_free(&store->address_of_location);
    vec_free(&store->dso_of_cached);
    vec_free(&store->cached_of_dso);
    vec_free(&store->threads);
    interner_free(&store->thread_keys);
    vec_free(&store->last_sampled);
    vec_free(&store->counts);
    stream_waits_free(store->waits);
}

/* The vector grows to have it, with NONE for what is new. */
static uint32_t *item_at(IndexVec *numbers, size_t index)
{
    while (numbers->count <= index)
        vec_push(numbers, NONE);
    return &numbers->items[index];
}

uint32_t store_add_stack(Store *store, uint32_t *addresses, CallChain chain)
{
    for (uint32_t i = 0; i < chain.depth; i++) {
        uint32_t *location = item_at(&store->location_of_address, addresses[i]);
        if (*location == NONE) {
            *location = (uint32_t)MAX(store->address_of_location.count, store->draft->locations.count);
            *item_at(&store->address_of_location, *location) = addresses[i];
        }
        addresses[i] = *location;
    }
    shared_draft_make_room(store->shared, TABLE_STACKS, 1);
    return builder_add_stack(store->draft, chain);
}

uint32_t store_add_layout(Store *store, const Placement *placements, size_t count)
{
    shared_draft_make_room(store->shared, TABLE_LAYOUTS, 1);
    return builder_add_layout(store->draft, placements, count);
}

static uint32_t add_thread(Store *store, Thread thread)
{
    thread.comm = intern_name(&store->draft->strings, thread.comm);
    const uint64_t key[] = {(uint32_t)thread.pid, (uint32_t)thread.tid, (uintptr_t)thread.comm, thread.start_time};
    uint32_t index = intern(&store->thread_keys, key, sizeof key);
    if (index == store->threads.count) {
        vec_push(&store->threads, thread);
        vec_push(&store->last_sampled, 0);
    }
    return index;
}

/* From a source's numbers to the store's, which are found as they are needed. */
typedef struct {
    Store *store;
    const SampleSource *source;
    uint32_t *stacks, *threads, *layouts, *raw_data;
} Importer;

static Importer importer_new(Store *store, const SampleSource *source)
{
    return (Importer){store,
                      source,
                      indices_new(source->stacks->count),
                      indices_new(source->threads->count),
                      indices_new(source->layouts->entries.count),
                      indices_new(source->raw_data->count)};
}

static void importer_free(Importer *importer)
{
    free(importer->stacks);
    free(importer->threads);
    free(importer->layouts);
    free(importer->raw_data);
}

static uint32_t import_stack(const Importer *importer, uint32_t stack)
{
    uint32_t addresses[LIMIT_STACK_DEPTH];
    const CallChain chain = stack_chain(&importer->source->stacks->items[stack], addresses);
    for (uint32_t i = 0; i < chain.depth; i++)
        addresses[i] = importer->source->addresses[addresses[i]];
    return store_add_stack(importer->store, addresses, chain);
}

static bool import_sample(void *context, Sample *sample)
{
    const Importer *importer = context;
    Store *store = importer->store;
    const SampleSource *source = importer->source;
    if (importer->threads[sample->thread] == NONE)
        importer->threads[sample->thread] = add_thread(store, source->threads->items[sample->thread]);
    sample->thread = importer->threads[sample->thread];
    if (sample->stack == NONE)
        return true;
    const Interned *layout = &source->layouts->entries.items[sample->layout];
    if (importer->stacks[sample->stack] == NONE)
        importer->stacks[sample->stack] = import_stack(importer, sample->stack);
    if (importer->layouts[sample->layout] == NONE)
        importer->layouts[sample->layout] = store_add_layout(store, layout->data, layout->size / sizeof(Placement));
    if (sample->raw_data && importer->raw_data[sample->raw_data - 1] == NONE) {
        shared_draft_make_room(store->shared, TABLE_RAW_DATA, 1);
        importer->raw_data[sample->raw_data - 1] =
            builder_add_raw_data(store->draft, source->raw_data->items[sample->raw_data - 1]);
    }
    sample->stack = importer->stacks[sample->stack];
    sample->layout = importer->layouts[sample->layout];
    sample->raw_data = sample->raw_data ? 1 + importer->raw_data[sample->raw_data - 1] : 0;
    return true;
}

static void count_rows(Store *store, Range rows, int sign)
{
    for (size_t row = rows.start; row < rows.end; row++) {
        const uint16_t event = samples_get(&store->draft->samples, row).event;
        while (store->counts.count <= event)
            vec_push(&store->counts, 0);
        store->counts.items[event] += (uint64_t)sign;
    }
}

/* Returns the first row of that time or later. From there on rows may be changed. */
static size_t reopen_from(Store *store, uint64_t time)
{
    const Samples window = store_window(store);
    const size_t row = store->first_row + samples_before(&window, time);
    if (row < store->settled_rows) {
        shared_draft_take_copy(store->shared, TABLE_SAMPLES);
        count_rows(store, (Range){row, store->settled_rows}, -1);
        store->settled_rows = row;
    }
    return row;
}

void store_edit_from(Store *store, uint64_t time, SampleEditor *edit, void *context)
{
    samples_edit_from(&store->draft->samples, reopen_from(store, time), edit, context);
    stream_waits_edit_samples(store->waits, edit, context);
    stream_waits_reopen_from(store->waits, time);
}

static void import_samples(Importer *importer)
{
    Store *store = importer->store;
    const Samples *from = importer->source->samples;
    if (!from->count)
        return;
    Samples *samples = &store->draft->samples;
    const size_t in_order = *from->time < UINT64_MAX ? reopen_from(store, *from->time + 1) : samples->count;
    stream_waits_reopen_from(store->waits, *from->time);
    shared_draft_make_room(store->shared, TABLE_SAMPLES, from->count);
    for (size_t row = 0; row < from->count; row++) {
        Sample sample = samples_get(from, row);
        import_sample(importer, &sample);
        samples_add(samples, &sample);
        store->last_sampled.items[sample.thread] = MAX(store->last_sampled.items[sample.thread], sample.time);
        store->all_weights =
            (store->all_weights | sample.weight) > INT64_MAX ? UINT64_MAX : store->all_weights + sample.weight;
    }
    samples_sort(samples, (Range){in_order, samples->count});
}

void store_append(Store *store, const SampleSource *source, const Samples *blocked_stacks)
{
    Importer importer = importer_new(store, source);
    for (size_t row = 0; row < blocked_stacks->count; row++) {
        Sample sample = samples_get(blocked_stacks, row);
        import_sample(&importer, &sample);
        stream_waits_add_blocked_stack(store->waits, &store->threads.items[sample.thread], &sample);
    }
    import_samples(&importer);
    importer_free(&importer);
}

bool store_drop_before(Store *store, uint64_t time)
{
    const Samples window = store_window(store);
    const size_t count = samples_before(&window, time);
    count_rows(store, (Range){store->first_row, MIN(store->first_row + count, store->settled_rows)}, -1);
    store->first_row += count;
    store->settled_rows = MAX(store->settled_rows, store->first_row);
    return count;
}

static bool note_stack(void *has_stack, Sample *sample)
{
    *(bool *)has_stack |= sample->stack != NONE;
    return true;
}

bool store_has_stacks(const Store *store)
{
    bool has_stack = store_window(store).count;
    if (!has_stack)
        stream_waits_edit_samples(store->waits, note_stack, &has_stack);
    return has_stack;
}

static void forget_addresses(Store *store, double met_before)
{
    AUTO_FREE uint32_t *numbers = indices_new(store->cache->addresses.count);
    vec_foreach (address, &store->address_of_location)
        numbers[*address] = 0;
    address_cache_forget(store->cache, numbers, met_before);
    vec_free(&store->location_of_address);
    for (uint32_t location = 0; location < store->address_of_location.count; location++) {
        uint32_t *address = &store->address_of_location.items[location];
        *address = numbers[*address];
        *item_at(&store->location_of_address, *address) = location;
    }
}

static size_t store_size(const Store *store)
{
    return store->draft->stacks.count + store->address_of_location.count;
}

bool store_has_outgrown_window(const Store *store)
{
    enum { SMALL = 1 << 14 };
    const size_t size = store_size(store), live_rows = store->draft->samples.count - store->first_row;
    return size > SMALL && size > store->compacted_size * 3 / 2 && store->first_row > live_rows / 2;
}

void store_compact(Store *store, double met_before)
{
    Store old = *store;
    const Profile *profile = old.draft;
    *store = store_new(profile_run(profile)->path, profile->has, old.cache);
    store->generation = old.generation + 1;
    vec_foreach (event, &profile->events)
        builder_add_event(store->draft, *event);
    vec_foreach (format, &profile->formats)
        builder_add_format(store->draft, *format);
    const Samples window = store_window(&old);
    const SampleSource source = {
        &window, &profile->stacks, &profile->layouts, &profile->raw_data, &old.threads, old.address_of_location.items};
    Importer importer = importer_new(store, &source);
    stream_waits_free(store->waits);
    store->waits = old.waits;
    old.waits = NULL;
    stream_waits_edit_samples(store->waits, import_sample, &importer);
    stream_waits_forget_numbers(store->waits);
    import_samples(&importer);
    importer_free(&importer);
    store_free(&old);
    store->compacted_size = store_size(store);
    forget_addresses(store, met_before);
}

/* The locations that one update adds, each as a request of its own. */
typedef struct {
    VEC(ResolveRequest) requests;
    IndexVec dsos;
    size_t most_frames;
} NewLocations;

static void list_location(Store *store, uint32_t address, NewLocations *list)
{
    AddressCache *cache = store->cache;
    ResolvedLocation *resolved = address_cache_get(cache, address);
    const uint32_t cached = cache->addresses.items[address].dso;
    uint32_t *dso = item_at(&store->dso_of_cached, cached);
    if (*dso == NONE) {
        *dso = vec_next_index(&store->draft->dsos);
        *item_at(&store->cached_of_dso, *dso) = cached;
        describe_dso(store->draft, *dso, &cache->dsos.items[cached]);
    }
    vec_push(&list->requests, (ResolveRequest){cache->dsos.items[cached].dso, resolved, .count = 1});
    vec_push(&list->dsos, *dso);
    list->most_frames += resolved->scope_count + 2;
}

/* Each once, and only those that have a row. */
static IndexVec take_outdated_locations(Store *store)
{
    IndexVec locations = {0};
    Map seen = {0};
    vec_foreach (address, &store->cache->changed_addresses) {
        const uint32_t location = *item_at(&store->location_of_address, *address), next = vec_next_index(&locations);
        if (location < store->draft->locations.count && map_intern(&seen, location, 0, next) == next)
            vec_push(&locations, location);
    }
    store->cache->changed_addresses.count = 0;
    map_free(&seen);
    return locations;
}

static void update_dsos(Store *store)
{
    AddressCache *cache = store->cache;
    vec_foreach (cached, &cache->changed_dsos)
        if (*item_at(&store->dso_of_cached, *cached) != NONE)
            describe_dso(store->draft, store->dso_of_cached.items[*cached], &cache->dsos.items[*cached]);
    cache->changed_dsos.count = 0;
}

static void add_locations(Store *store, const IndexVec *outdated)
{
    NewLocations list = {0};
    for (size_t i = store->draft->locations.count; i < store->address_of_location.count; i++)
        list_location(store, store->address_of_location.items[i], &list);
    vec_foreach (location, outdated)
        list_location(store, store->address_of_location.items[*location], &list);
    shared_draft_make_room(store->shared, TABLE_LOCATIONS, list.requests.count);
    shared_draft_make_room(store->shared, TABLE_FRAMES, list.most_frames);
    if (list.requests.count)
        namer_add(store->namer, list.requests.items, list.dsos.items, list.requests.count,
                  address_cache_demangling(store->cache));
    vec_free(&list.requests);
    vec_free(&list.dsos);
}

bool store_update_code(Store *store, const SearchOptions *search)
{
    const uint32_t first_frame = vec_next_index(&store->draft->frames);
    IndexVec outdated = take_outdated_locations(store);
    update_dsos(store);
    add_locations(store, &outdated);
    if (outdated.count) {
        shared_draft_take_copy(store->shared, TABLE_LOCATIONS);
        shared_draft_take_copy(store->shared, TABLE_FRAMES);
    }
    for (uint32_t i = 0; i < outdated.count; i++)
        builder_replace_location(store->draft, outdated.items[i],
                                 (uint32_t)(store->draft->locations.count - outdated.count + i));
    vec_free(&outdated);
    if (first_frame && sources_have_versions(store->draft, first_frame))
        return false;
    if (!first_frame)
        match_sources(store->draft, search, NULL);
    add_python_lines(store->draft, first_frame, search);
    return true;
}

static bool note_thread(void *is_held, Sample *sample)
{
    return ((bool *)is_held)[sample->thread] = true;
}

/* A thread that has left the window keeps its number, but is no thread any more. */
static Threads threads_of_window(const Store *store)
{
    const Samples window = store_window(store);
    AUTO_FREE bool *is_held = xcalloc(store->threads.count, sizeof *is_held);
    stream_waits_edit_samples(store->waits, note_thread, is_held);
    Threads threads = {0};
    vec_append(&threads, store->threads.items, store->threads.count);
    for (size_t i = 0; i < threads.count; i++)
        if (!is_held[i] && (!window.count || store->last_sampled.items[i] < *window.time))
            threads.items[i].pid = threads.items[i].tid = NO_THREAD;
    return threads;
}

Ancestry store_settle(Store *store, const Recording *recording, const Lives *lives)
{
    Threads threads = threads_of_window(store);
    const Ancestry ancestry = add_threads(store->draft, lives, &threads);
    vec_free(&threads);
    drop_idle_loop(recording, store->draft, store->settled_rows);
    count_rows(store, (Range){store->settled_rows, store->draft->samples.count}, 1);
    store->settled_rows = store->draft->samples.count;
    return ancestry;
}

const Profile *store_snapshot(Store *store, Binaries *binaries)
{
    vec_foreach (cached, &store->cached_of_dso) {
        DsoFiles *files = *cached == NONE ? NULL : store->cache->dsos.items[*cached].dso;
        if (files)
            files->holders++;
        vec_push(&binaries->of_dso, files);
    }
    return shared_draft_snapshot(store->shared, store->first_row,
                                 store->all_weights > INT64_MAX ? NULL : &store->counts);
}
