#include "ui/text/states.h"

static const struct {
    const char *full, *narrow;
} words[STATES] = {[STATE_RUNNING] = {"running", "running"},
                   [STATE_BLOCKED] = {"blocked", "blocked"},
                   [STATE_PREEMPTED] = {"preempted", "preempt"}};

const char *state_word(State state)
{
    return words[state].full;
}

static State greatest_state(const SeriesList *series, const Cost *cost)
{
    State greatest = STATE_RUNNING;
    for (State state = STATE_BLOCKED; state < STATES; state++)
        greatest = cost_in_state(series, cost, state) > cost_in_state(series, cost, greatest) ? state : greatest;
    return greatest;
}

static long rounded_share(const SeriesList *series, const Cost *cost, State state)
{
    return lround(percent_of(cost_in_state(series, cost, state), cost->weight));
}

static void add_greatest(const SeriesList *series, const Cost *cost, bool is_full, Buffer *text)
{
    State state = greatest_state(series, cost);
    long share = rounded_share(series, cost, state);
    if (share == 100)
        buffer_add(text, words[state].full);
    else if (cost->weight)
        buffer_printf(text, "%ld%% %s", share, is_full ? words[state].full : words[state].narrow);
}

void write_state(const CostCell *cell, Buffer *text)
{
    add_greatest(&cell->columns->result->series, cell->cost, false, text);
}

void write_full_state(const CostCell *cell, Buffer *text)
{
    add_greatest(&cell->columns->result->series, cell->cost, true, text);
    buffer_add(text, cell->cost->weight || !cell->columns->is_listing ? "" : "-");
}

void add_state_split(const SeriesList *series, const Cost *cost, SplitWording wording, Buffer *text)
{
    enum { SMALL_PERCENT = 10 };
    size_t start = text->count;
    for (State state = 0; series->has_states && state < STATES; state++) {
        long share = rounded_share(series, cost, state);
        if (share >= (wording == SPLIT_IN_FULL ? 1 : SMALL_PERCENT) &&
            (wording != SPLIT_TO_GREATEST || state == greatest_state(series, cost)))
            buffer_printf(text, "%s%ld%% %s", text->count > start ? ", " : "", share, words[state].full);
    }
}
