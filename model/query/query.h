/* What the user asks of a profile. It is plain data, so it can be copied for undo and written as a command line.
 * A query does not own its strings, and any of them may be NULL. */
#pragma once

#include "base/memory.h"

typedef enum { ORDER_CALLEE, ORDER_CALLER } Order;
typedef enum { GROUP_FUNCTION, GROUP_LINE, GROUP_ADDRESS } GroupBy;
typedef enum { DSO_MODE_LEAF, DSO_MODE_STACK, DSO_MODE_FRAMES } DsoMode;
typedef enum { SORT_SELF, SORT_TOTAL, SORT_NAME, SORT_CHANGE } SortBy;

enum { MOST_PATTERNS = 16 };

typedef struct {
    const char *items[MOST_PATTERNS];
    size_t count;
} PatternList;

typedef struct {
    /* Which samples. */
    const char *event;
    bool all_events;
    const char *comm, *pid, *tid, *cpu, *time;
    const char *dso, *dsos;
    DsoMode dso_mode;
    const char *symbol;
    PatternList focus, drop;

    /* Which frames. */
    bool no_kernel;
    uint32_t max_stack;
    bool no_inline;
    bool keeps_repeats; /* a part inlined into its own function stays a frame, as `script` has it */
    GroupBy group_by;
    bool fold_recursion;

    /* How they are shown. */
    Order order;
    SortBy sort;
    bool children; /* functions are weighed by their Total, whatever they are sorted by */
    bool is_relative;
    double percent_limit;
    uint32_t depth;
} Query;

/* Self then includes the cost of hidden callees. */
static inline bool query_hides_frames(const Query *query)
{
    return query->no_kernel || (query->dso_mode == DSO_MODE_FRAMES && (query->dso || query->dsos));
}

static inline bool query_ranks_by_total(const Query *query)
{
    return query->children || query->sort == SORT_TOTAL;
}

/* Whether it judges samples by more than their event and stack. */
static inline bool query_filters_samples(const Query *query)
{
    return query->comm || query->pid || query->tid || query->cpu || query->time;
}
