#include "model/profile/profile.h"

#include "base/text.h"

void profile_free(const Profile *finished)
{
    Profile *profile = (Profile *)finished;
    if (!profile)
        return;
    warnings_free(&profile->warnings);
    vec_free(&profile->runs);
    vec_free(&profile->events);
    vec_free(&profile->dsos);
    vec_free(&profile->functions);
    vec_free(&profile->locations);
    vec_free(&profile->frames);
    vec_free(&profile->sources);
    stack_tree_free(&profile->stacks);
    vec_free(&profile->threads);
    samples_free(&profile->samples);
    samples_free(&profile->derived);
    vec_free(&profile->waits);
    vec_free(&profile->in_time_order);
    interner_free(&profile->layouts);
    vec_free(&profile->formats);
    vec_free(&profile->raw_data);
    arena_free(&profile->field_memory);
    interner_free(&profile->strings);
    arena_free(&profile->memory);
    free(profile);
}

Side profile_side(const Profile *profile, bool is_baseline)
{
    size_t new_count = vec_count_up_to(&profile->runs, is_baseline, false);
    Side side = {.items = profile->runs.items + (is_baseline ? new_count : 0),
                 .count = is_baseline ? profile->runs.count - new_count : new_count};
    uint64_t start = UINT64_MAX, end = 0;
    vec_foreach (run, &side) {
        side.session_count += run == profile->runs.items + run->session;
        side.lost_records += run->lost_records;
        side.lost_samples += run->lost_samples;
        side.lost += MAX(run->lost_records, run->lost_samples);
        if (run->start_time) {
            start = MIN(start, run->start_time + run->time_shift);
            end = MAX(end, run->start_time + run->time_shift + run->duration);
        }
    }
    side.duration = end - MIN(start, end);
    return side;
}

const char *unit_name(Unit unit)
{
    static const char *const names[UNITS] = {"count", "nanoseconds", "bytes"};
    return names[unit];
}

const Run *profile_run_without(const Profile *profile, RunParts parts)
{
    vec_foreach (run, &profile->runs)
        if (parts && (run->lacks & parts) == parts)
            return run;
    return NULL;
}

const Run *profile_imported_run(const Profile *profile)
{
    vec_foreach (run, &profile->runs)
        if (run->format)
            return run;
    return NULL;
}

const char *stack_end_name(StackEnd end)
{
    static const char *const names[END_KINDS] = {
        [END_COMPLETE] = "complete",     [END_DUMP_EXHAUSTED] = "dump-exhausted",
        [END_NO_BINARY] = "no-binary",   [END_NO_CFI] = "no-cfi",
        [END_NO_MAPPING] = "no-mapping", [END_BAD_FRAME] = "bad-frame",
        [END_MAX_STACK] = "max-stack",   [END_RECORDED] = "recorded",
        [END_STITCHED] = "stitched",     [END_STACK_SWITCH] = "stack-switch",
        [END_DEFERRED] = "deferred",     [END_NO_REGISTERS] = "no-registers",
        [END_JFR_DEPTH] = "jfr-depth",
    };
    return names[end];
}

bool dso_holds_generated_code(const Dso *dso)
{
    static const char prefix[] = "jitted-";
    const char *numbers = starts_with(dso->name, prefix) ? dso->name + strlen(prefix) : "";
    return dso->kind == DSO_JIT || text_equal(numbers + strspn(numbers, "0123456789-"), ".so");
}

size_t profile_find_time(const Profile *profile, Range samples, uint64_t time)
{
    while (samples.start < samples.end) {
        size_t middle = samples.start + (samples.end - samples.start) / 2;
        samples = profile_sample(profile, middle).time < time ? (Range){middle + 1, samples.end}
                                                              : (Range){samples.start, middle};
    }
    return samples.start;
}

uint64_t layout_bias(const Profile *profile, uint32_t index, uint32_t depth)
{
    const Interned *layout = &profile->layouts.entries.items[index];
    const struct {
        const Placement *items;
        size_t count;
    } placements = {layout->data, layout->size / sizeof(Placement)};
    size_t count = vec_count_up_to(&placements, depth, depth);
    return count ? placements.items[count - 1].bias : 0;
}

bool profile_can_stitch(const Profile *profile)
{
    const Samples *samples = &profile->samples;
    Map ends_of_task = {0};
    bool found = false;
    for (size_t i = 0; i < samples->count && !found; i++) {
        const Thread *thread = &profile->threads.items[samples->thread[i]];
        StackEnd end = profile->stacks.items[samples->stack[i]].end;
        uint64_t task = (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)thread->tid;
        if (!thread_is_baseline(profile, thread) && (end == END_COMPLETE || end == END_DUMP_EXHAUSTED))
            found = map_intern(&ends_of_task, task, thread->run, end) != end;
    }
    map_free(&ends_of_task);
    return found;
}
