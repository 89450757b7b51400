#include "model/query/filter/time_cover.h"

#include "base/sort.h"

typedef struct {
    const CoverStep *items;
    size_t count;
} Lane;

static Lane lane_of(const TimeCover *cover, uint32_t thread)
{
    const uint32_t *starts = cover->lane_starts + (cover->lane_of_thread ? cover->lane_of_thread[thread] : 0);
    return (Lane){cover->steps + starts[0], starts[1] - starts[0]};
}

void cover_draft_add(CoverDraft *draft, uint32_t thread, Range time, uint32_t depth, bool is_brief)
{
    const uint32_t lane = draft->lane_of_thread ? draft->lane_of_thread[thread] : 0;
    if (time.start >= time.end || !depth)
        return;
    vec_push(&draft->edges, (CoverEdge){time.start, lane & INT32_MAX, is_brief, depth});
    vec_push(&draft->edges, (CoverEdge){time.end, lane & INT32_MAX, is_brief, -depth});
}

/* Each step that the time touches. `part` is what they share. */
#define foreach_step(step, part, lane, time)                                                                           \
    for (const CoverStep *(step) = first_step_in(lane, time); step_shares(lane, step, time, &(part)); (step)++)

static const CoverStep *first_step_in(Lane lane, Range range)
{
    const size_t after = vec_count_up_to(&lane, time, range.start);
    return lane.items + (after ? after - 1 : 0);
}

static bool step_shares(Lane lane, const CoverStep *step, Range time, Range *part)
{
    if (step + 1 >= lane.items + lane.count || step->time >= time.end)
        return false;
    *part = (Range){MAX(step->time, time.start), MIN(step[1].time, time.end)};
    return true;
}

void cover_draft_add_covered(CoverDraft *draft, uint32_t thread, Range time, const TimeCover *cover, uint32_t covered,
                             bool is_brief)
{
    if (!cover_is_set(cover)) {
        cover_draft_add(draft, thread, time, 1, is_brief);
        return;
    }
    const Lane lane = lane_of(cover, covered);
    Range part;
    foreach_step (step, part, lane, time)
        cover_draft_add(draft, thread, part, step->depth, is_brief);
}

Range cover_trim(const TimeCover *cover, uint32_t thread, Range time)
{
    if (!cover_is_set(cover))
        return time;
    const Lane lane = lane_of(cover, thread);
    Range part, covered = {0};
    foreach_step (step, part, lane, time)
        covered = step->depth ? range_around(covered, part) : covered;
    return range_length(covered) ? covered : time;
}

/* Returns how many steps it wrote. */
static size_t add_steps(CoverEdge *edges, size_t count, bool is_union, CoverStep *steps)
{
    sort_by_leading_key(edges, count, sizeof *edges);
    size_t written = 0;
    CoverStep last = {0};
    uint32_t depth = 0, brief_depth = 0;
    for (size_t i = 0; i < count; i++) {
        depth += edges[i].change;
        brief_depth += edges[i].is_brief ? edges[i].change : 0;
        if (i + 1 < count && edges[i + 1].time == edges[i].time)
            continue;
        steps[written++] = last =
            (CoverStep){edges[i].time, last.before + (edges[i].time - last.time) * last.depth,
                        is_union ? depth > 0 : depth, is_union ? depth && brief_depth == depth : brief_depth};
    }
    return written;
}

TimeCover cover_finish(CoverDraft *draft, bool is_union)
{
    const size_t lanes = draft->lane_of_thread ? draft->lane_count : 1;
    AUTO_FREE size_t *ends = xcalloc(lanes + 1, sizeof *ends);
    Range extent = {draft->edges.count ? UINT64_MAX : 0, 0};
    vec_foreach (edge, &draft->edges) {
        ends[edge->lane + 1]++;
        extent = (Range){MIN(extent.start, edge->time), MAX(extent.end, edge->time)};
    }
    for (size_t lane = 1; lane < lanes; lane++)
        ends[lane] += ends[lane - 1];
    AUTO_FREE CoverEdge *sorted = xreallocarray(NULL, draft->edges.count + 1, sizeof *sorted);
    vec_foreach (edge, &draft->edges)
        sorted[ends[edge->lane]++] = *edge;
    TimeCover cover = {draft->lane_of_thread, xcalloc(lanes + 1, sizeof(uint32_t)),
                       xreallocarray(NULL, draft->edges.count + 1, sizeof(CoverStep)), extent, .scales = {1, 1}};
    vec_free(&draft->edges);
    for (size_t lane = 0, start = 0; lane < lanes; start = ends[lane++])
        cover.lane_starts[lane + 1] =
            cover.lane_starts[lane] +
            (uint32_t)add_steps(sorted + start, ends[lane] - start, is_union, cover.steps + cover.lane_starts[lane]);
    return cover;
}

void cover_free(TimeCover *cover)
{
    free(cover->lane_starts);
    free(cover->steps);
    *cover = (TimeCover){0};
}

static inline CoverStep step_at(const TimeCover *cover, uint32_t thread, uint64_t moment)
{
    const Lane lane = lane_of(cover, thread);
    const size_t after = vec_count_up_to(&lane, time, moment);
    return after ? lane.items[after - 1] : (CoverStep){0};
}

static void add_by_kind(double sums[STRETCH_KINDS], const CoverStep *step, double amount)
{
    sums[STRETCH_LONG] += amount * (step->depth - step->brief_depth);
    sums[STRETCH_BRIEF] += amount * step->brief_depth;
}

static void add_covered_time(double sums[STRETCH_KINDS], Lane lane, Range time, double sign)
{
    Range part;
    foreach_step (step, part, lane, time)
        add_by_kind(sums, step, sign * (double)(part.end - part.start));
}

void cover_scale_to_running(TimeCover *cover, const Profile *profile, uint32_t lane_count, uint32_t wall_time)
{
    double running[STRETCH_KINDS] = {0}, sampled[STRETCH_KINDS] = {0};
    for (const uint32_t *start = cover->lane_starts; start < cover->lane_starts + lane_count; start++)
        add_covered_time(running, (Lane){cover->steps + start[0], start[1] - start[0]}, cover->extent, 1);
    const double slight = 0.005 * (running[STRETCH_LONG] + running[STRETCH_BRIEF]);
    vec_foreach (wait, &profile->waits)
        if (wait->start < cover->extent.end && interval_time(wait).end > cover->extent.start)
            add_covered_time(running, lane_of(cover, wait->thread), interval_time(wait), -1);
    for (size_t row = 0; row < profile->derived.count; row++) {
        const Sample sample = samples_get(&profile->derived, row);
        const CoverStep step = sample.event == wall_time ? step_at(cover, sample.thread, sample.time) : (CoverStep){0};
        add_by_kind(sampled, &step, (double)sample.weight);
    }
    for (StretchKind kind = 0; kind < STRETCH_KINDS; kind++) {
        cover->scales[kind] = sampled[kind] > 0 ? MAX(running[kind], 0) / sampled[kind] : 1;
        cover->unsampled += sampled[kind] > 0 || running[kind] < slight ? 0 : (uint64_t)running[kind];
    }
}

static uint64_t covered_until(CoverStep step, uint64_t time)
{
    return step.before + (time - step.time) * step.depth;
}

uint64_t cover_overlap(const TimeCover *cover, uint32_t thread, Range time)
{
    enum { NEAR = 3 };
    if (!cover_is_set(cover))
        return time.end - time.start;
    const Lane lane = lane_of(cover, thread);
    const size_t after = vec_count_up_to(&lane, time, time.start);
    const CoverStep first = after ? lane.items[after - 1] : (CoverStep){0};
    /* Most waits end within a step or two. */
    const bool is_near = after + NEAR < lane.count && lane.items[after + NEAR].time > time.end;
    const Lane later = {lane.items + after, is_near ? NEAR : lane.count - after};
    const size_t passed = vec_count_up_to(&later, time, time.end);
    return covered_until(passed ? later.items[passed - 1] : first, time.end) - covered_until(first, time.start);
}

bool cover_weigh_moment(const TimeCover *cover, uint32_t thread, uint64_t time, uint64_t *weight)
{
    const CoverStep step = step_at(cover, thread, time);
    const double times =
        (step.depth - step.brief_depth) * cover->scales[STRETCH_LONG] + step.brief_depth * cover->scales[STRETCH_BRIEF];
    *weight = times == 1 ? *weight : (uint64_t)MIN((double)*weight * times + 0.5, 0x1p63);
    return step.depth;
}
