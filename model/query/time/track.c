#include "model/query/time/track.h"

#include "base/sort.h"
#include "model/profile/id_uses.h"

static uint32_t timed_thread(const Sample *sample)
{
    return sample->wait ? sample->wait->thread : sample->thread;
}

static int compare_threads(const void *left, const void *right)
{
    const TrackThread *a = left, *b = right;
    return a->running != b->running ? COMPARE(b->running, a->running)
           : a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                    : COMPARE(a->id, b->id);
}

static uint64_t thread_id(const Profile *profile, const IdUses *uses, uint32_t index)
{
    const Thread *thread = &profile->threads.items[index];
    return with_use((thread_session(profile, thread) + 1ULL) << 32 | (uint32_t)thread->tid, uses[index].tid);
}

static bool has_place(const Sample *sample)
{
    return sample->weight && time_is_real(sample->time);
}

bool track_find_threads(Track *track, const Result *result)
{
    const ThreadLives *lives = analysis_thread_lives(result->analysis);
    AUTO_FREE TrackThread *of_life = xcalloc(lives->count, sizeof *of_life);
    foreach_passing (at, result) {
        if (!has_place(&at.sample))
            continue;
        TrackThread *thread = &of_life[lives->of_thread[timed_thread(&at.sample)]];
        thread->thread = timed_thread(&at.sample);
        thread->sample_count++;
        thread->running += at.sample.wait ? 0 : at.sample.weight;
        thread->weight += at.sample.weight;
    }
    AUTO_FREE IdUses *uses = id_uses_find(result->profile);
    for (TrackThread *thread = of_life; thread < of_life + lives->count; thread++) {
        thread->id = thread_id(result->profile, uses, thread->thread);
        if (thread->sample_count)
            vec_push(&track->threads, *thread);
    }
    vec_sort(&track->threads, compare_threads);
    return !result_is_cancelled(result);
}

bool track_has_thread(const Track *track, const Result *result, uint32_t rank, uint32_t thread)
{
    const uint32_t *lives = result->analysis->lives.of_thread;
    return lives[thread] == lives[track->threads.items[rank].thread];
}

/* Without what the filters cut off at either end. */
static Range time_of(const Result *result, const PassingSamples *at)
{
    const Range time = interval_time(
        at->sample.wait ? at->sample.wait : &(Interval){at->sample.time, .duration = period_in_time(result, at)});
    const Range kept =
        result->query.vs_rest ? time : cover_trim(&result->filter.time.kept, timed_thread(&at->sample), time);
    return (Range){kept.start, MAX(MIN(kept.end, result_time(result).end), kept.start + 1)};
}

/* Timers are a little late or early, and a thread runs for a while before its first sample. Neither leaves a gap. */
static void join(TrackSample *before, TrackSample *next)
{
    next->start = MAX(next->start, before->start);
    next->end = MAX(next->end, next->start + 1);
    const uint64_t gap = next->start - MIN(before->end, next->start);
    if (!gap || (before->state == STATE_RUNNING && gap <= (before->end - before->start) / 2))
        before->end = MAX(next->start, before->start + 1);
    else if (before->state != STATE_RUNNING && next->state == STATE_RUNNING && gap < next->end - next->start)
        next->start = before->end;
}

bool track_follow(Track *track, const Result *result, uint32_t rank)
{
    track->rank = rank;
    track->samples.count = track->weight = 0;
    vec_reserve(&track->samples, track->threads.items[rank].sample_count);
    foreach_passing (at, result) {
        if (!track_has_thread(track, result, rank, timed_thread(&at.sample)) || !has_place(&at.sample))
            continue;
        const Range time = time_of(result, &at);
        vec_push(&track->samples,
                 (TrackSample){time.start, time.end, at.sample.weight, at.path, sample_state(&at.sample)});
    }
    /* The slices of a recording share their threads, and may have been given in any order. */
    if (result->profile->runs.count > 1)
        sort_by_leading_key(track->samples.items, track->samples.count, sizeof(TrackSample));
    vec_foreach (sample, &track->samples) {
        const uint64_t own_weight = sample->weight_before;
        sample->weight_before = track->weight;
        track->weight += own_weight;
        if (sample > track->samples.items)
            join(sample - 1, sample);
    }
    return !result_is_cancelled(result);
}

void track_free(Track *track)
{
    vec_free(&track->threads);
    vec_free(&track->samples);
}

Range track_samples_in(const Track *track, Range time)
{
    const size_t first = vec_count_up_to(&track->samples, end, time.start);
    return (Range){first, MAX(first, time.end ? vec_count_up_to(&track->samples, start, time.end - 1) : 0)};
}

/* Of the sample's weight, what lies before the time. */
static double weight_until(const Track *track, size_t index, uint64_t time)
{
    const TrackSample *sample = &track->samples.items[index];
    return (double)track_sample_weight(track, index) *
           (double)(CLAMP(time, sample->start, sample->end) - sample->start) / (double)(sample->end - sample->start);
}

void track_probe(const Track *track, Range time, PathWeights *paths)
{
    enum { PROBES = 255 };
    const Range in = track_samples_in(track, time);
    paths->count = 0;
    if (in.start == in.end)
        return;
    const struct {
        const TrackSample *items;
        size_t count;
    } samples = {track->samples.items + in.start, in.end - in.start};
    const uint64_t base = samples.items->weight_before;
    const double from = weight_until(track, in.start, time.start),
                 to = (double)(vec_last(&samples).weight_before - base) + weight_until(track, in.end - 1, time.end),
                 share = (to - from) / PROBES;
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        /* Points at equal distances could all meet the same part of a loop. */
        const double offset = (probe + (double)(hash_mix(probe) % 1024) / 1024) * share;
        const TrackSample *sample =
            &samples.items[vec_count_up_to(&samples, weight_before, base + (uint64_t)(from + offset)) - 1];
        if (!paths->count || vec_last(paths).path != sample->path || vec_last(paths).state != sample->state)
            vec_push(paths, (PathWeight){sample->path, sample->state, 0});
        vec_last(paths).weight += share;
    }
}
