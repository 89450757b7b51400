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

#define FILL(name, Type, usual, first, end)                                                                            \
    for (size_t other = first; other < (end); other++)                                                                 \
        samples->name[other] = usual;
#define ADD_COLUMN(name, Type, usual)                                                                                  \
    {                                                                                                                  \
        GROW(name, Type, usual) FILL(name, Type, usual, 0, samples->count)                                             \
    }

void samples_set(Samples *samples, size_t row, const Sample *sample)
{
#define SET(name, Type, usual) samples->name[row] = sample->name;
#define SET_IF_UNUSUAL(name, Type, usual)                                                                              \
    if (!samples->name && sample->name != (usual))                                                                     \
        ADD_COLUMN(name, Type, usual)                                                                                  \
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
#define APPEND(name, Type, usual)                                                                                      \
    if (more->name && !samples->name)                                                                                  \
        ADD_COLUMN(name, Type, usual)                                                                                  \
    if (more->name)                                                                                                    \
        memcpy(samples->name + samples->count, more->name, more->count * sizeof(Type));                                \
    else if (samples->name)                                                                                            \
    FILL(name, Type, usual, samples->count, samples->count + more->count)
    SAMPLE_COLUMNS(APPEND, APPEND)
    samples->count += more->count;
}

void samples_free(Samples *samples)
{
#define FREE(name, Type, usual) free(samples->name);
    SAMPLE_COLUMNS(FREE, FREE)
    *samples = (Samples){0};
}

void samples_edit(Samples *samples, SampleEditor *edit, void *context)
{
    samples_edit_from(samples, 0, edit, context);
}

void samples_edit_from(Samples *samples, size_t first, SampleEditor *edit, void *context)
{
    size_t kept = first;
    for (size_t row = first; row < samples->count; row++) {
        Sample sample = samples_get(samples, row);
        if (edit(context, &sample))
            samples_set(samples, kept++, &sample);
    }
    samples->count = kept;
}

static void sort_together(Samples *samples, Range rows)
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
        order[i].row = i;
    }
    sort_by_leading_key(order, count, sizeof *order);
    AUTO_FREE void *before = xreallocarray(NULL, count, sizeof(uint64_t));
#define REORDER(name, Type, usual)                                                                                     \
    if (samples->name) {                                                                                               \
        const Type *from = memcpy(before, samples->name + first, count * sizeof(Type));                                \
        Type *restrict to = samples->name + first;                                                                     \
        for (size_t i = 0; i < count; i++)                                                                             \
            to[i] = from[order[i].row];                                                                                \
    }
    SAMPLE_COLUMNS(REORDER, REORDER)
}

/* Of those rows, which are in order, the first that is later. */
static size_t first_row_after(const Samples *samples, Range rows, uint64_t time)
{
    const struct {
        const struct {
            uint64_t time;
        } * items;
        size_t count;
    } times = {(const void *)(samples->time + rows.start), rows.end - rows.start};
    return rows.start + vec_count_up_to(&times, time, time);
}

/* A row of a recording lies near its place, so a few rows at a time are sorted, in the CPU's cache, together with the
 * earlier ones that they overlap. They are never fewer than those, which bounds the work that is done twice. */
void samples_sort(Samples *samples, Range rows)
{
    enum { FEWEST = 1 << 14 };
    for (size_t sorted = rows.start, end = sorted; sorted < rows.end; sorted = end) {
        uint64_t earliest = UINT64_MAX;
        size_t overlap = 0;
        while (end < rows.end && end - sorted < MAX(FEWEST, 2 * overlap)) {
            for (const size_t stop = MIN(end + FEWEST, rows.end); end < stop; end++)
                earliest = MIN(earliest, samples->time[end]);
            overlap = sorted - first_row_after(samples, (Range){rows.start, sorted}, earliest);
        }
        sort_together(samples, (Range){sorted - overlap, end});
    }
}

void samples_merge(Samples *samples, Range rows, size_t middle)
{
    if (middle > rows.start && middle < rows.end)
        sort_together(samples, (Range){first_row_after(samples, (Range){rows.start, middle}, samples->time[middle]),
                                       first_row_after(samples, (Range){middle, rows.end}, samples->time[middle - 1])});
}

Samples samples_from(const Samples *samples, size_t first)
{
#define FROM(name, Type, usual) .name = samples->name ? samples->name + first : NULL,
    return (Samples){samples->count - first, samples->capacity - first, SAMPLE_COLUMNS(FROM, FROM)};
}

/* NOLINTEND(bugprone-macro-parentheses) */

size_t samples_before(const Samples *samples, uint64_t time)
{
    return time && samples->count ? first_row_after(samples, (Range){0, samples->count}, time - 1) : 0;
}
