/* A query's filters, worked out for one profile. */
#pragma once

#include "model/profile/profile.h"
#include "model/query/pattern.h"
#include "model/query/query.h"
#include "model/query/ranges.h"

/* In the order that they apply. */
typedef enum {
    PASSES,
    FAILS_EVENT,
    FAILS_THREAD,
    FAILS_CPU,
    FAILS_TIME,
    FAILS_DSO,
    FAILS_SYMBOL,
    FAILS_FOCUS,
    FAILS_DROP,
    FAILS_KERNEL
} Verdict;

typedef struct {
    uint32_t event; /* NONE for all */
    bool *thread_passes;
    Ranges cpus, times;
    bool has_dso_filter, keeps_unmapped, has_stack_filter;
    bool *dso_matches; /* the pattern, before any `!` */
    bool *dso_is_hidden;
    bool is_negated;
    uint64_t *marks; /* for each location, a bit for each symbol pattern that one of its frames matches */
} Filter;

bool filter_init(Filter *filter, Profile *profile, const Query *query, Error *error);
void filter_free(Filter *filter);

static inline Verdict filter_judge_sample(const Filter *filter, const Sample *sample)
{
    if (filter->event != NONE && sample->event != filter->event)
        return FAILS_EVENT;
    if (!filter->thread_passes[sample->thread])
        return FAILS_THREAD;
    if (filter->cpus.count && !ranges_hold(&filter->cpus, sample->cpu))
        return FAILS_CPU;
    return filter->times.count && !ranges_hold(&filter->times, sample->time) ? FAILS_TIME : PASSES;
}

Verdict filter_judge_stack(const Filter *filter, const Profile *profile, const Query *query, const Stack *stack);

/* Sets a flag for each DSO that the pattern matches. A leading `!` is not part of the pattern. */
bool filter_match_dsos(const Profile *profile, const char *pattern, bool *matches, PatternError *error);

/* The same for each function. A function's whole name or label is taken literally. */
bool filter_match_functions(Profile *profile, const char *pattern, bool *matches, PatternError *error);

/* The event that a name picks, the first with samples for NULL; NONE with the list of events if there is none. */
uint32_t filter_find_event(const Profile *profile, const char *name, Error *error);

/* Appends the options that a verdict stands for, such as "--dso 'libc'". */
void filter_describe(const Query *query, Verdict verdict, Buffer *text);
