#include "model/query/spans/short_lives.h"

#include "model/profile/events.h"

enum { FEWEST_SIBLINGS = 10, MOST_PERCENT_OF_STARTS = 10 };

/* The threads of one process, or the processes of one name, that start and end within the recording. */
typedef struct {
    Range starts;
    uint32_t count;
} Siblings;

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

ShortLife *short_lives_find(const SpanSearch *search)
{
    const Profile *profile = search->profile;
    ShortLife *all = measure_lives(search);
    AUTO_FREE Siblings *groups = xcalloc(search->lives->count + 1, sizeof *groups);
    AUTO_FREE uint32_t *firsts = indices_new(search->lives->count + 1);
    Map index = {0};
    for (uint32_t i = 0; i < search->lives->count; i++) {
        const Thread *thread = &profile->threads.items[all[i].thread];
        const Range time = all[i].time;
        if (!time.start || time.end >= recorded_time(profile, thread).end)
            continue;
        firsts[i] = map_intern(&index, thread->pid == thread->tid ? (uintptr_t)thread->comm : (uint32_t)thread->pid,
                               thread->run, i);
        Siblings *group = &groups[firsts[i]];
        *group = (Siblings){range_around(group->starts, (Range){time.start, time.start + 1}), group->count + 1};
    }
    /* A pool, or a runtime's helper, stays from the program's start until after the last of them has started. */
    for (uint32_t i = 0; i < search->lives->count; i++) {
        const Siblings group = firsts[i] == NONE ? (Siblings){0} : groups[firsts[i]];
        if (group.count < FEWEST_SIBLINGS ||
            (all[i].time.end >= group.starts.end &&
             range_length(all[i].time) > range_length(group.starts) / 100 * MOST_PERCENT_OF_STARTS))
            all[i] = (ShortLife){0};
    }
    map_free(&index);
    return all;
}
