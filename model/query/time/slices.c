#include "model/query/time/slices.h"

Slices slices_across(Range time, size_t count)
{
    count = MAX(count, 1);
    return (Slices){time.start, (MAX(time.end - time.start, 1) - 1) / count + 1, (uint32_t)count};
}

Slices slices_in_columns(Range time, uint64_t origin, uint64_t period, uint32_t rows)
{
    const uint64_t start = time.start - (time.start - MIN(origin, time.start)) % period;
    return (Slices){start, period / rows, (uint32_t)((MAX(time.end - start, 1) - 1) / period + 1) * rows};
}

uint64_t round_period(uint64_t duration, uint32_t columns)
{
    static const uint64_t digits[] = {1, 2, 5};
    for (uint64_t power = 10000; power <= UINT64_MAX / 10; power *= 10)
        for (size_t i = 0; i < ARRAY_LENGTH(digits); i++)
            if ((MAX(duration, 1) - 1) / (digits[i] * power) < columns)
                return digits[i] * power;
    return UINT64_MAX / 2;
}

static uint64_t slice_start(Slices slices, uint64_t slice)
{
    uint64_t time;
    return __builtin_mul_overflow(slice, slices.step, &time) || __builtin_add_overflow(time, slices.start, &time)
               ? UINT64_MAX
               : time;
}

Range slices_time(Slices slices, uint32_t first, uint32_t last)
{
    return (Range){slice_start(slices, first), slice_start(slices, last + 1ULL)};
}

SlicePart slice_part(const Result *result, const Sample *sample, const Slices *slices, uint32_t slice)
{
    const SlicePart none = {.slice = NONE};
    if (!time_is_real(sample->time))
        return none;
    if (!filter_weighs_time(&result->filter, sample)) {
        const uint64_t index = (sample->time - slices->start) / slices->step;
        return sample->time >= slices->start && index < slices->count ? (SlicePart){(uint32_t)index, sample->weight}
                                                                      : none;
    }
    slice = slice == NONE ? slice_at(*slices, sample->time) : slice;
    const Range part = range_common(slices_time(*slices, slice, slice), interval_time(sample->wait));
    return slice < slices->count && range_length(part)
               ? (SlicePart){slice, cover_overlap(&result->filter.time.kept, sample->wait->thread, part)}
               : none;
}

uint64_t period_in_time(const Result *result, const PassingSamples *at)
{
    const Event *event = &result->profile->events.items[at->sample.event];
    return event->unit == UNIT_NANOSECONDS        ? profile_sample(result->profile, at->number).weight
           : event->is_frequency && event->period ? 1000000000 / event->period
                                                  : 0;
}
