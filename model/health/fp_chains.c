#include "model/health/fp_chains.h"

#include "base/text.h"
#include "model/query/parts.h"

uint32_t first_user_depth(const Profile *profile, const Stack *stack)
{
    uint32_t depth = 0;
    while (depth < stack->depth && dso_is_kernel(stack_dso(profile, stack, depth)))
        depth++;
    return depth;
}

uint32_t chain_limit(const Event *event)
{
    enum { USUAL_LIMIT = 127 };
    return event->max_stack ? event->max_stack : USUAL_LIMIT;
}

static bool starts_thread(const char *symbol)
{
    return symbol &&
           (starts_with(symbol, "runtime.goexit") ||
            list_contains("_start,__libc_start_main,__libc_start_call_main,start_thread,thread_start,clone,clone3",
                          symbol));
}

uint32_t chain_early_stop(const Profile *profile, uint32_t limit, const Stack *stack)
{
    uint32_t first = first_user_depth(profile, stack), end = first;
    while (end < stack->depth && end - first <= SHORT_CHAIN && !dso_is_unmapped(stack_dso(profile, stack, end)))
        end++;
    if (stack->depth >= limit || end == first || end - first > SHORT_CHAIN ||
        dso_kind_is_guest(stack_dso(profile, stack, first)->kind))
        return NONE;
    for (uint32_t depth = first; depth < end; depth++)
        if (starts_thread(stack_location(profile, stack, depth)->symbol))
            return NONE;
    return end - 1;
}

typedef enum { CHAIN_IN_KERNEL, CHAIN_SOUND, CHAIN_SHORT } ChainKind;

/* It is the same for every event, as long as the chain is below the event's limit. */
static void *judge_chains(void *context, uint32_t first, uint32_t end)
{
    const Analysis *analysis = context;
    const Profile *profile = analysis->profile;
    const OrderedStacks *ordered = &analysis->ordered_stacks;
    for (uint32_t i = first; i < end && !is_cancelled(analysis->cancel); i++) {
        ordered_stacks_expect(ordered, i, end);
        const Stack *stack = &ordered->items[i];
        analysis->chain_verdicts[ordered->numbers[i]] =
            (uint8_t)(first_user_depth(profile, stack) == stack->depth       ? CHAIN_IN_KERNEL
                      : chain_early_stop(profile, UINT32_MAX, stack) == NONE ? CHAIN_SOUND
                                                                             : CHAIN_SHORT);
    }
    return NULL;
}

/* For each stack. NULL if cancelled. */
static const uint8_t *chain_verdicts(Analysis *analysis)
{
    if (analysis->chain_verdicts)
        return analysis->chain_verdicts;
    analysis->chain_verdicts = xcalloc(analysis->profile->stacks.count, 1);
    analysis_ordered_stacks(analysis);
    work_in_parts(analysis, analysis->profile->stacks.count, 0, judge_chains, NULL, analysis);
    if (is_cancelled(analysis->cancel)) {
        free(analysis->chain_verdicts);
        analysis->chain_verdicts = NULL;
    }
    return analysis->chain_verdicts;
}

typedef struct {
    const Result *result;
    const uint8_t *verdicts;
    uint64_t with_user_frames, early;
} ChainWeights;

static void *weigh_chains(void *context, uint32_t first, uint32_t end)
{
    const ChainWeights *whole = context;
    const Result *result = whole->result;
    ChainWeights part = {0};
    for (uint32_t path = first; path < end; path++) {
        ChainKind verdict = whole->verdicts[path_group(result, path).stack];
        part.with_user_frames += verdict != CHAIN_IN_KERNEL ? path_weight(result, path) : 0;
        if (verdict == CHAIN_SHORT && path_stack(result, path)->depth < chain_limit(result_event(result)))
            part.early += path_weight(result, path);
    }
    return xmemdup(&part, sizeof part);
}

static void take_weights(void *context, void *found)
{
    ChainWeights *whole = context, *part = found;
    whole->with_user_frames += part->with_user_frames;
    whole->early += part->early;
    free(part);
}

/* Sound programs have a few short chains too, in the C library and the dynamic loader. */
uint64_t chains_stopping_early(const Result *result)
{
    enum { TOLERATED_ONE_IN = 5 };
    if (profile_imported_run(result->profile) || result_event(result)->call_graph != CALL_GRAPH_FP)
        return 0;
    ChainWeights weights = {result, .verdicts = chain_verdicts(result->analysis)};
    if (weights.verdicts)
        work_in_parts(result->analysis, result->paths.count, 0, weigh_chains, take_weights, &weights);
    return weights.early > weights.with_user_frames / TOLERATED_ONE_IN && !result_is_cancelled(result) ? weights.early
                                                                                                       : 0;
}
