#include "model/load/sum/merge.h"

#include "base/decimal.h"
#include "base/limits.h"
#include "model/load/sum/line_up_runs.h"
#include "model/load/sum/match_runs.h"
#include "model/load/sum/match_sources.h"
#include "model/load/waits/slice_waits.h"
#include "model/profile/sample_merger.h"

/* The parts that gave one warning. */
typedef struct {
    const char *first_name;
    uint32_t first_part, last_part, count;
} WarningSources;

struct Merge {
    Profile *draft;
    Binaries *binaries;
    CodeMerge code;
    uint64_t sample_count;
    SampleMerger merger; /* only without single samples */
    Interner warnings;
    VEC(WarningSources) warners;
};

static void count_warnings(Merge *merge, const Warnings *warnings, uint32_t part, const char *name)
{
    vec_foreach (warning, warnings) {
        uint32_t id = intern(&merge->warnings, *warning, strlen(*warning));
        if (id == merge->warners.count)
            vec_push(&merge->warners, (WarningSources){intern_name(&merge->draft->strings, name), part, NONE, 0});
        merge->warners.items[id].count += merge->warners.items[id].last_part != part;
        merge->warners.items[id].last_part = part;
    }
}

/* A hundred runs of one program lack the same files, which is said once. */
static void add_warnings(const Merge *merge)
{
    Warnings *warnings = &merge->draft->warnings;
    for (uint32_t id = 0; id < merge->warners.count; id++) {
        const WarningSources *by = &merge->warners.items[id];
        const char *text = interned(&merge->warnings, id);
        if (by->count == merge->code.part_count || (!by->first_part && profile_baseline(merge->draft)))
            warnings_add(warnings, "%s", text);
        else if (by->count == 1)
            warnings_add(warnings, "%s: %s", by->first_name, text);
        else
            warnings_add(warnings, "%s and %u more: %s", by->first_name, by->count - 1, text);
    }
}

static uint64_t count_samples(const Profile *profile)
{
    uint64_t count = 0;
    vec_foreach (event, &profile->events)
        count += event->sample_count;
    return count;
}

bool merge_has_room(const Merge *merge, const Profile *part)
{
    return merge->sample_count + count_samples(part) <= LIMIT_SAMPLES;
}

Merge *merge_start(Profile *draft, Binaries *binaries)
{
    Merge *merge = xmemdup(&(Merge){draft, binaries, code_merge_start(draft), .sample_count = count_samples(draft)},
                           sizeof *merge);
    count_warnings(merge, &draft->warnings, 0, profile_run(draft)->path);
    warnings_free(&draft->warnings);
    return merge;
}

static void add_runs_and_threads(const Merge *merge, const Profile *part, bool is_baseline)
{
    uint32_t first_run = vec_next_index(&merge->draft->runs);
    vec_foreach (row, &part->runs) {
        Run run = *row;
        run.is_baseline = is_baseline;
        builder_add_run(merge->draft, run);
    }
    vec_foreach (row, &part->threads) {
        Thread thread = *row;
        thread.run += first_run;
        builder_add_thread(merge->draft, thread);
    }
}

/* Returns the number that each of the part's raw data gets, in new memory. */
static uint32_t *add_fields(const Merge *merge, const Profile *part, const uint32_t *events)
{
    AUTO_FREE uint32_t *formats = indices_new(part->formats.count);
    for (size_t i = 0; i < part->formats.count && (merge->draft->has & NEEDS_FIELDS); i++) {
        Format format = part->formats.items[i];
        format.event = events[format.event];
        formats[i] = format.event == NONE ? NONE : builder_add_format(merge->draft, format);
    }
    uint32_t *numbers = xcalloc(1 + part->raw_data.count, sizeof *numbers);
    for (size_t i = 0; i < part->raw_data.count; i++) {
        RawData data = part->raw_data.items[i];
        data.format = formats[data.format];
        numbers[1 + i] = data.format == NONE ? 0 : 1 + builder_add_raw_data(merge->draft, data);
    }
    return numbers;
}

/* From a part's numbers to the sum's. */
typedef struct {
    const uint32_t *events, *stacks, *layouts, *raw_data;
    uint32_t first_thread;
} SumNumbers;

static Waker renumbered(const SumNumbers *numbers, Waker place)
{
    return (Waker){numbers->stacks[place.stack], place.thread + numbers->first_thread, numbers->layouts[place.layout]};
}

static void add_sample(Merge *merge, const Profile *part, Sample sample, const SumNumbers *numbers)
{
    const uint32_t event = numbers->events[sample.event];
    const Waker place = renumbered(numbers, (Waker){sample.stack, sample.thread, sample.layout});
    if (event == NONE)
        return;
    if (sample.wait) {
        builder_add_wait(merge->draft, (Interval){sample.time, sample.weight, place.stack, place.thread, place.layout,
                                                  sample.cpu, sample.wait->state, sample.wait->is_open,
                                                  .waker = renumbered(numbers, sample.wait->waker)});
        return;
    }
    sample.weight = fixed_convert(sample.weight, part->events.items[sample.event].decimals,
                                  merge->draft->events.items[event].decimals);
    sample = (Sample){sample.time,   sample.weight, place.stack,
                      place.thread,  place.layout,  numbers->raw_data[sample.raw_data],
                      sample.merged, sample.cpu,    .event = (uint16_t)event};
    if ((merge->draft->has & NEEDS_SINGLE_SAMPLES) || merge->draft->events.items[event].derivation)
        builder_add_sample(merge->draft, sample);
    else
        sample_merger_add(&merge->merger, &merge->draft->samples, &sample, 1);
}

static void add_samples(Merge *merge, const Profile *part, const uint32_t *events, const uint32_t *stacks,
                        uint32_t first_thread)
{
    AUTO_FREE uint32_t *raw_data = add_fields(merge, part, events), *layouts = indices_new(part->layouts.entries.count);
    for (size_t i = 0; i < part->layouts.entries.count; i++) {
        const Interned *layout = &part->layouts.entries.items[i];
        layouts[i] = builder_add_layout(merge->draft, layout->data, layout->size / sizeof(Placement));
    }
    const SumNumbers numbers = {events, stacks, layouts, raw_data, first_thread};
    for (size_t number = 0; number < profile_first_wait(part) + part->waits.count; number++)
        add_sample(merge, part, profile_sample(part, number), &numbers);
}

/* Rounded up, without decimals. */
static uint64_t total_of(const Profile *profile, uint32_t event)
{
    uint64_t total = 0;
    for (size_t row = 0; row < profile->samples.count; row++)
        total += samples_get(&profile->samples, row).event == event ? profile->samples.weight[row] : 0;
    return total / power_of_ten(profile->events.items[event].decimals) + 1;
}

static void convert_decimals(Profile *sum, uint32_t event, unsigned decimals)
{
    Samples *samples = &sum->samples;
    for (size_t row = 0; row < samples->count; row++)
        if (samples_get(samples, row).event == event)
            samples->weight[row] = fixed_convert(samples->weight[row], sum->events.items[event].decimals, decimals);
    sum->events.items[event].decimals = (uint8_t)decimals;
}

/* The sum gets the decimals of the finer input. */
static void share_decimals(const Merge *merge, const Profile *part, const uint32_t *events)
{
    for (uint32_t i = 0; i < part->events.count; i++) {
        unsigned wanted =
            events[i] == NONE ? 0 : MAX(part->events.items[i].decimals, merge->draft->events.items[events[i]].decimals);
        if (wanted)
            convert_decimals(merge->draft, events[i],
                             decimals_that_fit(total_of(merge->draft, events[i]) + total_of(part, i), wanted));
    }
}

void merge_add(Merge *merge, const Profile *part, const uint32_t *events, bool is_baseline, Binaries *binaries)
{
    const Needs shared = NEEDS_LINES | NEEDS_SINGLE_SAMPLES;
    CHECK(!(merge->draft->has & shared & ~part->has) && !profile_baseline(part));
    count_warnings(merge, &part->warnings, merge->code.part_count, profile_run(part)->path);
    uint32_t first_thread = vec_next_index(&merge->draft->threads);
    add_runs_and_threads(merge, part, is_baseline);
    CodeIds ids = code_merge_add(&merge->code, part, is_baseline);
    share_decimals(merge, part, events);
    add_samples(merge, part, events, ids.stacks, first_thread);
    if (binaries)
        binaries_absorb(merge->binaries, binaries, ids.dsos);
    code_ids_free(&ids);
    merge->sample_count += count_samples(part);
    merge->draft->is_partial |= part->is_partial;
    merge->draft->is_stitched |= part->is_stitched;
}

static void merge_free(Merge *merge)
{
    code_merge_free(&merge->code);
    sample_merger_free(&merge->merger);
    interner_free(&merge->warnings);
    vec_free(&merge->warners);
    free(merge);
}

const Profile *merge_finish(Merge *merge, const SearchOptions *search)
{
    Profile *draft = merge->draft;
    add_warnings(merge);
    match_runs(&merge->code);
    match_sources(draft, search, merge->code.dso_parts.items);
    line_up_runs(draft);
    join_waits_of_slices(draft);
    merge_free(merge);
    return builder_finish(draft);
}

void merge_abandon(Merge *merge)
{
    profile_free(merge->draft);
    merge_free(merge);
}
