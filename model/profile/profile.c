#include "model/profile/profile.h"

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    vec_foreach (source, &profile->sources) {
        if (source->text)
            source_text_free(source->text);
        free(source->text);
    }
    warnings_free(&profile->warnings);
    vec_free(&profile->events);
    vec_free(&profile->dsos);
    vec_free(&profile->dso_families);
    vec_free(&profile->functions);
    vec_free(&profile->locations);
    vec_free(&profile->frames);
    vec_free(&profile->sources);
    vec_free(&profile->stacks);
    vec_free(&profile->threads);
    vec_free(&profile->samples);
    vec_free(&profile->merged_counts);
    interner_free(&profile->layouts);
    interner_free(&profile->strings);
    arena_free(&profile->stack_memory);
    machine_free(profile->machine);
    free(profile->stack_costs);
    free((void *)profile->labels[0]);
    free((void *)profile->labels[1]);
    free(profile);
}

const char *stack_end_name(StackEnd end)
{
    static const char *const names[END_KINDS] = {
        [END_COMPLETE] = "complete",     [END_DUMP_EXHAUSTED] = "dump-exhausted",
        [END_NO_BINARY] = "no-binary",   [END_NO_CFI] = "no-cfi",
        [END_NO_MAPPING] = "no-mapping", [END_BAD_FRAME] = "bad-frame",
        [END_MAX_STACK] = "max-stack",   [END_RECORDED] = "recorded",
        [END_STITCHED] = "stitched",     [END_STACK_SWITCH] = "stack-switch",
    };
    return names[end];
}

uint64_t sample_runtime_address(const Profile *profile, const Sample *sample, uint32_t depth)
{
    const Interned *layout = &profile->layouts.entries.items[sample->layout];
    const struct {
        const Placement *items;
        size_t count;
    } placements = {layout->data, layout->size / sizeof(Placement)};
    size_t count = vec_count_up_to(&placements, depth, depth);
    uint32_t location = profile->stacks.items[sample->stack].locations[depth];
    return profile->locations.items[location].address + (count ? placements.items[count - 1].bias : 0);
}

typedef struct {
    uint64_t count, periods, bits;
} Tally;

static void count_events(Profile *profile)
{
    AUTO_FREE Tally *tallies = xcalloc(profile->events.count, sizeof *tallies);
    uint64_t start = UINT64_MAX, end = 0;
    const Sample *sample = profile->samples.items;
    for (size_t left = profile->samples.count; left;) {
        uint16_t event = sample->event;
        Tally tally = tallies[event];
        for (; left && sample->event == event; sample++, left--) {
            tally.count += sample_multiplicity(profile, sample);
            tally.periods += sample->period;
            tally.bits |= tally.periods | sample->period;
            if (sample->time && sample->time < TIME_MADE_UP) {
                start = MIN(start, sample->time);
                end = MAX(end, sample->time);
            }
        }
        tallies[event] = tally;
    }
    for (size_t i = 0; i < profile->events.count; i++) {
        profile->events.items[i].sample_count = tallies[i].count;
        profile->events.items[i].periods_overflow = tallies[i].bits > INT64_MAX;
    }
    profile->start_time = MIN(start, end);
    profile->end_time = end;
}

const Cost *profile_stack_costs(Profile *profile, uint32_t event)
{
    if (profile->stack_costs && profile->weighed_event == event)
        return profile->stack_costs;
    free(profile->stack_costs);
    Cost *costs = profile->stack_costs = xcalloc(profile->stacks.count, sizeof *costs);

    const Thread *threads = profile->baseline_path ? profile->threads.items : NULL;
    profile_foreach_sample (sample, profile) {
        if (event != NONE && sample->event != event)
            continue;
        Cost *cost = &costs[sample->stack];
        cost_add_sample(cost, sample->period, threads && threads[sample->thread].is_baseline);
        cost->count += sample_multiplicity(profile, sample) - 1;
    }
    profile->weighed_event = profile->interruption.has_happened ? UINT64_MAX : event;
    return costs;
}

uint32_t profile_first_event(const Profile *profile)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].sample_count)
            return i;
    return 0;
}

void profile_summarize(Profile *profile)
{
    count_events(profile);
    free(profile->stack_costs);
    profile->stack_costs = NULL;
    profile_stack_costs(profile, profile_first_event(profile));
}
