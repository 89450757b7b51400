#include "model/query/spans/short_lives.h"

#include "base/sort.h"
#include "model/profile/events.h"

enum { FEWEST_APART = 9 };

/* A life's start or end. */
typedef struct {
    uint64_t time;
    uint32_t life;
} LifeEdge;

/* A thread's siblings are the threads of its process, or the processes of its name. */
typedef struct {
    uint32_t started, ended; /* so far, of the siblings of which it is the first */
    uint32_t beside;         /* its siblings that lived at some time when it did, and itself */
    uint32_t first_sibling;
} Company;

static Range recorded_time(const Profile *profile, const Thread *thread)
{
    return run_time_in_profile(&profile->runs.items[thread->run], true);
}

/* No exit is stored, but wall-time counts each moment of a life once, beginning with its wait for its first CPU. */
static ShortLife *measure_lives(const SpanSearch *search)
{
    const Profile *profile = search->profile;
    const uint32_t wall_time = profile_event_derived_as(profile, DERIVED_WALL_TIME), *lives = search->lives->of_thread;
    ShortLife *all = xcalloc(search->lives->count + 1, sizeof *all);
    vec_foreach (waiter, &search->waiters->all) {
        ShortLife *life = &all[lives[waiter->thread]];
        const Thread *thread = &profile->threads.items[waiter->thread];
        if (wall_time != NONE && !life->time.end && waiter->state == STATE_PREEMPTED &&
            thread->start_time >= recorded_time(profile, thread).start)
            *life = (ShortLife){{waiter->extent.start, waiter->extent.start}, waiter->thread};
        life->time.end += waiter->cost.weight;
    }
    for (size_t row = 0; row < profile->derived.count; row++) {
        const Sample sample = samples_get(&profile->derived, row);
        ShortLife *life = &all[lives[sample.thread]];
        if (sample.event == wall_time && life->time.start &&
            profile->threads.items[sample.thread].run == profile->threads.items[life->thread].run)
            *life = (ShortLife){{life->time.start, life->time.end + sample.weight}, sample.thread};
    }
    return all;
}

/* The threads of a pool, and a runtime's helpers, all live at once. Those for requests come and go. */
ShortLife *short_lives_find(const SpanSearch *search)
{
    const Profile *profile = search->profile;
    ShortLife *all = measure_lives(search);
    AUTO_FREE Company *companies = xcalloc(search->lives->count + 1, sizeof *companies);
    VEC(LifeEdge) edges = {0};
    Map firsts = {0};
    for (uint32_t i = 0; i < search->lives->count; i++) {
        const Thread *thread = &profile->threads.items[all[i].thread];
        const uint64_t kind = thread->pid == thread->tid ? (uintptr_t)thread->comm : (uint32_t)thread->pid;
        const bool is_whole = all[i].time.start && all[i].time.end < recorded_time(profile, thread).end;
        companies[i].first_sibling = is_whole ? map_intern(&firsts, kind, thread->run, i) : i;
        if (is_whole) {
            vec_push(&edges, (LifeEdge){all[i].time.start, i});
            vec_push(&edges, (LifeEdge){all[i].time.end, i});
        }
    }
    sort_by_leading_key(edges.items, edges.count, sizeof(LifeEdge));
    vec_foreach (edge, &edges) {
        Company *own = &companies[edge->life], *group = &companies[own->first_sibling];
        const bool is_start = edge->time == all[edge->life].time.start;
        own->beside += is_start ? -group->ended : group->started;
        group->started += is_start;
        group->ended += !is_start;
    }
    for (uint32_t i = 0; i < search->lives->count; i++)
        if (companies[companies[i].first_sibling].started < companies[i].beside + FEWEST_APART)
            all[i] = (ShortLife){0};
    vec_free(&edges);
    map_free(&firsts);
    return all;
}
