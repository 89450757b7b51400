#include "model/query/filter/filter.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/profile/id_uses.h"
#include "model/query/filter/event_fields.h"
#include "model/query/filter/matching.h"
#include "model/query/filter/own_code.h"
#include "model/query/missing_parts.h"
#include "model/query/totals/pools.h"
#include "model/query/waits/meanwhile.h"
#include "model/query/waits/waiters.h"

/* Bits of a mark. Each focus pattern has a bit of its own. */
enum { MARK_DROP = 1, MARK_FIRST_FOCUS = 2 };

/* An id without a session or a use stands for all. */
static bool holds_task(const Ranges *numbers, uint32_t session, int32_t id, uint16_t use)
{
    uint64_t bare = (uint32_t)id, in_session = (session + 1ULL) << 32 | bare;
    return ranges_hold(numbers, bare) || ranges_hold(numbers, in_session) ||
           ranges_hold(numbers, with_use(bare, use)) || ranges_hold(numbers, with_use(in_session, use));
}

static bool init_threads(Filter *filter, const Profile *profile, const Query *query, Error *error)
{
    Ranges pids = {0}, tids = {0};
    AUTO_FREE IdUses *uses = query->pid || query->tid ? id_uses_find(profile) : NULL;
    bool good = (!query->pid || ranges_parse_numbers(query->pid, &pids, error)) &&
                (!query->tid || ranges_parse_numbers(query->tid, &tids, error));
    for (size_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        filter->thread_passes[i] =
            (!query->pid || holds_task(&pids, thread_session(profile, thread), thread->pid, uses[i].pid)) &&
            (!query->tid || holds_task(&tids, thread_session(profile, thread), thread->tid, uses[i].tid)) &&
            (!query->comm ||
             (thread->comm && (text_equal(query->comm, thread->comm) || pools_contain(query->comm, thread->comm))));
    }
    vec_free(&pids);
    vec_free(&tids);
    return good;
}

static bool init_dsos(Filter *filter, Analysis *analysis, const Query *query, Error *error)
{
    const Profile *profile = analysis->profile;
    PatternError problem;
    filter->has_dso_filter = query->dso || query->dsos;
    filter->is_negated = query->dso && *query->dso == '!' && !query->dsos;
    filter->keeps_unmapped =
        text_equal(query->dso, "[unknown]") || (query->dsos && list_contains(query->dsos, "[unknown]"));
    if (query->dso && !match_dsos(&analysis->labels, query->dso, filter->dso_matches, &problem))
        return fail_pattern(error, "--dso", query->dso, &problem);
    AUTO_FREE bool *is_listed = xcalloc(profile->dsos.count, sizeof *is_listed);
    if (query->dsos)
        match_dso_list(profile, query->dsos, is_listed);
    for (size_t i = 0; query->dsos && i < profile->dsos.count; i++)
        filter->dso_matches[i] = (!query->dso || filter->dso_matches[i] != (*query->dso == '!')) && is_listed[i];
    for (size_t i = 0; (query->no_kernel || query_hides_dsos(query)) && i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        if ((query_hides_dsos(query) && filter->dso_matches[location->dso] == filter->is_negated) ||
            (query->no_kernel && dso_is_kernel(&profile->dsos.items[location->dso])))
            memset(filter->frame_flags + location->first_frame, FRAME_IN_HIDDEN_DSO, location->frame_count + 1);
    }
    return true;
}

typedef struct {
    const char *option;
    const char *const *patterns;
    size_t count;
    uint8_t flag;
    uint32_t mark;
} PatternOption;

/* The host frame and the plain one are one function under two names, so what matches either matches both. */
static bool mark_frames(Filter *filter, Analysis *analysis, const PatternOption *marking, size_t index, Error *error)
{
    const Profile *profile = analysis->profile;
    PatternError problem;
    AUTO_FREE bool *matches = xcalloc(profile->frames.count, sizeof *matches);
    if (!match_frames(&analysis->labels, marking->patterns[index], matches, &problem))
        return fail_pattern(error, marking->option, marking->patterns[index], &problem);
    if ((marking->flag & (FRAME_HIDDEN | FRAME_PRUNES)) && !memchr(matches, true, profile->frames.count))
        error_set(&filter->note, "%s '%s' matches no function", marking->option, marking->patterns[index]);
    for (uint32_t frame = 0; frame < profile->frames.count && !is_cancelled(analysis->cancel); frame++) {
        if (!matches[frame])
            continue;
        const Location *location = frame_location(profile, frame);
        filter->frame_flags[MIN(frame, location_host_frame(location))] |= marking->flag;
        if (frame >= location_host_frame(location))
            filter->frame_flags[location_plain_frame(location)] |= marking->flag;
        filter->marks[frame_at(profile, frame)->location] |= marking->mark
                                                             << (marking->mark == MARK_FIRST_FOCUS ? index : 0);
    }
    return true;
}

static bool init_functions(Filter *filter, Analysis *analysis, const Query *query, Error *error)
{
    const PatternOption markings[] = {
        {"--symbol", &query->symbol, query->symbol != NULL, FRAME_IS_SYMBOL, 0},
        {"--focus", query->focus.items, query->focus.count, 0, MARK_FIRST_FOCUS},
        {"--drop", query->drop.items, query->drop.count, 0, MARK_DROP},
        {"--root", &query->root, query->root != NULL, FRAME_IS_ROOT, 0},
        {"--prune", query->prune.items, query->prune.count, FRAME_PRUNES, 0},
        {"--hide", query->hide.items, query->hide.count, FRAME_HIDDEN, 0},
    };
    for (const PatternOption *marking = markings; marking < markings + ARRAY_LENGTH(markings); marking++)
        for (size_t i = 0; i < marking->count; i++)
            if (!mark_frames(filter, analysis, marking, i, error))
                return false;
    return true;
}

static bool init_own_code(Filter *filter, Analysis *analysis, const Query *query, Error *error)
{
    if (!query->my_code)
        return own_code_check(&query->my_code_paths, error);
    AUTO_FREE bool *chosen = query->my_code_paths.count
                                 ? own_frames_find(analysis->profile, &query->my_code_paths, analysis->cancel, error)
                                 : NULL;
    const bool *is_own = query->my_code_paths.count ? chosen : analysis_usual_own_frames(analysis);
    if (is_own && !memchr(is_own, true, analysis->profile->frames.count))
        error_set(&filter->note, "no code is taken for yours: %s",
                  chosen ? "--my-code-path matches none" : "build with -g, or say which with --my-code-path");
    for (size_t frame = 0; is_own && frame < analysis->profile->frames.count; frame++)
        if (!is_own[frame] && !frame_dso(analysis->profile, (uint32_t)frame)->is_made_up)
            filter->frame_flags[frame] |= FRAME_NOT_OWN | FRAME_HIDDEN;
    return is_own;
}

static bool shows_wakers(const Filter *filter)
{
    return filter->events.is_meanwhile || events_include(filter->profile, &filter->events, 1U << DERIVED_WOKEN_BY);
}

static bool init_waits(Filter *filter, Analysis *analysis, const Query *query, Error *error)
{
    const Profile *profile = analysis->profile;
    bool has_states = events_include(profile, &filter->events, DERIVED_EVENTS), has_wakers = shows_wakers(filter);
    unsigned states = ~0U;
    if (query->states && !has_states)
        return fail(error, "--state applies to off-cpu, wall-time and woken-by: choose one with --event");
    if (query->chosen_waits && !query->waiting_in.count && !has_wakers)
        return fail(error, "--wait-ids applies to --event woken-by and meanwhile");
    if (query->waiting_in.count && !has_wakers)
        return fail(error, "--waiting-in applies to --event woken-by and meanwhile; for other events there is --focus");
    if (query->no_idle && profile_find_event(profile, derived_event_names[DERIVED_OFF_CPU], error) == NONE)
        return fail(error, "--no-idle goes by waits, and %s", error->text);
    if (query->states && !states_parse(query->states, &states, error))
        return false;
    filter->dropped_states = ~states;
    if (!query->wait_frames && events_include(profile, &filter->events, WAIT_EVENTS))
        filter->wait_places = analysis_wait_places(analysis);
    const IdleThreads *idle = query->no_idle && !has_wakers ? analysis_idle(analysis) : NULL;
    filter->idle_stacks = idle ? idle->stacks : NULL;
    for (size_t i = 0; filter->idle_stacks && i < profile->threads.count; i++)
        filter->thread_passes[i] &= !idle->threads[i];
    return true;
}

/* The CPUs are those of the first waits, so they are used up. */
static void follow_waits(Filter *filter, Analysis *analysis, const bool *passes, bool is_shown)
{
    enum { NOTABLE_PERCENT = 5 };
    const double left_out = cover_move_to_wakers(&filter->time.kept, analysis, (FollowedWaits){passes, &filter->cpus});
    if (is_shown && left_out >= NOTABLE_PERCENT && !*filter->note.text)
        error_set(&filter->note, "%.0f%% of the waits' time is left out: its waker is no recorded thread", left_out);
    filter->cpus.count = 0;
    filter->is_of_wakers_time = true;
}

/* A row is its waker's, but whether it is idle goes by the thread that waited first. */
static bool init_wakers(Filter *filter, Analysis *analysis, const Query *query, Error *error)
{
    const bool is_meanwhile = filter->events.is_meanwhile;
    const size_t steps = MAX(chosen_waits_steps(query->chosen_waits), 1);
    if (!is_meanwhile && !(shows_wakers(filter) && (query->waiting_in.count || query->chosen_waits || query->no_idle)))
        return true;
    if ((is_meanwhile || steps > 1) && (query->vs_rest || filter->events.count > 1))
        return fail(error, "what wakers did meanwhile cannot be compared with %s",
                    query->vs_rest ? "the rest" : "other events");
    if (is_meanwhile) {
        filter->meanwhile = analysis->profile->events.items[filter->event];
        filter->meanwhile.name = MEANWHILE_EVENT;
    }
    for (size_t step = 0; step < steps; step++) {
        const IdleThreads *idle = query->no_idle && !step ? analysis_idle(analysis) : NULL;
        bool *passes = waiters_passing(analysis, query, step, idle, &filter->note, error);
        if (!passes)
            return false;
        if (is_meanwhile || step + 1 < steps) {
            follow_waits(filter, analysis, passes, step + 1 == steps);
            free(passes);
        } else {
            filter->waiter_of_wait = analysis_waiters(analysis)->of_wait;
            filter->waiter_passes = passes;
        }
    }
    return true;
}

static bool init_time(Filter *filter, Analysis *analysis, const Query *query, Error *error)
{
    if (!time_choice_init(&filter->time, analysis, query, filter->event, filter_span_threads(filter), &filter->times,
                          error))
        return false;
    const TimeChoice *time = &filter->time;
    if (time->batch_count && (time->kept.unsampled || time->rest.unsampled))
        error_set(&filter->note, "the rows lack %.0f us -> %.0f us of running, as no sample fell into it",
                  (double)time->rest.unsampled / 1e3 / (double)time->span_counts[SERIES_OLD],
                  (double)time->kept.unsampled / 1e3 / (double)time->span_counts[SERIES_NEW]);
    else if (time->kept.unsampled && !shows_wakers(filter))
        error_set(&filter->note, "the rows lack %.0f us of running, as no sample fell into it",
                  (double)time->kept.unsampled / 1e3);
    return true;
}

static bool init_weights(Filter *filter, Analysis *analysis, const Query *query)
{
    filter->weights.is_one = query->weight == WEIGHT_SAMPLES && !values_are_the_weights(analysis->profile, query);
    if (query->weight != WEIGHT_FIELD)
        return true;
    const FieldWeights *weighing = analysis_weighing(analysis, query);
    for (uint32_t i = 0; weighing && filter->event != NONE && i < filter->events.count; i++)
        weighing_explain(weighing, filter->events.items[i], &filter->note);
    filter->weights.of_recorded = weighing ? weighing->weights : NULL;
    return weighing;
}

bool filter_init(Filter *filter, Analysis *analysis, const Query *query, Error *error)
{
    const Profile *profile = analysis->profile;
    *filter = (Filter){
        .profile = profile,
        .event = NONE,
        .thread_passes = xcalloc(profile->threads.count, sizeof(bool)),
        .dso_matches = xcalloc(profile->dsos.count, sizeof(bool)),
        .frame_flags = xcalloc(profile->frames.count, 1),
        .marks = xcalloc(profile->locations.count, sizeof(uint32_t)),
    };
    if (!query_suits_inputs(profile, query, error) || !events_choose(profile, query, &filter->events, error))
        return false;
    filter->event = filter->events.items[0];
    if (query->time && ranges_time_is_absolute(query->time) && profile->has_several_sessions)
        return fail(error, "--time %s: each run has its own clock, so give seconds from their start, as in 2-3",
                    query->time);
    return event_fields_check(profile, &filter->events, query, error) && init_threads(filter, profile, query, error) &&
           init_dsos(filter, analysis, query, error) &&
           (!query->cpu || ranges_parse_numbers(query->cpu, &filter->cpus, error)) &&
           (!query->time || ranges_parse_time(query->time, profile->start_time,
                                              event_time_range(profile, filter->event), &filter->times, error)) &&
           init_waits(filter, analysis, query, error) && init_time(filter, analysis, query, error) &&
           init_wakers(filter, analysis, query, error) && init_functions(filter, analysis, query, error) &&
           init_own_code(filter, analysis, query, error) && init_weights(filter, analysis, query) &&
           !is_cancelled(analysis->cancel);
}

const bool *filter_span_threads(const Filter *filter)
{
    return shows_wakers(filter) ? NULL : filter->thread_passes;
}

Range filter_narrow(const Filter *filter, Range samples)
{
    const Profile *profile = filter->profile;
    if (!cover_is_set(&filter->time.kept))
        return samples;
    uint64_t start = filter->time.kept.extent.start;
    start -= samples.start < profile_first_wait(profile) ? 0 : MIN(start, profile->longest_wait);
    return (Range){profile_find_time(profile, samples, start),
                   profile_find_time(profile, samples, filter->time.kept.extent.end)};
}

void filter_free(Filter *filter)
{
    free(filter->thread_passes);
    free(filter->waiter_passes);
    free(filter->dso_matches);
    free(filter->frame_flags);
    free(filter->marks);
    vec_free(&filter->cpus);
    vec_free(&filter->times);
    time_choice_free(&filter->time);
}

static bool passes_dso_filter(const Filter *filter, const Query *query, const uint32_t *locations, uint32_t depth)
{
    const Profile *profile = filter->profile;
    uint32_t leaf = depth - 1;
    while (query->no_kernel && leaf && dso_is_kernel(location_dso(profile, locations[leaf])))
        leaf--;
    if (dso_is_unmapped(location_dso(profile, locations[leaf])) && !filter->keeps_unmapped)
        return false;
    /* In frames mode a sample passes if some frame is kept; in stack mode, `!` asks that no frame matches. */
    bool wanted = !(query->dso_mode == DSO_MODE_FRAMES && filter->is_negated), found = false;
    for (uint32_t i = 0; i < depth && !found; i++)
        found = filter->dso_matches[profile->locations.items[locations[i]].dso] == wanted;
    return query->dso_mode == DSO_MODE_FRAMES ? found : found != filter->is_negated;
}

Stage filter_judge_stack(const Filter *filter, const Query *query, const StackReader *stack)
{
    const uint32_t depth = stack->stack->depth;
    if (filter->has_dso_filter && query->dso_mode != DSO_MODE_LEAF &&
        !passes_dso_filter(filter, query, stack->locations, depth))
        return STAGE_DSO;
    if (!query->focus.count && !query->drop.count)
        return STAGE_NONE;
    uint32_t marks = 0, focused = ((uint32_t)MARK_FIRST_FOCUS << query->focus.count) - MARK_FIRST_FOCUS;
    for (uint32_t i = 0; i < depth; i++)
        marks |= filter->marks[stack->locations[i]];
    return (marks & focused) != focused ? STAGE_FOCUS : marks & MARK_DROP ? STAGE_DROP : STAGE_NONE;
}

static bool leaf_is_in_dsos(const Filter *filter, const Profile *profile, uint32_t frame)
{
    if (frame == NONE)
        return filter->is_negated;
    return (filter->keeps_unmapped || !dso_is_unmapped(frame_dso(profile, frame))) &&
           filter->dso_matches[frame_location(profile, frame)->dso] != filter->is_negated;
}

Stage filter_judge_leaf(const Filter *filter, const Query *query, uint32_t frame)
{
    const Profile *profile = filter->profile;
    if (filter->has_dso_filter && query->dso_mode == DSO_MODE_LEAF && !leaf_is_in_dsos(filter, profile, frame))
        return STAGE_DSO;
    if (!query->symbol)
        return STAGE_NONE;
    for (uint32_t at = frame; frame != NONE && at < location_plain_frame(frame_location(profile, frame)); at++)
        if ((filter->frame_flags[at] & (FRAME_IS_SYMBOL | FRAME_HIDDEN)) == FRAME_IS_SYMBOL)
            return STAGE_NONE;
    return STAGE_SYMBOL;
}
