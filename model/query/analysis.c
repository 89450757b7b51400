#include "model/query/analysis.h"

#include "base/text.h"
#include "model/query/filter/own_code.h"
#include "model/query/spans/sources.h"

Analysis *analysis_new(const Profile *profile, const SearchOptions *search, size_t workers)
{
    enum { LEAST_PART = 4096 };
    Analysis *analysis = xcalloc(1, sizeof *analysis);
    analysis->profile = profile;
    analysis->workers = MAX(workers, 1);
    analysis->ordered_stacks = profile->stacks.ordered;
    analysis->owns_ordered_stacks = !profile->stacks.ordered.items;
    analysis->least_part = LEAST_PART;
    analysis->cancel = search->progress ? &search->progress->cancel : NULL;
    analysis->sources = (Sources){.profile = profile, .search = search, .cancel = analysis->cancel};
    analysis->labels = (Labels){.profile = profile, .cancel = analysis->cancel};
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    sources_free(&analysis->sources);
    labels_free(&analysis->labels);
    vec_foreach (frames, &analysis->made_up_frames)
        made_up_frames_free(*frames);
    vec_free(&analysis->made_up_frames);
    vec_foreach (weighing, &analysis->weighings)
        weighing_free(*weighing);
    vec_free(&analysis->weighings);
    free(analysis->usual_own_frames);
    idle_free(&analysis->idle);
    free(analysis->wait_places);
    if (analysis->owns_ordered_stacks)
        ordered_stacks_free(&analysis->ordered_stacks);
    waiters_free(&analysis->waiters);
    free(analysis->stack_costs.rows);
    free(analysis->lives.of_thread);
    spans_release(analysis->spans);
    free(analysis->chain_verdicts);
    free(analysis);
}

const OrderedStacks *analysis_ordered_stacks(Analysis *analysis)
{
    if (!analysis->ordered_stacks.items)
        analysis->ordered_stacks = stack_tree_order(&analysis->profile->stacks);
    return &analysis->ordered_stacks;
}

const Waiters *analysis_waiters(Analysis *analysis)
{
    if (!analysis->waiters.of_wait)
        analysis->waiters = waiters_find(analysis->profile);
    return &analysis->waiters;
}

const ThreadLives *analysis_thread_lives(Analysis *analysis)
{
    if (!analysis->lives.of_thread)
        analysis->lives = thread_lives_find(analysis->profile);
    return &analysis->lives;
}

Spans *analysis_spans(Analysis *analysis, const Query *query, Error *error)
{
    if (analysis->spans && spans_answer(analysis->spans, query))
        return analysis->spans;
    const SpanSearch search = {analysis->profile,
                               analysis_thread_lives(analysis),
                               analysis_wait_places(analysis),
                               analysis_waiters(analysis),
                               &analysis->labels,
                               analysis->cancel,
                               analysis->workers};
    Spans *spans = search.wait_places ? spans_find(&search, query, error) : NULL;
    if (spans) {
        spans_release(analysis->spans);
        analysis->spans = spans;
    }
    return spans;
}

const MadeUpFrames *analysis_made_up_frames(Analysis *analysis, const Query *query)
{
    const char *field = query_split_field(query);
    vec_foreach (known, &analysis->made_up_frames)
        if ((*known)->split == query->split_by && text_equal((*known)->field, field))
            return *known;
    MadeUpFrames *frames = made_up_frames_new(analysis->profile, query->split_by, field, analysis->cancel);
    if (frames)
        vec_push(&analysis->made_up_frames, frames);
    return frames;
}

const FieldWeights *analysis_weighing(Analysis *analysis, const Query *query)
{
    vec_foreach (known, &analysis->weighings)
        if (text_equal((*known)->field, query_weight_field(query)))
            return *known;
    FieldWeights *weighing = weighing_new(analysis->profile, query_weight_field(query), analysis->cancel);
    if (weighing)
        vec_push(&analysis->weighings, weighing);
    return weighing;
}

const bool *analysis_usual_own_frames(Analysis *analysis)
{
    if (!analysis->usual_own_frames)
        analysis->usual_own_frames =
            own_frames_find(analysis->profile, &(PatternList){0}, analysis->cancel, &(Error){0});
    return analysis->usual_own_frames;
}

const IdleThreads *analysis_idle(Analysis *analysis)
{
    const FrameOfStack *places = analysis_wait_places(analysis);
    bool is_known = analysis->idle.threads || (places && idle_find(analysis->profile, analysis_waiters(analysis),
                                                                   places, analysis->cancel, &analysis->idle));
    return is_known ? &analysis->idle : NULL;
}

const FrameOfStack *analysis_wait_places(Analysis *analysis)
{
    if (!analysis->wait_places)
        analysis->wait_places =
            wait_places_find(analysis->profile, &analysis_waiters(analysis)->stacks, analysis->cancel);
    return analysis->wait_places;
}
