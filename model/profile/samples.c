#include "model/profile/samples.h"

#include "base/sort.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members */

void samples_reserve(Samples *samples, size_t more)
{
    if (samples->time && samples->count + more <= samples->capacity)
        return;
    samples->capacity = MAX(MAX(samples->count + more, 8), samples->capacity + samples->capacity / 2);
#define GROW(name, Type, usual) samples->name = xreallocarray(samples->name, samples->capacity, sizeof(Type));
#define GROW_IF_THERE(name, Type, usual)                                                                               \
    if (samples->name)                                                                                                 \
    GROW(name, Type, usual)
    SAMPLE_COLUMNS(GROW, GROW_IF_THERE)
}

void samples_set(Samples *samples, size_t row, const Sample *sample)
{
#define SET(name, Type, usual) samples->name[row] = sample->name;
#define SET_IF_UNUSUAL(name, Type, usual)                                                                              \
    if (!samples->name && sample->name != (usual)) {                                                                   \
        GROW(name, Type, usual)                                                                                        \
        for (size_t other = 0; other < samples->count; other++)                                                        \
            samples->name[other] = usual;                                                                              \
    }                                                                                                                  \
    if (samples->name)                                                                                                 \
    SET(name, Type, usual)
    SAMPLE_COLUMNS(SET, SET_IF_UNUSUAL)
}

void samples_add(Samples *samples, const Sample *sample)
{
    samples_reserve(samples, 1);
    samples_set(samples, samples->count, sample);
    samples->count++;
}

void samples_add_all(Samples *samples, const Samples *more)
{
    samples_reserve(samples, more->count);
    for (size_t row = 0; row < more->count; row++) {
        const Sample sample = samples_get(more, row);
        samples_add(samples, &sample);
    }
}

void samples_free(Samples *samples)
{
#define FREE(name, Type, usual) free(samples->name);
    SAMPLE_COLUMNS(FREE, FREE)
    *samples = (Samples){0};
}

void samples_edit(Samples *samples, SampleEditor *edit, void *context)
{
    size_t kept = 0;
    for (size_t row = 0; row < samples->count; row++) {
        Sample sample = samples_get(samples, row);
        if (edit(context, &sample))
            samples_set(samples, kept++, &sample);
    }
    samples->count = kept;
}

void samples_sort(Samples *samples, Range rows)
{
    size_t first = rows.start, count = rows.end - first, in_order = 1;
    while (in_order < count && samples->time[first + in_order - 1] <= samples->time[first + in_order])
        in_order++;
    if (in_order >= count)
        return;
    AUTO_FREE struct {
        uint64_t time, row;
    } *order = xreallocarray(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i].time = samples->time[first + i];
        order[i].row = first + i;
    }
    sort_by_leading_key(order, count, sizeof *order);
    /* The times have served, and make room for each column in turn. */
#define REORDER(name, Type, usual)                                                                                     \
    for (size_t i = 0; samples->name && i < count; i++)                                                                \
        order[i].time = samples->name[order[i].row];                                                                   \
    for (size_t i = 0; samples->name && i < count; i++)                                                                \
        samples->name[first + i] = (Type)order[i].time;
    SAMPLE_COLUMNS(REORDER, REORDER)
}

Samples samples_from(const Samples *samples, size_t first)
{
#define FROM(name, Type, usual) .name = samples->name ? samples->name + first : NULL,
    return (Samples){samples->count - first, samples->capacity - first, SAMPLE_COLUMNS(FROM, FROM)};
}

/* NOLINTEND(bugprone-macro-parentheses) */

size_t samples_before(const Samples *samples, uint64_t time)
{
    const struct {
        const struct {
            uint64_t time;
        } * items;
        size_t count;
    } times = {(const void *)samples->time, samples->count};
    return time ? vec_count_up_to(&times, time, time - 1) : 0;
}
