/* Samples as columns. Each has a time, a weight, a stack and a thread; the other columns exist only where an input has
 * something to put in them. */
#pragma once

#include "base/range.h"

enum { NO_CPU = UINT16_MAX };

/* Each with its type and the value that it has where the column is missing. */
#define SAMPLE_COLUMNS(REQUIRED, OPTIONAL)                                                                             \
    REQUIRED(time, uint64_t, 0)                                                                                        \
    REQUIRED(weight, uint64_t, 0)                                                                                      \
    REQUIRED(stack, uint32_t, 0)                                                                                       \
    REQUIRED(thread, uint32_t, 0)                                                                                      \
    OPTIONAL(layout, uint32_t, 0)                                                                                      \
    OPTIONAL(raw_data, uint32_t, 0)                                                                                    \
    OPTIONAL(merged, uint32_t, 0)                                                                                      \
    OPTIONAL(cpu, uint16_t, NO_CPU)                                                                                    \
    OPTIONAL(event, uint16_t, 0)

/* One row. */
typedef struct {
    uint64_t time, weight;
    uint32_t stack, thread;
    uint32_t layout;   /* an array of Placement in the profile's `layouts` */
    uint32_t raw_data; /* 0, or 1 + an index into the profile's */
    uint32_t merged;   /* how many more samples share the row, where single ones are not needed */
    uint16_t cpu, event;
    const struct Interval *wait; /* never in a table: the wait that profile_sample() has made this of, or NULL */
} Sample;

#define DECLARE_COLUMN(name, Type, usual) Type *name; /* NOLINT(bugprone-macro-parentheses): it is a declaration */

/* A zeroed table is empty. */
typedef struct {
    size_t count, capacity;
    SAMPLE_COLUMNS(DECLARE_COLUMN, DECLARE_COLUMN)
} Samples;

static inline Sample samples_get(const Samples *samples, size_t row)
{
#define GET_REQUIRED(name, Type, usual) .name = samples->name[row],
#define GET_OPTIONAL(name, Type, usual) .name = samples->name ? samples->name[row] : (usual),
    return (Sample){SAMPLE_COLUMNS(GET_REQUIRED, GET_OPTIONAL)};
}

void samples_set(Samples *samples, size_t row, const Sample *sample);
void samples_add(Samples *samples, const Sample *sample);
void samples_add_all(Samples *samples, const Samples *more);
void samples_reserve(Samples *samples, size_t more);
void samples_free(Samples *samples);

/* Keeps those for which it returns true. It may change them. */
typedef bool SampleEditor(void *context, Sample *sample);
void samples_edit(Samples *samples, SampleEditor *edit, void *context);
/* The same, but rows before `first` stay as they are. */
void samples_edit_from(Samples *samples, size_t first, SampleEditor *edit, void *context);

/* Puts some rows in time order. Those of one time keep theirs. */
void samples_sort(Samples *samples, Range rows);
/* The same, if those before `middle` are in order, and the others too. */
void samples_merge(Samples *samples, Range rows, size_t middle);
/* Of a table that is in time order, how many rows are earlier. */
size_t samples_before(const Samples *samples, uint64_t time);
/* The rows from that one on, in the table's own memory. */
Samples samples_from(const Samples *samples, size_t first);
