#include "model/profile.h"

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
    interner_free(&profile->layouts);
    interner_free(&profile->strings);
    arena_free(&profile->stack_memory);
    machine_free(profile->machine);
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
        [END_STITCHED] = "stitched",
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

void profile_summarize(Profile *profile)
{
    uint64_t start = UINT64_MAX, end = 0;
    vec_foreach (event, &profile->events)
        event->sample_count = 0;
    vec_foreach (sample, &profile->samples) {
        profile->events.items[sample->event].sample_count++;
        if (sample->time && sample->time < TIME_MADE_UP) {
            start = MIN(start, sample->time);
            end = MAX(end, sample->time);
        }
    }
    profile->start_time = MIN(start, end);
    profile->end_time = end;
}
