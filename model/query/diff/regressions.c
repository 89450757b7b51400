#include "model/query/diff/regressions.h"
#include "model/query/totals/sums.h"
#include "model/query/trees/key_search.h"

#include "model/query/keys.h"

enum { MOST_CAUSES = 20, MOST_PATHS = 3 };

typedef struct {
    const Result *result;
    double limit;
    bool needs_proof;
    IndexVec suspects;    /* the keys that are over the limit, in the order of their names */
    uint32_t *index_of;   /* for each key, its place among them, or NONE */
    bool *is_unexplained; /* for each path: it goes through no cause so far */
} RegressionSearch;

static bool is_over_limit(const RegressionSearch *search, const Cost *cost)
{
    const Result *result = search->result;
    return change_percent(&result->series, cost, result->passed) > search->limit &&
           (!search->needs_proof || growth_is_proven(&result->noise.comparison, cost));
}

static bool is_kernel(const RegressionSearch *search, uint32_t suspect)
{
    const Result *result = search->result;
    return dso_is_kernel(frame_dso(result->profile, result->entries[search->suspects.items[suspect]].frame));
}

typedef struct {
    const RegressionSearch *search;
    uint32_t caller;
    Sums sums;
} SuspectCounter;

static void count_suspects(void *context, Subtrees subtrees)
{
    const SuspectCounter *counter = context;
    const RegressionSearch *search = counter->search;
    uint32_t called_until = counter->caller == NONE ? NONE : 0;
    vec_foreach (subtree, &subtrees) {
        uint32_t suspect = search->index_of[key_at(search->result, subtree->at)];
        if (suspect != NONE && subtree->at.path < called_until)
            sums_add(&counter->sums, suspect, subtree);
        else if (suspect != NONE && suspect == counter->caller)
            called_until = subtree->end;
    }
}

/* Each suspect's Total in the paths that are not yet explained, inside the outermost call of `caller` unless that is
 * NONE. */
static Cost *weigh_suspects(const RegressionSearch *search, uint32_t caller)
{
    const Result *result = search->result;
    SuspectCounter counter = {search, caller,
                              sums_new(running_costs_of(result, search->is_unexplained), search->suspects.count)};
    walk_paths(&(PathWalk){result, .repeats = caller == NONE ? FEW_REPEATS : ALL_REPEATS}, 0, result->paths.count,
               count_suspects, &counter);
    free(counter.sums.running.before);
    return sums_finish(&counter.sums);
}

/* Growth, weighted by how much of the function it is. A caller such as main, or a helper that all use, has the same
 * growth as the cause, but spread thin. Ties go to user code. */
static uint32_t sharpest(const RegressionSearch *search, const Cost *costs, const bool *is_candidate)
{
    const SeriesList *series = &search->result->series;
    uint32_t best = NONE;
    double best_score = 0;
    for (uint32_t i = 0; i < search->suspects.count; i++) {
        const Cost *cost = cost_row(series, costs, i);
        double score = is_candidate[i] ? pow(cost_change(series, cost), 2) / weight_of_both_sides(series, cost) : 0;
        if (score > best_score || (best != NONE && score == best_score && is_kernel(search, best))) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

/* A candidate that only `caller` calls, and that is to be blamed before it; or NONE. */
static uint32_t callee_to_blame(const RegressionSearch *search, const Cost *costs, const bool *is_candidate,
                                uint32_t caller)
{
    static const double nearly_all = 0.8;
    const SeriesList *series = &search->result->series;
    AUTO_FREE Cost *below = weigh_suspects(search, caller);
    AUTO_FREE bool *is_callee = xcalloc(search->suspects.count, sizeof(bool));
    for (uint32_t i = 0; i < search->suspects.count; i++)
        is_callee[i] = is_candidate[i] && is_kernel(search, i) == is_kernel(search, caller) &&
                       weight_of_both_sides(series, cost_row(series, below, i)) >=
                           nearly_all * weight_of_both_sides(series, cost_row(series, costs, i));
    uint32_t callee = sharpest(search, costs, is_callee);
    if (callee == NONE)
        return NONE;
    /* A new function is the news, unless it only wraps another. */
    const Cost *cost = cost_row(series, costs, caller);
    double growth = cost_change(series, cost);
    bool is_new = growth >= nearly_all * side_weight(series, cost, SERIES_NEW);
    return is_new && cost_change(series, cost_row(series, below, callee)) < nearly_all * growth ? NONE : callee;
}

static uint32_t next_cause(const RegressionSearch *search)
{
    AUTO_FREE Cost *costs = weigh_suspects(search, NONE);
    AUTO_FREE bool *is_candidate = xcalloc(search->suspects.count, sizeof(bool));
    for (uint32_t i = 0; i < search->suspects.count; i++)
        is_candidate[i] = is_over_limit(search, cost_row(&search->result->series, costs, i));
    uint32_t cause = NONE;
    for (uint32_t next = sharpest(search, costs, is_candidate); next != NONE;) {
        cause = next;
        is_candidate[cause] = false;
        next = callee_to_blame(search, costs, is_candidate, cause);
    }
    return cause;
}

static int by_name(const void *a, const void *b, void *result)
{
    return keys_compare(result, *(const Key *)a, *(const Key *)b);
}

static int by_growth(const void *a, const void *b, void *context)
{
    const Result *result = context;
    int order = COMPARE(cost_change(&result->series, key_total(result, *(const Key *)b)),
                        cost_change(&result->series, key_total(result, *(const Key *)a)));
    return order ? order : by_name(a, b, context);
}

typedef struct {
    Key key;
    double growth;
} Cause;

/* Takes the key's paths out of the search. Whoever shares growth with an earlier cause ranks by what is left of its
 * Self alone. */
static Cause explain(RegressionSearch *search, Key key)
{
    static const double small_part = 0.1;
    const Result *result = search->result;
    SubtreeVec calls = find_far_ends(result, key, TOWARDS_CALLEES);
    double total = cost_change(&result->series, key_total(result, key)), left = 0, self_left = 0;
    vec_foreach (call, &calls) {
        for (uint32_t path = call->at.path; path < call->end; path++) {
            Cost cost[MOST_SERIES] = {{0}};
            cost_add_paths(result->running, cost, path, path + search->is_unexplained[path]);
            const double change = cost_change(&result->series, cost);
            left += change;
            self_left += key_at(result, path_leaf(&result->paths, path)) == key ? change : 0;
            search->is_unexplained[path] = false;
        }
    }
    vec_free(&calls);
    search->index_of[key] = NONE;
    return (Cause){key, total - left <= small_part * total ? total : self_left};
}

static int cause_by_growth(const void *left, const void *right, void *result)
{
    const Cause *a = left, *b = right;
    return a->growth != b->growth ? COMPARE(b->growth, a->growth) : keys_compare(result, a->key, b->key);
}

static void find_suspects(RegressionSearch *search)
{
    const Result *result = search->result;
    for (Key key = 0; key < result->key_count; key++)
        if (is_over_limit(search, key_total(result, key)) && !frame_is_made_up(result, result->entries[key].frame))
            vec_push(&search->suspects, key);
}

static GateVerdict judge(RegressionSearch *search)
{
    for (GateVerdict verdict = GATE_FAILED; verdict != GATE_PASSED; verdict--) {
        search->needs_proof = verdict == GATE_FAILED;
        find_suspects(search);
        if (search->suspects.count || is_over_limit(search, search->result->passed))
            return verdict;
    }
    return GATE_PASSED;
}

/* One proven growth is enough to fail the gate. */
static uint32_t count_runs_to_decide(const RegressionSearch *search, bool whole_grew)
{
    const Result *result = search->result;
    uint32_t fewest = MOST_RUNS_ADVISED + 1;
    if (whole_grew)
        fewest = runs_to_prove_growth(&result->noise.comparison, result->passed, fewest);
    vec_foreach (key, &search->suspects)
        fewest = runs_to_prove_growth(&result->noise.comparison, key_total(result, *key), fewest);
    return fewest > MOST_RUNS_ADVISED ? 0 : fewest;
}

Regressions regressions_find(const Result *result, double limit)
{
    AUTO_FREE uint32_t *index_of = indices_new(result->key_count);
    AUTO_FREE bool *is_unexplained = memset(xcalloc(result->paths.count, sizeof(bool)), true, result->paths.count);
    RegressionSearch search = {result, limit, .index_of = index_of, .is_unexplained = is_unexplained};
    GateVerdict verdict = judge(&search);
    vec_sort_with(&search.suspects, by_name, (void *)result);
    for (uint32_t i = 0; i < search.suspects.count; i++)
        index_of[search.suspects.items[i]] = i;

    Regressions found = {verdict, .whole_grew = is_over_limit(&search, result->passed)};
    found.runs_to_decide = verdict == GATE_UNDECIDED ? count_runs_to_decide(&search, found.whole_grew) : 0;
    VEC(Cause) causes = {0};
    for (uint32_t next; causes.count < MOST_CAUSES && (next = next_cause(&search)) != NONE;) {
        const Cause cause = explain(&search, search.suspects.items[next]);
        vec_push(&causes, cause);
    }
    vec_sort_with(&causes, cause_by_growth, (void *)result);
    vec_foreach (cause, &causes)
        vec_push(&found.causes, cause->key);
    vec_free(&causes);
    vec_foreach (key, &search.suspects)
        if (index_of[*key] != NONE)
            vec_push(&found.followers, *key);
    vec_sort_with(&found.followers, by_growth, (void *)result);
    vec_free(&search.suspects);
    return found;
}

void regressions_free(Regressions *regressions)
{
    vec_free(&regressions->causes);
    vec_free(&regressions->followers);
}

static double growth_of(const Tree *tree, NodeId node)
{
    return cost_change(&tree->result->series, tree_node(tree, node)->total);
}

static int node_by_growth(const void *a, const void *b, void *tree)
{
    NodeId first = *(const NodeId *)a, second = *(const NodeId *)b;
    int order = COMPARE(growth_of(tree, second), growth_of(tree, first));
    return order ? order : COMPARE(first, second);
}

IndexVec regression_paths(Tree *callers)
{
    static const double good_part = 0.15;
    NodeId top = tree_node(callers, TREE_ROOT)->first_child;
    double least = good_part * growth_of(callers, top);
    IndexVec open = {0}, ends = {0};
    vec_push(&open, top);
    while (open.count) {
        NodeId id = open.items[--open.count];
        size_t waiting = open.count;
        const Node *node = tree_open(callers, id);
        NodeId biggest = NONE;
        for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++) {
            biggest = biggest == NONE || growth_of(callers, child) > growth_of(callers, biggest) ? child : biggest;
            if (growth_of(callers, child) >= least)
                vec_push(&open, child);
        }
        if (open.count == waiting)
            vec_push(&ends, id == top && biggest != NONE ? biggest : id);
    }
    vec_free(&open);
    vec_sort_with(&ends, node_by_growth, callers);
    ends.count = MIN(ends.count, MOST_PATHS);
    return ends;
}
