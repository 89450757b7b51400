/* What the user asks of a profile. It is plain data, so it can be copied for undo. A query does not own its strings,
 * and any of them may be NULL. A zeroed query has every default. Each member has a row in fields.c. */
#pragma once

#include "base/memory.h"
#include "base/text.h"

typedef enum { ORDER_CALLEE, ORDER_CALLER } Order;
typedef enum { GROUP_FUNCTION, GROUP_LINE, GROUP_ADDRESS, GROUP_FILE, GROUP_DSO, GROUP_KINDS } GroupBy;
typedef enum {
    SPLIT_NONE,
    SPLIT_COMM,
    SPLIT_PROCESS,
    SPLIT_THREAD,
    SPLIT_CPU,
    SPLIT_STATE,
    SPLIT_RUN,
    SPLIT_FIELD,
    SPLIT_KINDS
} SplitBy;
typedef enum { WEIGHT_PERIOD, WEIGHT_SAMPLES, WEIGHT_FIELD } WeightKind;
typedef enum { DSO_MODE_LEAF, DSO_MODE_STACK, DSO_MODE_FRAMES, DSO_MODES } DsoMode;
typedef enum { SORT_SELF, SORT_TOTAL, SORT_NAME, SORT_CHANGE, SORT_MAGNITUDE, SORT_RATIO } SortBy;
typedef enum { PERCENT_ABSOLUTE, PERCENT_RELATIVE } Percentage;

enum { MOST_PATTERNS = 16 };

typedef struct {
    const char *items[MOST_PATTERNS];
    size_t count;
} PatternList;

typedef struct {
    /* Which samples. */
    const char *event;
    bool all_events;
    const char *events, *ratio; /* side by side with it; see event_choice.h */
    WeightKind weight;
    const char *weight_field; /* "field:NAME", if that is the weight */
    const char *comm, *pid, *tid, *cpu, *time;
    const char *spans; /* what they are; see spans/sources.h */
    PatternList idle_in;
    double slowest;   /* the percentage of them that is kept, or 0 */
    const char *span; /* the start of the one that is kept */
    bool vs_rest;     /* what the time or the spans keep is the new side of a diff */
    const char *states;
    bool no_idle;
    PatternList waiting_in;
    const char *chosen_waits; /* more exact than waiting_in, while the profile stays the same: see waiters.h */
    const char *dso, *dsos;
    DsoMode dso_mode;
    const char *symbol;
    PatternList focus, drop;

    /* Which frames. */
    const char *root;
    PatternList prune, hide;
    bool no_kernel;
    bool wait_frames;
    bool keeps_wait_frames; /* as exports do; filters still take the place of the wait for the leaf */
    bool my_code;
    PatternList my_code_paths;
    uint32_t max_stack;
    bool no_inline;
    bool keeps_repeats; /* a part inlined into its own function stays a frame, as `script` has it */
    GroupBy group_by;
    bool joins_instances;
    SplitBy split_by;
    const char *split_field; /* like weight_field */
    bool fold_recursion;

    /* How they are shown. */
    Order order;
    bool order_is_chosen; /* otherwise a view may have its own default */
    SortBy sort;
    bool children; /* functions are weighed by their Total, whatever they are sorted by */
    Percentage percentage;
    double percent_limit;
    uint32_t depth;
} Query;

#define FIELD_PREFIX "field:"

/* These are NULL unless the query asks for a field. */
static inline const char *query_weight_field(const Query *query)
{
    return query->weight == WEIGHT_FIELD ? query->weight_field + sizeof FIELD_PREFIX - 1 : NULL;
}

static inline const char *query_split_field(const Query *query)
{
    return query->split_by == SPLIT_FIELD ? query->split_field + sizeof FIELD_PREFIX - 1 : NULL;
}

static inline bool query_names_fields(const Query *query)
{
    return query->weight == WEIGHT_FIELD || query->split_by == SPLIT_FIELD;
}

static inline bool query_picks_spans(const Query *query)
{
    return query->slowest > 0 || query->span;
}

static inline bool query_compares_spans(const Query *query)
{
    return query->vs_rest && query_picks_spans(query);
}

/* Whether it keeps a part of the time, which --vs-rest can compare with the rest. */
static inline bool query_picks_times(const Query *query)
{
    return query->time || query_picks_spans(query);
}

/* What follows the prefix in --spans, or NULL. */
static inline const char *query_spans_after(const Query *query, const char *prefix)
{
    return query->spans && starts_with(query->spans, prefix) ? query->spans + strlen(prefix) : NULL;
}

static inline const char *query_span_log(const Query *query)
{
    return query_spans_after(query, "file:");
}

static inline const char *query_span_event(const Query *query)
{
    return query_spans_after(query, "event:");
}

static inline bool query_hides_dsos(const Query *query)
{
    return query->dso_mode == DSO_MODE_FRAMES && (query->dso || query->dsos);
}

/* Self then includes the cost of hidden callees. */
static inline bool query_hides_frames(const Query *query)
{
    return query->no_kernel || query->my_code || query->hide.count || query->prune.count || query_hides_dsos(query);
}

static inline bool query_ranks_by_total(const Query *query)
{
    return query->children || query->sort == SORT_TOTAL;
}

static inline SortBy query_usual_sort(const Query *query)
{
    return query->children ? SORT_TOTAL : SORT_SELF;
}

static inline bool query_sorts_by_change(const Query *query)
{
    return query->sort == SORT_CHANGE || query->sort == SORT_MAGNITUDE;
}

/* Otherwise a row stands for many functions. */
static inline bool query_rows_are_functions(const Query *query)
{
    return query->group_by < GROUP_FILE;
}
