#include "model/query/spans/parts.h"

#include "model/profile/events.h"
#include "model/query/filter/time_cover.h"
#include "model/query/spans/sources.h"

enum { MOST_NAMES = 8, DEEPEST_SEARCH = 64 };

/* The time of one stack in one state. */
typedef struct {
    uint64_t weight;
    uint32_t stack;
    State state;
} Share;

typedef struct {
    const Profile *profile;
    const FrameOfStack *wait_places;
    const uint32_t *lives;
    const bool *thread_passes;
    Cancel *cancel;
    uint64_t in[STATES];
    VEC(Share) shares;
    Map index, sampled_lives;
} PartTally;

/* Running is put down to the innermost function outside the kernel, as waits are. */
static FrameOfStack running_place(const Profile *profile, const Stack *stack)
{
    uint32_t depth = 0;
    while (depth + 1 < stack->depth && dso_is_kernel(stack_dso(profile, stack, depth)))
        depth++;
    return (FrameOfStack){stack->depth - 1 - depth, 0};
}

static void add_share(PartTally *tally, uint32_t stack, State state, uint64_t weight)
{
    const uint32_t index = map_intern(&tally->index, stack, state, vec_next_index(&tally->shares));
    if (index == tally->shares.count)
        vec_push(&tally->shares, (Share){0, stack, state});
    tally->shares.items[index].weight += weight;
    tally->in[state] += weight;
}

typedef struct {
    uint64_t weight;
    uint32_t functions[MOST_NAMES]; /* innermost first, and NONE past the root */
} NamedShare;

typedef VEC(NamedShare) NamedShares;

static void list_functions(const PartTally *tally, const Share *share, IndexVec *chain)
{
    const Stack *stack = &tally->profile->stacks.items[share->stack];
    const FrameOfStack place = share->state == STATE_RUNNING
                                   ? running_place(tally->profile, stack)
                                   : wait_place_shown(tally->profile, stack, tally->wait_places[share->stack]);
    chain->count = 0;
    stack_list_functions(tally->profile, stack, place, DEEPEST_SEARCH, chain);
}

/* The functions that have more than half of the time in that state, callees included. */
static Map find_majorities(const PartTally *tally, State state)
{
    VEC(uint64_t) totals = {0};
    Map index = {0}, counted_for = {0}, majorities = {0};
    IndexVec chain = {0};
    for (uint32_t i = 0; i < tally->shares.count; i++) {
        const Share *share = &tally->shares.items[i];
        if (share->state != state)
            continue;
        list_functions(tally, share, &chain);
        vec_foreach (function, &chain) {
            const uint32_t at = map_intern(&index, *function, 0, vec_next_index(&totals));
            if (at == totals.count)
                vec_push(&totals, 0);
            totals.items[at] += map_get(&counted_for, *function, 0) == i ? 0 : share->weight;
            map_set(&counted_for, *function, 0, i);
            if (totals.items[at] > tally->in[state] / 2)
                map_set(&majorities, *function, 0, true);
        }
    }
    vec_free(&totals);
    vec_free(&chain);
    map_free(&index);
    map_free(&counted_for);
    return majorities;
}

/* Each starts at its innermost function that has most of the time, or failing one at its leaf. */
static NamedShares name_shares(const PartTally *tally, State state)
{
    Map majorities = find_majorities(tally, state);
    NamedShares named = {0};
    IndexVec chain = {0};
    vec_foreach (share, &tally->shares) {
        if (share->state != state)
            continue;
        list_functions(tally, share, &chain);
        size_t first = 0;
        while (majorities.count && first < chain.count && map_get(&majorities, chain.items[first], 0) == NONE)
            first++;
        vec_push(&named, (NamedShare){.weight = share->weight});
        for (size_t depth = 0; depth < MOST_NAMES; depth++)
            vec_last(&named).functions[depth] = first + depth < chain.count ? chain.items[first + depth] : NONE;
    }
    vec_free(&chain);
    map_free(&majorities);
    return named;
}

static uint32_t heaviest_function(const NamedShares *shares, size_t depth)
{
    AUTO_FREE uint64_t *sums = xcalloc(shares->count + 1, sizeof *sums);
    Map firsts = {0};
    uint32_t heaviest = 0;
    for (uint32_t i = 0; i < shares->count; i++)
        sums[map_intern(&firsts, shares->items[i].functions[depth], 0, i)] += shares->items[i].weight;
    for (uint32_t i = 1; i < shares->count; i++)
        heaviest = sums[i] > sums[heaviest] ? i : heaviest;
    map_free(&firsts);
    return shares->count ? shares->items[heaviest].functions[depth] : NONE;
}

/* Where most of the time in that state went, then the caller through which most of that came, and so on. */
static void list_heaviest_path(const PartTally *tally, State state, IndexVec *path)
{
    NamedShares shares = name_shares(tally, state);
    for (uint32_t function; path->count < MOST_NAMES && (function = heaviest_function(&shares, path->count)) != NONE;) {
        size_t kept = 0;
        vec_foreach (share, &shares)
            if (share->functions[path->count] == function)
                shares.items[kept++] = *share;
        shares.count = kept;
        vec_push(path, function);
    }
    vec_free(&shares);
}

/* The event whose samples say where threads ran, or NONE. */
static uint32_t running_event(const Profile *profile)
{
    const uint32_t wall_time = profile_derived_event(profile, DERIVED_WALL_TIME);
    for (uint32_t i = 0; wall_time == NONE && i < profile->events.count; i++) {
        const Event *event = &profile->events.items[i];
        if (event->unit == UNIT_NANOSECONDS && event->sample_count && !event->derivation &&
            (event->is_frequency || event->period > 1))
            return i;
    }
    return wall_time;
}

const uint64_t *spans_running(Analysis *analysis, Spans *spans)
{
    if (spans->running)
        return spans->running;
    const ThreadLives *lives = analysis_thread_lives(analysis);
    CoverDraft draft = {lives->of_thread, .lane_count = lives->count};
    vec_foreach (wait, &analysis->profile->waits)
        cover_draft_add(&draft, wait->thread, interval_time(wait), 1, false);
    TimeCover waiting = cover_finish(&draft, true);
    spans->running = xcalloc(spans->items.count + 1, sizeof *spans->running);
    for (size_t i = 0; i < spans->items.count; i++) {
        const Range time = span_time(&spans->items.items[i]);
        spans->running[i] = time.end - time.start - cover_overlap(&waiting, spans->items.items[i].thread, time);
    }
    cover_free(&waiting);
    return spans->running;
}

/* Those of one event that start within the span: its waits, or else its other samples. */
static void add_samples(PartTally *tally, const Span *span, uint32_t event, bool takes_waits)
{
    const Profile *profile = tally->profile;
    const Range time = span_time(span), samples = event_samples(profile, event);
    vec_foreach (ordered, &profile->in_time_order) {
        const Range own = {MAX(ordered->start, samples.start), MIN(ordered->end, samples.end)};
        if (own.start >= own.end || (own.start >= profile_first_wait(profile)) != takes_waits)
            continue;
        for (size_t number = profile_find_time(profile, own, time.start); number < own.end; number++) {
            const Sample sample = profile_sample(profile, number);
            if (sample.time >= time.end || is_cancelled(tally->cancel))
                break;
            if (sample.event != event ||
                (span->thread == NONE ? tally->thread_passes && !tally->thread_passes[sample.thread]
                                      : tally->lives[sample.thread] != tally->lives[span->thread]))
                continue;
            map_set(&tally->sampled_lives, tally->lives[sample.thread], 0, true);
            add_share(tally, sample.stack, sample_state(&sample),
                      sample.wait ? MIN(sample.weight, time.end - sample.time) : sample.weight);
        }
    }
}

SpanParts span_parts(Analysis *analysis, const Spans *spans, const Span *span, const bool *thread_passes)
{
    const Profile *profile = analysis->profile;
    const uint32_t event = running_event(profile);
    const bool has_waits = profile->waits.count && span->thread != NONE,
               is_exact = has_waits && (spans->kind == SPANS_WAITS || profile_has_every_wait(profile));
    SpanParts parts = {.is_known = {[STATE_RUNNING] = is_exact || (event != NONE && span_is_recorded(profile, span)),
                                    [STATE_BLOCKED] = has_waits,
                                    [STATE_PREEMPTED] = is_exact}};
    PartTally tally = {profile, analysis_wait_places(analysis), analysis_thread_lives(analysis)->of_thread,
                       thread_passes, .cancel = analysis->cancel};
    if (!tally.wait_places)
        return parts;
    if (spans->kind == SPANS_WAITS) {
        const Interval *wait = &profile->waits.items[span->source];
        add_share(&tally, wait->stack, wait->state, wait->duration);
    }
    if (spans->kind != SPANS_WAITS && event != NONE)
        add_samples(&tally, span, event, false);
    if (spans->kind != SPANS_WAITS && has_waits)
        add_samples(&tally, span, profile->wait_events[0], true);
    memcpy(parts.in, tally.in, sizeof parts.in);
    /* A sample may weigh more than the span had time for. */
    const uint64_t room =
        span->thread == NONE
            ? span->duration * tally.sampled_lives.count
            : span->duration - MIN(parts.in[STATE_BLOCKED] + parts.in[STATE_PREEMPTED], span->duration);
    parts.in[STATE_RUNNING] = is_exact ? room : MIN(parts.in[STATE_RUNNING], room);
    parts.state = parts.in[STATE_BLOCKED] > parts.in[STATE_RUNNING] ? STATE_BLOCKED : STATE_RUNNING;
    const uint64_t seen = parts.in[STATE_RUNNING] + parts.in[STATE_BLOCKED];
    parts.most_in = parts.in[STATE_PREEMPTED] > parts.in[parts.state] ? REST_PREEMPTED
                    : !is_exact && seen && seen < span->duration / 4  ? REST_UNSEEN
                                                                      : REST_SMALL;
    list_heaviest_path(&tally, parts.state, &parts.where);
    vec_free(&tally.shares);
    map_free(&tally.index);
    map_free(&tally.sampled_lives);
    return parts;
}
