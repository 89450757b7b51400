/* A stream that arrives in odd pieces gives the samples of the same bytes loaded as a file, without loading them again.
 * STREAM_CASE may name another recording to try instead, with a symfs and kallsyms beside its folder. */
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/load/live/receiver.h"
#include "model/load/sum/merge.h"
#include "model/profile/archive.h"

#include "tests/unit/support/streaming.h"

#include <inttypes.h>
#include <unistd.h>

static void describe_stack(const Profile *profile, const Sample *sample, Buffer *text)
{
    const Stack *stack = &profile->stacks.items[sample->stack];
    buffer_printf(text, " %s", stack_end_name(stack->end));
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const Location *location = stack_location(profile, stack, depth);
        buffer_printf(text, " | %" PRIx64 " %s", location->address + layout_bias(profile, sample->layout, depth),
                      profile->dsos.items[location->dso].name);
        buffer_add(text, location->is_tail_call ? " tail" : "");
        for (uint32_t frame = location->first_frame; frame <= location_plain_frame(location); frame++)
            buffer_printf(text, " %s %s:%u", frame_function(profile, frame)->name,
                          frame_file(profile, frame) ? frame_file(profile, frame) : "",
                          frame_line(profile, frame).number);
    }
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A line for each sample, sorted, as samples of one time may come in any order. */
static StringVec describe(const Profile *profile, uint64_t from, Arena *arena)
{
    StringVec lines = {0};
    AUTO_BUFFER text = {0};
    for (size_t number = 0; number < profile->sample_count; number++) {
        const Sample row = profile_sample(profile, number), *sample = &row;
        const Thread *thread = &profile->threads.items[sample->thread];
        if (sample->time < from)
            continue;
        text.count = 0;
        buffer_printf(&text, "%" PRIu64 " %s %" PRIu64 " state %d cpu %d %s %d/%d", sample->time,
                      profile->events.items[sample->event].name, sample->weight, sample_state(sample), sample->cpu,
                      thread->comm ? thread->comm : "", thread->pid, thread->tid);
        describe_stack(profile, sample, &text);
        const RawData *data = sample_raw_data(profile, sample);
        if (data)
            format_add_values(&profile->formats.items[data->format], data, &text);
        vec_push(&lines, arena_strdup(arena, buffer_string(&text)));
    }
    vec_sort(&lines, compare_lines);
    return lines;
}

static void assert_same_samples(const Profile *streamed, const Profile *loaded, uint64_t from)
{
    Arena arena = {0};
    StringVec got = describe(streamed, from, &arena), wanted = describe(loaded, from, &arena);
    for (size_t i = 0; i < MIN(got.count, wanted.count); i++)
        assert_string_equal(got.items[i], wanted.items[i]);
    assert_int_equal(got.count, wanted.count);
    vec_free(&got);
    vec_free(&wanted);
    arena_free(&arena);
}

static const Profile *load_bytes(const Buffer *bytes, SearchOptions search)
{
    OpenedInput file = {.fd = file_open_temporary()};
    assert_true(file_write_all(file.fd, bytes->items, bytes->count));
    Error error;
    const Profile *profile = profile_load(
        "-", &(LoadOptions){.search = search, .workers = 2, .needs = NEEDS_ALL, .opened = &file}, NULL, &error);
    if (!profile)
        fail_msg("%s", error.text);
    close(file.fd);
    return profile;
}

/* Some pieces are a few bytes. Names are looked up and snapshots made at any moment in between. */
static void deliver(Streamer *streamer, const Buffer *bytes, uint64_t seed)
{
    for (size_t at = 0, size; at < bytes->count; at += size) {
        size = 1 + random_below(&seed, at < 64 || random_below(&seed, 2) ? 9 : bytes->count / 16 + 1);
        size = MIN(size, bytes->count - at);
        streamer_add(streamer, bytes->items + at, size, 0);
        if (!random_below(&seed, 16))
            streamer_look_up(streamer);
        if (!random_below(&seed, 16) && feeder_knows_events(streamer->feeder))
            snapshot_free(feeder_snapshot(streamer->feeder));
    }
}

static void check_bytes(const Buffer *bytes, SearchOptions search)
{
    const Profile *loaded = load_bytes(bytes, search);
    Streamer *streamer = streamer_new(search, 0);
    deliver(streamer, bytes, bytes->count);
    Snapshot *snapshot = streamer_finish(streamer);
    const Profile *streamed = snapshot->profile;
    assert_same_samples(streamed, loaded, 0);
    assert_int_equal(streamed->functions.count, loaded->functions.count);
    assert_int_equal(streamed->thread_count, loaded->thread_count);
    assert_int_equal(profile_run(streamed)->lost_records, profile_run(loaded)->lost_records);
    snapshot_free(snapshot);
    streamer_free(streamer);
    profile_free(loaded);
}

static Buffer fixture_bytes(const char *name, SearchOptions *search)
{
    AUTO_FREE char *path = path_join("tests/fixtures", name), *full = path_join(PROJECT_ROOT, path);
    *search = fixture_search(path);
    return pipe_form_of(full);
}

TEST(a_stream_ends_with_the_samples_of_its_file)
{
    static const char *const names[] = {"x86_64/pipe.data.xz",
                                        "x86_64/pipe-zstd.data.xz",
                                        "x86_64/leader.data.xz",
                                        "x86_64/deferred.data.xz",
                                        "x86_64/two-events.data.xz",
                                        "x86_64/jit-map.data.xz",
                                        "x86_64/cxx-gcc.data.xz",
                                        "x86_64/no-build-id.data.xz",
                                        "s390x/perf.data",
                                        "s390x/frame-pointer.data.xz",
                                        "aarch64/signals.data",
                                        "go/ppc64le/dumps.data.xz",
                                        "fields/x86_64/perf.data.xz",
                                        "fields/s390x/perf.data.xz",
                                        "waits/x86_64/traced.data.xz",
                                        "waits/s390x/system-wide.data.xz"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        SearchOptions search;
        AUTO_BUFFER bytes = fixture_bytes(names[i], &search);
        check_bytes(&bytes, search);
    }
}

static uint64_t hash_samples(const Profile *profile)
{
    Arena arena = {0};
    StringVec lines = describe(profile, 0, &arena);
    uint64_t hash = 0;
    vec_foreach (line, &lines)
        hash = hash_mix(hash) + hash_bytes(*line, strlen(*line));
    vec_free(&lines);
    arena_free(&arena);
    return hash;
}

static void assert_numbers_stay(const Profile *old, const Profile *new)
{
    assert_true(old->stacks.count <= new->stacks.count && old->frames.count <= new->frames.count);
    for (size_t i = 0; i < old->stacks.count; i++)
        assert_ptr_equal(old->stacks.items[i].own, new->stacks.items[i].own);
    for (size_t i = 0; i < old->locations.count; i++)
        assert_int_equal(old->locations.items[i].address, new->locations.items[i].address);
    for (uint32_t i = 0; i < old->frames.count; i++)
        assert_int_equal(frame_at(old, i)->function, frame_at(new, i)->function);
}

static void assert_counts_are_right(const Profile *profile)
{
    for (uint16_t event = 0; event < profile->events.count && !profile->events.items[event].derivation; event++) {
        size_t count = 0;
        for (size_t row = 0; row < profile->samples.count; row++)
            count += samples_get(&profile->samples, row).event == event;
        assert_int_equal(profile->events.items[event].sample_count, count);
    }
}

TEST(snapshots_never_change_and_agree_on_their_numbers_until_a_compaction)
{
    enum { STEPS = 12, COMPACTING_STEP = 8 };
    static const char *const names[] = {"x86_64/deferred.data.xz", "x86_64/two-events.data.xz",
                                        "x86_64/cxx-gcc.data.xz", "fields/x86_64/perf.data.xz",
                                        "waits/x86_64/traced.data.xz"};
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(names); i++) {
        SearchOptions search;
        AUTO_BUFFER bytes = fixture_bytes(names[i / 2], &search);
        const Profile *loaded = load_bytes(&bytes, search);
        Streamer *streamer = streamer_new(search, i % 2 ? (double)(loaded->end_time - loaded->start_time) / 3e9 : 0);
        Snapshot *snapshots[STEPS];
        uint64_t hashes[STEPS];
        for (size_t step = 0, at = 0, end; step < STEPS; step++, at = end) {
            end = bytes.count / 4 + (bytes.count - bytes.count / 4) * (step + 1) / STEPS;
            streamer_add(streamer, bytes.items + at, end - at, 0);
            streamer_add(streamer, NULL, 0, 0);
            if (step % 3 == 2)
                streamer_look_up(streamer);
            if (step == COMPACTING_STEP)
                feeder_compact(streamer->feeder);
            snapshots[step] = feeder_snapshot(streamer->feeder);
            hashes[step] = hash_samples(snapshots[step]->profile);
            assert_counts_are_right(snapshots[step]->profile);
            if (step && step != COMPACTING_STEP) {
                assert_int_equal(snapshots[step]->generation, snapshots[step - 1]->generation);
                assert_numbers_stay(snapshots[step - 1]->profile, snapshots[step]->profile);
            }
        }
        for (size_t step = 0; step < STEPS; step++) {
            assert_int_equal(hash_samples(snapshots[step]->profile), hashes[step]);
            snapshot_free(snapshots[step]);
        }
        streamer_free(streamer);
        profile_free(loaded);
    }
}

TEST(a_refresh_shares_the_big_tables_and_late_names_are_those_of_the_file)
{
    SearchOptions search;
    AUTO_BUFFER bytes = fixture_bytes("x86_64/cxx-gcc.data.xz", &search);
    const Profile *loaded = load_bytes(&bytes, search);
    Streamer *streamer = streamer_new(search, 0);
    streamer_add(streamer, bytes.items, bytes.count, 0);
    streamer_add(streamer, NULL, 0, 1);
    snapshot_free(feeder_snapshot(streamer->feeder));
    streamer_look_up(streamer);
    Snapshot *first = feeder_snapshot(streamer->feeder), *second = feeder_snapshot(streamer->feeder);
    assert_same_samples(first->profile, loaded, 0);
    assert_ptr_equal(first->profile->samples.time, second->profile->samples.time);
    assert_ptr_equal(first->profile->stacks.items, second->profile->stacks.items);
    assert_ptr_equal(first->profile->frames.items, second->profile->frames.items);
    snapshot_free(first);
    snapshot_free(second);
    streamer_free(streamer);
    profile_free(loaded);
}

TEST(the_whole_stream_may_be_compressed)
{
    SearchOptions search;
    AUTO_BUFFER bytes = fixture_bytes("x86_64/pipe-zstd.data.xz", &search);
    AUTO_BUFFER gzip = {0};
    AUTO_BUFFER zstd = {0};
    AUTO_BUFFER xz = {0};
    GzipWriter *writer = gzip_writer_new();
    gzip_writer_add(writer, bytes.items, bytes.count, &gzip);
    gzip_writer_finish(writer, &gzip);
    compress_zstd(bytes.items, bytes.count, &zstd);
    assert_true(file_read_whole(PROJECT_ROOT "/tests/fixtures/x86_64/pipe.data.xz", UINT32_MAX, &xz));
    check_bytes(&gzip, search);
    check_bytes(&zstd, search);
    check_bytes(&xz, search);
}

TEST(a_stream_that_is_cut_off_keeps_its_whole_records_and_says_so)
{
    SearchOptions search;
    AUTO_BUFFER bytes = fixture_bytes("x86_64/pipe.data.xz", &search);
    bytes.count = bytes.count / 2 | 1;
    check_bytes(&bytes, search);
    Streamer *streamer = streamer_new(search, 0);
    streamer_add(streamer, bytes.items, bytes.count, 0);
    Snapshot *snapshot = streamer_finish(streamer);
    assert_true(starts_with(snapshot->profile->warnings.items[0], "a record is cut off at offset"));
    snapshot_free(snapshot);
    streamer_free(streamer);
}

TEST(a_window_holds_the_last_samples_of_the_file)
{
    static const char *const names[] = {"x86_64/perf.data", "s390x/perf.data", "x86_64/jit-map.data.xz",
                                        "fields/x86_64/perf.data.xz"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        SearchOptions search;
        AUTO_BUFFER bytes = fixture_bytes(names[i], &search);
        const Profile *loaded = load_bytes(&bytes, search);
        uint64_t third = (loaded->end_time - loaded->start_time) / 3;
        Streamer *streamer = streamer_new(search, (double)third / 1e9);
        streamer_add_sweeping(streamer, &bytes, 0, bytes.count);
        Snapshot *snapshot = streamer_finish(streamer);
        const Profile *streamed = snapshot->profile;
        assert_in_range(streamed->start_time, loaded->end_time - third, loaded->end_time);
        assert_same_samples(streamed, loaded, streamed->start_time);
        snapshot_free(snapshot);

        streamer_add(streamer, NULL, 0, 60);
        assert_false(feeder_has_samples(streamer->feeder));
        streamer_add(streamer, NULL, 0, 60);
        assert_int_equal(feeder_addresses(streamer->feeder)->addresses.count, 0);
        streamer_free(streamer);
        profile_free(loaded);
    }
}

TEST(a_window_stands_still_while_a_round_is_on_its_way)
{
    SearchOptions search;
    AUTO_BUFFER bytes = fixture_bytes("s390x/perf.data", &search);
    Streamer *streamer = streamer_new(search, 10);
    size_t part = bytes.count * 7 / 12;
    streamer_add(streamer, bytes.items, part, 0);
    streamer_add(streamer, NULL, 0, 1);
    assert_true(feeder_has_samples(streamer->feeder));
    streamer_add(streamer, NULL, 0, 60);
    assert_true(feeder_has_samples(streamer->feeder));
    streamer_add(streamer, bytes.items + part, bytes.count - part, 0);
    streamer_add(streamer, NULL, 0, 1);
    streamer_add(streamer, NULL, 0, 60);
    assert_false(feeder_has_samples(streamer->feeder));
    streamer_free(streamer);
}

/* Adds each wait's time from `start` on, times the sign, to the sum for its thread, state and stack. */
static void add_waits(const Profile *profile, uint64_t start, int64_t sign, Interner *keys, WordVec *sums)
{
    AUTO_BUFFER key = {0};
    for (size_t number = 0; number < profile->sample_count; number++) {
        const Sample row = profile_sample(profile, number), *sample = &row;
        const Stack *stack = &profile->stacks.items[sample->stack];
        if (profile->events.items[sample->event].derivation != DERIVED_OFF_CPU ||
            sample->time + sample->weight <= start || stack_dso(profile, stack, 0)->is_made_up)
            continue;
        key.count = 0;
        buffer_printf(&key, "%d %d", profile->threads.items[sample->thread].tid, sample_state(sample));
        describe_stack(profile, sample, &key);
        uint32_t index = intern(keys, key.items, key.count);
        if (index == sums->count)
            vec_push(sums, 0);
        sums->items[index] += (uint64_t)sign * (sample->time + sample->weight - MAX(sample->time, start));
    }
}

TEST(a_wait_that_began_before_the_window_counts_as_far_as_it_lies_in_it)
{
    enum { TOLERANCE = 100000 };
    static const char *const names[] = {"waits/x86_64/counted.data.xz", "waits/x86_64/traced.data.xz",
                                        "waits/s390x/system-wide.data.xz", "waits/s390x/tracepoints-alone.data.xz"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        SearchOptions search;
        AUTO_BUFFER bytes = fixture_bytes(names[i], &search);
        const Profile *loaded = load_bytes(&bytes, search);
        Streamer *streamer = streamer_new(search, (double)(loaded->end_time - loaded->start_time) / 3e9);
        streamer_add_sweeping(streamer, &bytes, 0, bytes.count);
        Snapshot *snapshot = streamer_finish(streamer);
        Interner keys = {0};
        WordVec sums = {0};
        uint64_t start = snapshot->profile->start_time;
        assert_true(start > loaded->start_time);
        add_waits(loaded, start, 1, &keys, &sums);
        add_waits(snapshot->profile, start, -1, &keys, &sums);
        assert_true(sums.count);
        for (uint32_t key = 0; key < sums.count; key++)
            if (sums.items[key] + TOLERANCE > 2ULL * TOLERANCE)
                fail_msg("%s: off by %" PRId64 " ns: %s", names[i], (int64_t)sums.items[key],
                         (const char *)interned(&keys, key));
        interner_free(&keys);
        vec_free(&sums);
        snapshot_free(snapshot);
        streamer_free(streamer);
        profile_free(loaded);
    }
}

TEST(waits_that_are_followed_from_refresh_to_refresh_are_those_that_are_followed_anew)
{
    enum { STEPS = 16 };
    static const char *const names[] = {"waits/x86_64/counted.data.xz", "waits/x86_64/traced.data.xz",
                                        "waits/s390x/system-wide.data.xz", "waits/s390x/tracepoints-alone.data.xz"};
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(names); i++) {
        SearchOptions search;
        AUTO_BUFFER bytes = fixture_bytes(names[i / 2], &search);
        const Profile *loaded = load_bytes(&bytes, search);
        const double window = i % 2 ? (double)(loaded->end_time - loaded->start_time) / 2e9 : 0;
        Streamer *streamers[] = {streamer_new(search, window), streamer_new(search, window)};
        size_t waits = 0;
        for (size_t step = 0, at = 0, end; step < STEPS; step++, at = end) {
            end = bytes.count / 4 + (bytes.count - bytes.count / 4) * (step + 1) / STEPS;
            Snapshot *snapshots[ARRAY_LENGTH(streamers)];
            for (size_t which = 0; which < ARRAY_LENGTH(streamers); which++) {
                streamer_add(streamers[which], bytes.items + at, end - at, 0);
                streamer_add(streamers[which], NULL, 0, 0.25);
                streamer_look_up(streamers[which]);
                if (which)
                    feeder_compact(streamers[which]->feeder);
                snapshots[which] = feeder_snapshot(streamers[which]->feeder);
            }
            assert_same_samples(snapshots[0]->profile, snapshots[1]->profile, 0);
            assert_int_equal(snapshots[0]->profile->thread_count, snapshots[1]->profile->thread_count);
            waits += snapshots[0]->profile->waits.count;
            snapshot_free(snapshots[0]);
            snapshot_free(snapshots[1]);
        }
        assert_true(waits > STEPS);
        streamer_free(streamers[0]);
        streamer_free(streamers[1]);
        profile_free(loaded);
    }
}

TEST(until_it_is_looked_up_an_address_counts_for_its_function)
{
    SearchOptions search;
    AUTO_BUFFER bytes = fixture_bytes("x86_64/perf.data", &search);
    Streamer *streamer = streamer_new(search, 0);
    streamer_add(streamer, bytes.items, bytes.count, 0);
    streamer_add(streamer, NULL, 0, 1);
    Snapshot *early = feeder_snapshot(streamer->feeder), *late = streamer_finish(streamer);
    assert_int_equal(early->profile->locations.count, late->profile->locations.count);
    assert_true(early->profile->frames.count < late->profile->frames.count);
    for (size_t i = 0; i < late->profile->locations.count; i++)
        assert_true(text_equal(early->profile->locations.items[i].symbol, late->profile->locations.items[i].symbol));
    snapshot_free(early);
    snapshot_free(late);
    streamer_free(streamer);
}

/* As the browser saves it, while only the addresses of its first part have been looked up. */
static const Profile *saved_too_early(const Buffer *bytes, SearchOptions search)
{
    Streamer *streamer = streamer_new(search, 0);
    streamer_add(streamer, bytes->items, bytes->count / 4, 0);
    streamer_add(streamer, NULL, 0, 1);
    streamer_look_up(streamer);
    streamer_add(streamer, bytes->items + bytes->count / 4, bytes->count - bytes->count / 4, 0);
    streamer_add(streamer, NULL, 0, 1);
    Snapshot *snapshot = feeder_snapshot(streamer->feeder);
    AUTO_BUFFER archive = {0};
    archive_write(snapshot->profile, NULL, NULL, &archive);
    snapshot_free(snapshot);
    streamer_free(streamer);
    return load_bytes(&archive, search);
}

TEST(a_run_keeps_its_lines_and_tail_calls_beside_a_stream_that_had_not_looked_them_up)
{
    SearchOptions search;
    AUTO_BUFFER bytes = fixture_bytes("x86_64/perf.data", &search);
    const Profile *whole = load_bytes(&bytes, search);
    Merge *merge = merge_start(builder_reopen(saved_too_early(&bytes, search)), NULL);
    AUTO_FREE uint32_t *events = indices_new(whole->events.count);
    *events = 0;
    merge_add(merge, whole, events, false, NULL);
    const Profile *sum = merge_finish(merge, &search);
    for (size_t row = 0; row < whole->samples.count; row++) {
        const Sample alone = samples_get(&whole->samples, row),
                     added = samples_get(&sum->samples, sum->samples.count - whole->samples.count + row);
        AUTO_BUFFER wanted = {0};
        AUTO_BUFFER got = {0};
        describe_stack(whole, &alone, &wanted);
        describe_stack(sum, &added, &got);
        assert_string_equal(buffer_string(&got), buffer_string(&wanted));
    }
    profile_free(sum);
    profile_free(whole);
}

TEST(a_reader_that_falls_behind_drops_only_samples_and_counts_them)
{
    enum { SAMPLE_SIZE = 1 << 15, SAMPLES = LIMIT_STREAM_BACKLOG / SAMPLE_SIZE + 100 };
    const struct {
        uint32_t type;
        uint16_t misc, size;
    } sample = {RECORD_SAMPLE, 0, SAMPLE_SIZE}, exit = {RECORD_EXIT, 0, RECORD_HEADER_SIZE};
    const uint64_t header[] = {0x32454c4946524550, PIPE_HEADER};
    AUTO_FREE char *record = memcpy(xcalloc(1, SAMPLE_SIZE), &sample, sizeof sample);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    Receiver receiver;
    LiveSource source = {ends[0], .window = 10};
    assert_true(receiver_start(&receiver, &source, &(Error){0}));
    assert_true(file_write_all(ends[1], header, sizeof header));
    for (size_t i = 0; i < SAMPLES; i++)
        assert_true(file_write_all(ends[1], record, SAMPLE_SIZE) && file_write_all(ends[1], &exit, sizeof exit));
    close(ends[1]);

    uint64_t counts[RECORD_ATTR] = {0}, all_dropped = 0, dropped;
    Delivery delivery = {0};
    for (Reception reception = RECEIVING; reception == RECEIVING; blocks_free(&delivery.records)) {
        reception = receiver_take(&receiver, 1, &delivery, &dropped);
        all_dropped += dropped;
        vec_foreach (block, &delivery.records) {
            Cursor bytes = cursor_over(block->items, block->count, delivery.big_endian);
            for (Record taken; record_take(&bytes, &taken);)
                counts[taken.type]++;
        }
    }
    assert_true(all_dropped > 0);
    assert_int_equal(counts[RECORD_SAMPLE] + all_dropped, SAMPLES);
    assert_int_equal(counts[RECORD_EXIT], SAMPLES);
    delivery_free(&delivery);
    receiver_free(&receiver);
    close(ends[0]);
}

TEST(a_recording_of_the_corpus_does_too)
{
    AUTO_FREE char *folder = path_directory(getenv("STREAM_CASE")), *symfs = path_join(folder, "../symfs"),
                   *kallsyms = path_join(folder, "../kallsyms");
    AUTO_BUFFER bytes = pipe_form_of(getenv("STREAM_CASE"));
    check_bytes(&bytes, (SearchOptions){.symfs = symfs, .kallsyms = kallsyms, .no_debuginfod = true});
}

int main(void)
{
    const struct CMUnitTest usual[] =
        {CASE(a_stream_ends_with_the_samples_of_its_file),
         CASE(snapshots_never_change_and_agree_on_their_numbers_until_a_compaction),
         CASE(a_refresh_shares_the_big_tables_and_late_names_are_those_of_the_file),
         CASE(the_whole_stream_may_be_compressed),
         CASE(a_stream_that_is_cut_off_keeps_its_whole_records_and_says_so),
         CASE(a_window_holds_the_last_samples_of_the_file),
         CASE(a_window_stands_still_while_a_round_is_on_its_way),
         CASE(a_wait_that_began_before_the_window_counts_as_far_as_it_lies_in_it),
         CASE(waits_that_are_followed_from_refresh_to_refresh_are_those_that_are_followed_anew),
         CASE(until_it_is_looked_up_an_address_counts_for_its_function),
         CASE(a_run_keeps_its_lines_and_tail_calls_beside_a_stream_that_had_not_looked_them_up),
         CASE(a_reader_that_falls_behind_drops_only_samples_and_counts_them)},
                            asked[] = {CASE(a_recording_of_the_corpus_does_too)};
    return getenv("STREAM_CASE") ? cmocka_run_group_tests(asked, NULL, NULL)
                                 : cmocka_run_group_tests(usual, NULL, NULL);
}
