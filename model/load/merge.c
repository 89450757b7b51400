#include "model/load/merge.h"

#include "base/decimal.h"
#include "base/limits.h"
#include "model/load/line_up_runs.h"
#include "model/load/match_runs.h"
#include "model/load/match_sources.h"

/* The parts that gave one warning. */
typedef struct {
    const char *first_name;
    uint32_t first_part, last_part, count;
} Warners;

struct Merge {
    ProfileBuilder *builder;
    const Profile *sum;
    Binaries *binaries;
    CodeMerge code;
    uint64_t sample_count;
    Map rows_by_stack; /* only without single samples */
    Interner warnings;
    VEC(Warners) warners;
};

static void count_warnings(Merge *merge, const Warnings *warnings, uint32_t part, const char *name)
{
    vec_foreach (warning, warnings) {
        uint32_t id = intern(&merge->warnings, *warning, strlen(*warning));
        if (id == merge->warners.count)
            vec_push(&merge->warners, (Warners){intern_name(builder_strings(merge->builder), name), part, NONE, 0});
        merge->warners.items[id].count += merge->warners.items[id].last_part != part;
        merge->warners.items[id].last_part = part;
    }
}

/* A hundred runs of one program lack the same files, which is said once. */
static void add_warnings(const Merge *merge)
{
    Warnings *warnings = builder_warnings(merge->builder);
    for (uint32_t id = 0; id < merge->warners.count; id++) {
        const Warners *by = &merge->warners.items[id];
        const char *text = interned(&merge->warnings, id);
        if (by->count == merge->code.part_count || (!by->first_part && profile_baseline(merge->sum)))
            warnings_add(warnings, "%s", text);
        else if (by->count == 1)
            warnings_add(warnings, "%s: %s", by->first_name, text);
        else
            warnings_add(warnings, "%s and %u more: %s", by->first_name, by->count - 1, text);
    }
}

static uint64_t row_key(const Merge *merge, const Sample *sample)
{
    bool is_baseline = thread_is_baseline(merge->sum, &merge->sum->threads.items[sample->thread]);
    return (uint64_t)sample->detail << 32 | (uint32_t)sample->event << 16 | (uint32_t)sample->state << 1 | is_baseline;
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

Merge *merge_start(ProfileBuilder *builder, Binaries *binaries)
{
    const Profile *sum = builder_draft(builder);
    Merge *merge = xmemdup(
        &(Merge){builder, sum, binaries, code_merge_start(builder), .sample_count = count_samples(sum)}, sizeof *merge);
    count_warnings(merge, &sum->warnings, 0, profile_run(sum)->path);
    warnings_free(builder_warnings(builder));
    for (uint32_t row = 0; !(sum->has & NEEDS_SINGLE_SAMPLES) && row < sum->sample_rows.count; row++)
        map_intern(&merge->rows_by_stack, row_key(merge, &sum->sample_rows.items[row]),
                   sum->sample_rows.items[row].stack, row);
    return merge;
}

static void add_runs_and_threads(const Merge *merge, const Profile *part, bool is_baseline)
{
    uint32_t first_run = vec_next_index(&merge->sum->runs);
    vec_foreach (row, &part->runs) {
        Run run = *row;
        run.is_baseline = is_baseline;
        builder_add_run(merge->builder, run);
    }
    vec_foreach (row, &part->threads) {
        Thread thread = *row;
        thread.run += first_run;
        builder_add_thread(merge->builder, thread);
    }
}

static void add_row(Merge *merge, const Profile *part, Sample sample, uint32_t count)
{
    uint32_t fresh = vec_next_index(&merge->sum->sample_rows);
    uint32_t row = merge->sum->has & NEEDS_SINGLE_SAMPLES
                       ? fresh
                       : map_intern(&merge->rows_by_stack, row_key(merge, &sample), sample.stack, fresh);
    if (row != fresh) {
        builder_add_to_row(merge->builder, row, sample.period, count);
        return;
    }
    const Interned *layout = &part->layouts.entries.items[sample.layout];
    sample.layout = builder_add_layout(merge->builder, layout->data, layout->size / sizeof(Placement));
    builder_add_samples(merge->builder, sample, count);
}

/* Returns the detail that each of the part's raw data gets, in new memory. */
static uint32_t *add_fields(const Merge *merge, const Profile *part, const uint32_t *events)
{
    AUTO_FREE uint32_t *formats = indices_new(part->formats.count);
    for (size_t i = 0; i < part->formats.count && (merge->sum->has & NEEDS_FIELDS); i++) {
        Format format = part->formats.items[i];
        format.event = events[format.event];
        formats[i] = format.event == NONE ? NONE : builder_add_format(merge->builder, format);
    }
    uint32_t *details = xcalloc(1 + part->raw_data.count, sizeof *details);
    for (size_t i = 0; i < part->raw_data.count; i++) {
        RawData data = part->raw_data.items[i];
        data.format = formats[data.format];
        details[1 + i] = data.format == NONE ? 0 : 1 + builder_add_raw_data(merge->builder, data);
    }
    return details;
}

static void add_samples(Merge *merge, const Profile *part, const uint32_t *events, const uint32_t *stacks,
                        uint32_t first_thread)
{
    AUTO_FREE uint32_t *details = add_fields(merge, part, events);
    uint32_t first_waiter = vec_next_index(&merge->sum->waiters);
    vec_foreach (waiter, &part->waiters)
        builder_add_waiter(merge->builder, (Waiter){stacks[waiter->stack], waiter->thread + first_thread});
    for (size_t row = 0; row < part->sample_rows.count; row++) {
        Sample sample = part->sample_rows.items[row];
        if (events[sample.event] == NONE)
            continue;
        bool has_waiter = sample.detail && part->events.items[sample.event].derivation == DERIVED_WOKEN_BY;
        sample.detail = has_waiter ? sample.detail + first_waiter : details[sample_raw_data_number(part, &sample)];
        sample.period = fixed_convert(sample.period, part->events.items[sample.event].decimals,
                                      merge->sum->events.items[events[sample.event]].decimals);
        sample.event = (uint16_t)events[sample.event];
        sample.stack = stacks[sample.stack];
        sample.thread += first_thread;
        add_row(merge, part, sample, profile_row_count(part, row));
    }
}

/* Rounded up, without decimals. */
static uint64_t total_of(const Profile *profile, uint32_t event)
{
    uint64_t total = 0;
    vec_foreach (sample, &profile->sample_rows)
        total += sample->event == event ? sample->period : 0;
    return total / power_of_ten(profile->events.items[event].decimals) + 1;
}

/* The sum gets the decimals of the finer input. */
static void share_decimals(const Merge *merge, const Profile *part, const uint32_t *events)
{
    for (uint32_t i = 0; i < part->events.count; i++) {
        unsigned wanted =
            events[i] == NONE ? 0 : MAX(part->events.items[i].decimals, merge->sum->events.items[events[i]].decimals);
        if (wanted)
            builder_convert_event_decimals(
                merge->builder, events[i],
                decimals_that_fit(total_of(merge->sum, events[i]) + total_of(part, i), wanted));
    }
}

void merge_add(Merge *merge, const Profile *part, const uint32_t *events, bool is_baseline, Binaries *binaries)
{
    const Needs shared = NEEDS_LINES | NEEDS_SINGLE_SAMPLES;
    CHECK(!(merge->sum->has & shared & ~part->has) && !profile_baseline(part));
    count_warnings(merge, &part->warnings, merge->code.part_count, profile_run(part)->path);
    uint32_t first_thread = vec_next_index(&merge->sum->threads);
    add_runs_and_threads(merge, part, is_baseline);
    CodeIds ids = code_merge_add(&merge->code, part, is_baseline);
    share_decimals(merge, part, events);
    add_samples(merge, part, events, ids.stacks, first_thread);
    if (binaries)
        binaries_absorb(merge->binaries, binaries, ids.dsos);
    code_ids_free(&ids);
    merge->sample_count += count_samples(part);
    if (part->is_partial)
        builder_mark_partial(merge->builder);
    if (part->is_stitched)
        builder_mark_stitched(merge->builder);
}

static void merge_free(Merge *merge)
{
    code_merge_free(&merge->code);
    map_free(&merge->rows_by_stack);
    interner_free(&merge->warnings);
    vec_free(&merge->warners);
    free(merge);
}

const Profile *merge_finish(Merge *merge, const SearchOptions *search)
{
    ProfileBuilder *builder = merge->builder;
    add_warnings(merge);
    match_runs(builder, merge->code.dso_parts.items);
    match_sources(builder, search, merge->code.dso_parts.items);
    line_up_runs(builder);
    merge_free(merge);
    return builder_finish(builder);
}

void merge_abandon(Merge *merge)
{
    builder_abandon(merge->builder);
    merge_free(merge);
}
