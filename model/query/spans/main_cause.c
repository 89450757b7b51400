#include "model/query/spans/main_cause.h"

#include "model/query/diff/change.h"
#include "model/query/spans/causes.h"
#include "model/query/trees/key_search.h"
#include "model/query/trees/witness.h"

/* Below this, the slowest do what the rest does, only for longer. */
static const double least_strength = 0.02;
static const double nearly_all = 0.9;

static bool is_cause(const Result *result, const Cost *cost)
{
    return !change_is_noise(&result->noise, cost);
}

static double strength_of(const Result *result, const Cost *cost)
{
    return cause_strength(&result->series, result->passed, cost);
}

static const Function *function_of(const Result *result, Key key)
{
    return frame_function(result->profile, result->entries[key].frame);
}

/* Of a chain of calls that only the slowest make, the outermost says best what they are about. A means of waiting says
 * so little that a weaker caller is better. */
static Key outermost_as_strong(const Result *result, Key key)
{
    const double strength = strength_of(result, key_total(result, key));
    SubtreeVec found = find_key(result, key, FEW_REPEATS);
    for (PathFrame at = witness_of_subtrees(result, subtrees_in(&found), ANY_LINE); at.path != NONE;
         at = path_next(&result->paths, at, TOWARDS_CALLERS)) {
        const Key caller = key_at(result, at);
        const double part = is_runtime_function(function_of(result, key)->name) ? 0.5 : 0.99;
        if (key_is_marker(caller) || frame_is_made_up(result, at.frame) ||
            strength_of(result, key_total(result, caller)) < fmax(part * strength, least_strength))
            break;
        key = function_of(result, caller)->is_named && is_cause(result, key_total(result, caller)) ? caller : key;
    }
    vec_free(&found);
    return key;
}

void find_main_cause(Result *result)
{
    const SeriesList *series = &result->series;
    Key strongest = NONE, slowest_itself = NONE;
    double strength = least_strength, own_change = -INFINITY;
    for (Key key = 0; key < result->key_count && !result_is_cancelled(result); key++) {
        const Cost *self = key_self(result, key), *total = key_total(result, key);
        const bool is_by_total = is_cause(result, total);
        /* An address tells its reader nothing. */
        const double own_strength =
            is_by_total ? strength_of(result, total) / (function_of(result, key)->is_named ? 1 : 2) : 0;
        if (own_strength > strength) {
            strongest = key;
            strength = own_strength;
        }
        if ((is_by_total || is_cause(result, self)) && cost_change(series, self) > own_change) {
            slowest_itself = key;
            own_change = cost_change(series, self);
        }
    }
    const double change = strongest == NONE ? 0 : cost_change(series, key_total(result, strongest));
    const bool has_own_cause = slowest_itself != NONE && is_cause(result, key_self(result, slowest_itself));
    if (strongest == NONE || (has_own_cause && own_change * nearly_all > change)) {
        result->noise.main_cause = slowest_itself == NONE ? NONE : outermost_as_strong(result, slowest_itself);
        return;
    }
    result->noise.main_cause = outermost_as_strong(result, strongest);
    result->noise.cause_is_spread = !has_own_cause || !function_of(result, slowest_itself)->is_named ||
                                    own_change < nearly_all * change ||
                                    strength_of(result, key_self(result, slowest_itself)) < strength / 2;
}

int compare_causes(const Result *result, const Key keys[2], const Cost *const costs[2], bool are_totals)
{
    const bool causes[] = {is_cause(result, costs[0]), is_cause(result, costs[1])};
    if (!are_totals || !causes[0] || !causes[1])
        return COMPARE(causes[1], causes[0]);
    const int order = COMPARE(keys[1] == result->noise.main_cause, keys[0] == result->noise.main_cause);
    return order ? order : COMPARE(strength_of(result, costs[1]), strength_of(result, costs[0]));
}
