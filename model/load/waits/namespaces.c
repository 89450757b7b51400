/* Inside a PID namespace, a tracepoint names a thread by its id outside. Any thread that is itself traced shows both of
 * its ids. One that is only woken is known by its coming in, again and again, right after that id was woken. */
#include "model/load/waits/deriver.h"

#include "base/sort.h"

/* How far back from a switch-in its waking is sought. */
enum { MOST_WAKINGS_BACK = 64, LONGEST_IN_RUN_QUEUE = 250 * MILLISECOND };
/* How far apart in the order of ids two threads may be and still be mixed up. */
enum { NEIGHBOURS = 64 };

/* How often a waking of the outer id lay in a wait of the inner one. */
typedef struct {
    int32_t outer, inner;
    uint32_t count;
    uint64_t delays, waits; /* their sums: from the waking, and from the switch-out, to the switch-in */
} IdMatch;

typedef struct {
    uint64_t blocked_since; /* 0 unless it is blocked */
    uint32_t wait_count;
} SleepingThread;

typedef struct {
    Map *inner_of;
    Map is_paired;                     /* by inner id */
    Map names;                         /* by inner id, and the digest of a name that it had */
    Map waking_counts, latest_wakings; /* by outer id; the second leads into the next */
    VEC(const Switch *) wakings;
    Map sleeper_numbers, match_numbers;
    VEC(SleepingThread) sleepers;
    VEC(IdMatch) matches;
} IdMatcher;

static SleepingThread *sleeper_of(IdMatcher *matcher, int32_t tid)
{
    uint32_t index = map_intern(&matcher->sleeper_numbers, (uint32_t)tid, 0, vec_next_index(&matcher->sleepers));
    if (index == matcher->sleepers.count)
        vec_push(&matcher->sleepers, {0});
    return &matcher->sleepers.items[index];
}

static void add_name(IdMatcher *matcher, int32_t tid, const char *comm)
{
    if (comm)
        map_set(&matcher->names, (uint32_t)tid, comm_digest(comm, strlen(comm)), true);
}

/* The kernel may hand over one waking twice. */
static void add_waking(IdMatcher *matcher, const Switch *at)
{
    uint32_t outer = (uint32_t)at->tid, latest = map_get(&matcher->latest_wakings, outer, 0);
    if (latest == NONE || at->time - matcher->wakings.items[latest]->time > EARLIEST_WAKING)
        map_set(&matcher->waking_counts, outer, 0, map_intern(&matcher->waking_counts, outer, 0, 0) + 1);
    map_set(&matcher->latest_wakings, outer, 0, vec_next_index(&matcher->wakings));
    vec_push(&matcher->wakings, at);
}

static void match_wait(IdMatcher *matcher, int32_t inner, uint64_t start, uint64_t end)
{
    for (size_t i = matcher->wakings.count; i-- && matcher->wakings.count - i <= MOST_WAKINGS_BACK;) {
        const Switch *waking = matcher->wakings.items[i];
        if (waking->time + EARLIEST_WAKING < start || end - waking->time > LONGEST_IN_RUN_QUEUE)
            return;
        if (map_get(&matcher->latest_wakings, (uint32_t)waking->tid, 0) != i ||
            (waking->time < start && end - start > LONGEST_WAIT_WOKEN_EARLY) ||
            (waking->comm && map_get(&matcher->names, (uint32_t)inner, waking->comm) == NONE))
            continue;
        uint32_t index = map_intern(&matcher->match_numbers, (uint32_t)waking->tid, (uint32_t)inner,
                                    vec_next_index(&matcher->matches));
        if (index == matcher->matches.count)
            vec_push(&matcher->matches, (IdMatch){.outer = waking->tid, .inner = inner});
        IdMatch *match = &matcher->matches.items[index];
        match->count++;
        match->delays += end - waking->time;
        match->waits += end - start;
    }
}

static void count_matches(IdMatcher *matcher, const Switches *switches)
{
    vec_foreach (at, switches) {
        if (at->kind > TRACED_IN && map_get(matcher->inner_of, (uint32_t)at->tid, 0) == NONE)
            add_waking(matcher, at);
        if (at->kind > SWITCH_PREEMPTED || at->tid <= 0 || map_get(&matcher->is_paired, (uint32_t)at->tid, 0) != NONE)
            continue;
        SleepingThread *sleeper = sleeper_of(matcher, at->tid);
        if (at->kind == SWITCH_IN && sleeper->blocked_since) {
            sleeper->wait_count++;
            match_wait(matcher, at->tid, sleeper->blocked_since, at->time);
        }
        sleeper->blocked_since = at->kind == SWITCH_BLOCKED ? at->time : 0;
    }
}

/* A waking of some other thread also lies in a wait now and then, but neither in most of them nor near their ends. */
static bool is_convincing(IdMatcher *matcher, const IdMatch *match)
{
    return 2 * match->count > map_get(&matcher->waking_counts, (uint32_t)match->outer, 0) &&
           (match->delays <= match->waits / 4 ||
            (match->count > 2 && 2 * match->count > sleeper_of(matcher, match->inner)->wait_count));
}

static int compare_evidence(const void *left, const void *right)
{
    const IdMatch *a = left, *b = right;
    return a->count != b->count     ? COMPARE(b->count, a->count)
           : a->delays != b->delays ? COMPARE(a->delays, b->delays)
           : a->inner != b->inner   ? COMPARE(a->inner, b->inner)
                                    : COMPARE(a->outer, b->outer);
}

static int compare_inner(const void *left, const void *right)
{
    return COMPARE(((const IdMatch *)left)->inner, ((const IdMatch *)right)->inner);
}

static uint64_t count_of(const IdMatcher *matcher, int32_t outer, int32_t inner)
{
    uint32_t index = map_get(&matcher->match_numbers, (uint32_t)outer, (uint32_t)inner);
    return index == NONE ? 0 : matcher->matches.items[index].count;
}

/* Threads that are always woken together fit each other's ids. The kernel hands out both kinds in the same order. */
static void put_in_order(const IdMatcher *matcher, IdMatch *chosen, size_t count)
{
    for (IdMatch *a = chosen; a < chosen + count; a++) {
        for (IdMatch *b = a + 1; b < chosen + count && b - a <= NEIGHBOURS; b++) {
            uint64_t now = count_of(matcher, a->outer, a->inner) + count_of(matcher, b->outer, b->inner),
                     swapped = count_of(matcher, b->outer, a->inner) + count_of(matcher, a->outer, b->inner);
            int32_t outer = a->outer;
            if (outer > b->outer && 10 * swapped >= 9 * now) {
                a->outer = b->outer;
                b->outer = outer;
            }
        }
    }
}

static void choose_matches(IdMatcher *matcher)
{
    VEC(IdMatch) best = {0};
    vec_foreach (match, &matcher->matches)
        if (is_convincing(matcher, match))
            vec_push(&best, *match);
    vec_sort(&best, compare_evidence);
    size_t chosen = 0;
    vec_foreach (match, &best) {
        if (map_get(&matcher->is_paired, (uint32_t)match->inner, 0) != NONE ||
            map_get(matcher->inner_of, (uint32_t)match->outer, 0) != NONE)
            continue;
        map_set(&matcher->is_paired, (uint32_t)match->inner, 0, true);
        map_set(matcher->inner_of, (uint32_t)match->outer, 0, (uint32_t)match->inner);
        best.items[chosen++] = *match;
    }
    best.count = chosen;
    vec_sort(&best, compare_inner);
    if (chosen)
        put_in_order(matcher, best.items, chosen);
    vec_foreach (match, &best)
        map_set(matcher->inner_of, (uint32_t)match->outer, 0, (uint32_t)match->inner);
    vec_free(&best);
}

static void infer_pairs(const Deriver *deriver, const SwitchLog *log, Map *inner_of)
{
    IdMatcher matcher = {.inner_of = inner_of};
    vec_foreach (pair, &log->tid_pairs)
        map_set(&matcher.is_paired, (uint32_t)pair->inner, 0, true);
    vec_foreach (thread, &deriver->profile->threads)
        add_name(&matcher, thread->tid, thread->comm);
    vec_foreach (life, &deriver->ancestry->lives->all)
        add_name(&matcher, life->tid, life->comm);
    count_matches(&matcher, &log->switches);
    choose_matches(&matcher);
    Map *const maps[] = {&matcher.is_paired,      &matcher.names,           &matcher.waking_counts,
                         &matcher.latest_wakings, &matcher.sleeper_numbers, &matcher.match_numbers};
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++)
        map_free(maps[i]);
    vec_free(&matcher.wakings);
    vec_free(&matcher.sleepers);
    vec_free(&matcher.matches);
}

/* An id stands for the first thread that is seen with it, until another is. */
void translate_tids(const Deriver *deriver, SwitchLog *log)
{
    const TidPairs *pairs = &log->tid_pairs;
    if (!pairs->count)
        return;
    sort_by_leading_key(pairs->items, pairs->count, sizeof(TidPair));
    Map inner_of = {0};
    vec_foreach (pair, pairs)
        map_intern(&inner_of, (uint32_t)pair->outer, 0, (uint32_t)pair->inner);
    infer_pairs(deriver, log, &inner_of);
    size_t next = 0;
    vec_foreach (at, &log->switches) {
        for (; next < pairs->count && pairs->items[next].time <= at->time; next++)
            map_set(&inner_of, (uint32_t)pairs->items[next].outer, 0, (uint32_t)pairs->items[next].inner);
        if (at->kind >= TRACED_IN)
            at->tid = MAX((int32_t)map_get(&inner_of, (uint32_t)at->tid, 0), 0);
    }
    map_free(&inner_of);
}
