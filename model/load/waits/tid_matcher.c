#include "model/load/waits/tid_matcher.h"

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

/* What the switches so far say. */
typedef struct {
    uint64_t until;
    Map is_paired;                     /* by inner id */
    Map names;                         /* by inner id, and the digest of a name that it had */
    Map waking_counts, latest_wakings; /* by outer id; the second leads into the next */
    Switches wakings;
    Map sleeper_numbers, match_numbers;
    VEC(SleepingThread) sleepers;
    VEC(IdMatch) matches;
} MatchEvidence;

/* An id stands for the first thread that is seen with it, until another is. */
typedef struct {
    TidPair ids;
    uint32_t earlier; /* with the same outer id, or NONE */
} KnownPair;

struct TidMatcher {
    VEC(KnownPair) pairs;
    Map latest_pairs; /* by outer id */
    MatchEvidence evidence;
    Map inferred; /* inner ids by outer ones */
};

static SleepingThread *sleeper_of(MatchEvidence *evidence, int32_t tid)
{
    uint32_t index = map_intern(&evidence->sleeper_numbers, (uint32_t)tid, 0, vec_next_index(&evidence->sleepers));
    if (index == evidence->sleepers.count)
        vec_push(&evidence->sleepers, {0});
    return &evidence->sleepers.items[index];
}

static void add_name(MatchEvidence *evidence, int32_t tid, const char *comm)
{
    if (comm)
        map_set(&evidence->names, (uint32_t)tid, comm_digest(comm, strlen(comm)), true);
}

/* The kernel may hand over one waking twice. */
static void add_waking(MatchEvidence *evidence, const Switch *at)
{
    uint32_t outer = (uint32_t)at->tid, latest = map_get(&evidence->latest_wakings, outer, 0);
    if (latest == NONE || at->time - evidence->wakings.items[latest].time > EARLIEST_WAKING)
        map_set(&evidence->waking_counts, outer, 0, map_intern(&evidence->waking_counts, outer, 0, 0) + 1);
    map_set(&evidence->latest_wakings, outer, 0, vec_next_index(&evidence->wakings));
    vec_push(&evidence->wakings, *at);
}

static void match_wait(MatchEvidence *evidence, int32_t inner, uint64_t start, uint64_t end)
{
    for (size_t i = evidence->wakings.count; i-- && evidence->wakings.count - i <= MOST_WAKINGS_BACK;) {
        const Switch *waking = &evidence->wakings.items[i];
        if (waking->time + EARLIEST_WAKING < start || end - waking->time > LONGEST_IN_RUN_QUEUE)
            return;
        if (map_get(&evidence->latest_wakings, (uint32_t)waking->tid, 0) != i ||
            (waking->time < start && end - start > LONGEST_WAIT_WOKEN_EARLY) ||
            (waking->comm && map_get(&evidence->names, (uint32_t)inner, waking->comm) == NONE))
            continue;
        uint32_t index = map_intern(&evidence->match_numbers, (uint32_t)waking->tid, (uint32_t)inner,
                                    vec_next_index(&evidence->matches));
        if (index == evidence->matches.count)
            vec_push(&evidence->matches, (IdMatch){.outer = waking->tid, .inner = inner});
        IdMatch *match = &evidence->matches.items[index];
        match->count++;
        match->delays += end - waking->time;
        match->waits += end - start;
    }
}

static void count_matches(MatchEvidence *evidence, const Switches *switches, const Map *known_outer_ids)
{
    vec_foreach (at, switches) {
        evidence->until = at->time + 1;
        if (at->kind > TRACED_IN && map_get(known_outer_ids, (uint32_t)at->tid, 0) == NONE)
            add_waking(evidence, at);
        if (at->kind > SWITCH_PREEMPTED || at->tid <= 0 || map_get(&evidence->is_paired, (uint32_t)at->tid, 0) != NONE)
            continue;
        SleepingThread *sleeper = sleeper_of(evidence, at->tid);
        if (at->kind == SWITCH_IN && sleeper->blocked_since) {
            sleeper->wait_count++;
            match_wait(evidence, at->tid, sleeper->blocked_since, at->time);
        }
        sleeper->blocked_since = at->kind == SWITCH_BLOCKED ? at->time : 0;
    }
}

/* A waking of some other thread also lies in a wait now and then, but neither in most of them nor near their ends. */
static bool is_convincing(MatchEvidence *evidence, const IdMatch *match)
{
    return 2 * match->count > map_get(&evidence->waking_counts, (uint32_t)match->outer, 0) &&
           (match->delays <= match->waits / 4 ||
            (match->count > 2 && 2 * match->count > sleeper_of(evidence, match->inner)->wait_count));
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

static uint64_t count_of(const MatchEvidence *evidence, int32_t outer, int32_t inner)
{
    uint32_t index = map_get(&evidence->match_numbers, (uint32_t)outer, (uint32_t)inner);
    return index == NONE ? 0 : evidence->matches.items[index].count;
}

/* Threads that are always woken together fit each other's ids. The kernel hands out both kinds in the same order. */
static void put_in_order(const MatchEvidence *evidence, IdMatch *chosen, size_t count)
{
    for (IdMatch *a = chosen; a < chosen + count; a++) {
        for (IdMatch *b = a + 1; b < chosen + count && b - a <= NEIGHBOURS; b++) {
            uint64_t now = count_of(evidence, a->outer, a->inner) + count_of(evidence, b->outer, b->inner),
                     swapped = count_of(evidence, b->outer, a->inner) + count_of(evidence, a->outer, b->inner);
            int32_t outer = a->outer;
            if (outer > b->outer && 10 * swapped >= 9 * now) {
                a->outer = b->outer;
                b->outer = outer;
            }
        }
    }
}

/* Returns whether they are others than before. */
static bool choose_matches(TidMatcher *matcher)
{
    enum { OUTER, INNER };
    MatchEvidence *evidence = &matcher->evidence;
    VEC(IdMatch) best = {0};
    vec_foreach (match, &evidence->matches)
        if (is_convincing(evidence, match) && map_get(&evidence->is_paired, (uint32_t)match->inner, 0) == NONE &&
            map_get(&matcher->latest_pairs, (uint32_t)match->outer, 0) == NONE)
            vec_push(&best, *match);
    vec_sort(&best, compare_evidence);
    Map taken = {0};
    size_t chosen = 0;
    vec_foreach (match, &best) {
        if (map_get(&taken, (uint32_t)match->inner, INNER) != NONE ||
            map_get(&taken, (uint32_t)match->outer, OUTER) != NONE)
            continue;
        map_set(&taken, (uint32_t)match->inner, INNER, true);
        map_set(&taken, (uint32_t)match->outer, OUTER, true);
        best.items[chosen++] = *match;
    }
    best.count = chosen;
    vec_sort(&best, compare_inner);
    if (chosen)
        put_in_order(evidence, best.items, chosen);
    bool differs = chosen != matcher->inferred.count;
    vec_foreach (match, &best)
        differs |= map_get(&matcher->inferred, (uint32_t)match->outer, 0) != (uint32_t)match->inner;
    map_free(&matcher->inferred);
    vec_foreach (match, &best)
        map_set(&matcher->inferred, (uint32_t)match->outer, 0, (uint32_t)match->inner);
    map_free(&taken);
    vec_free(&best);
    return differs;
}

static void add_pair(TidMatcher *matcher, TidPair ids)
{
    const uint32_t latest = map_get(&matcher->latest_pairs, (uint32_t)ids.outer, 0);
    if (latest != NONE && matcher->pairs.items[latest].ids.inner == ids.inner)
        return;
    map_set(&matcher->latest_pairs, (uint32_t)ids.outer, 0, vec_next_index(&matcher->pairs));
    map_set(&matcher->evidence.is_paired, (uint32_t)ids.inner, 0, true);
    vec_push(&matcher->pairs, (KnownPair){ids, latest});
}

bool tid_matcher_learn(TidMatcher *matcher, const WaitInput *input)
{
    SwitchLog *log = &input->recording->switch_log;
    const size_t known = matcher->pairs.count;
    sort_by_leading_key(log->tid_pairs.items, log->tid_pairs.count, sizeof(TidPair));
    vec_foreach (pair, &log->tid_pairs)
        add_pair(matcher, *pair);
    log->tid_pairs.count = 0;
    vec_foreach (thread, input->threads)
        add_name(&matcher->evidence, thread->tid, thread->comm);
    vec_foreach (life, &input->lives->all)
        add_name(&matcher->evidence, life->tid, life->comm);
    const Switches fresh = switch_log_between(log, (Range){matcher->evidence.until, FIRST_MADE_UP_TIME});
    count_matches(&matcher->evidence, &fresh, &matcher->latest_pairs);
    return choose_matches(matcher) || matcher->pairs.count > known;
}

int32_t tid_matcher_translate(const TidMatcher *matcher, int32_t outer, uint64_t time)
{
    const uint32_t latest = map_get(&matcher->latest_pairs, (uint32_t)outer, 0);
    if (latest == NONE)
        return MAX((int32_t)map_get(&matcher->inferred, (uint32_t)outer, 0), 0);
    const KnownPair *pair = &matcher->pairs.items[latest];
    while (pair->ids.time > time && pair->earlier != NONE)
        pair = &matcher->pairs.items[pair->earlier];
    return pair->ids.inner;
}

TidMatcher *tid_matcher_new(void)
{
    return xcalloc(1, sizeof(TidMatcher));
}

static void free_tables(TidMatcher *matcher)
{
    MatchEvidence *evidence = &matcher->evidence;
    Map *const maps[] = {&matcher->latest_pairs,     &matcher->inferred,       &evidence->is_paired,
                         &evidence->names,           &evidence->waking_counts, &evidence->latest_wakings,
                         &evidence->sleeper_numbers, &evidence->match_numbers};
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++)
        map_free(maps[i]);
    vec_free(&matcher->pairs);
    vec_free(&evidence->wakings);
    vec_free(&evidence->sleepers);
    vec_free(&evidence->matches);
}

void tid_matcher_start_over(TidMatcher *matcher, const Lives *lives)
{
    TidMatcher old = *matcher;
    *matcher = (TidMatcher){0};
    vec_foreach (pair, &old.pairs)
        if (lives_find(lives, pair->ids.inner, pair->ids.time))
            add_pair(matcher, pair->ids);
    free_tables(&old);
}

void tid_matcher_free(TidMatcher *matcher)
{
    if (matcher)
        free_tables(matcher);
    free(matcher);
}
