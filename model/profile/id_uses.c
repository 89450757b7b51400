#include "model/profile/id_uses.h"

/* One start of a thread. */
typedef struct {
    uint64_t id; /* with its session */
    uint64_t time;
} Start;

typedef VEC(Start) Starts;

static uint64_t id_in_session(const Profile *profile, const Thread *thread, int32_t id)
{
    return (uint64_t)thread_session(profile, thread) << 32 | (uint32_t)id;
}

static int compare_starts(const void *left, const void *right)
{
    const Start *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->time, b->time);
}

/* The rows of one id. */
static Range starts_of(const Starts *starts, uint64_t id)
{
    return (Range){id ? vec_count_up_to(starts, id, id - 1) : 0, vec_count_up_to(starts, id, id)};
}

/* How many of them are not later than that. */
static size_t count_until(const Starts *starts, Range rows, uint64_t time)
{
    const Starts own = {starts->items + rows.start, (size_t)(rows.end - rows.start), 0};
    return vec_count_up_to(&own, time, time);
}

static void sort_distinct(Starts *starts)
{
    vec_sort(starts, compare_starts);
    size_t kept = 0;
    vec_foreach (start, starts)
        if (!kept || compare_starts(start, &starts->items[kept - 1]) != 0)
            starts->items[kept++] = *start;
    starts->count = kept;
}

/* A later slice of a recording has no fork of a thread that an earlier one saw start. */
static uint64_t time_alive(const Profile *profile, const Thread *thread)
{
    const Run *run = &profile->runs.items[thread->run];
    uint64_t first = profile->runs.items[run->session].start_time;
    bool is_later = run->start_time > first;
    return thread->start_time || !is_later ? thread->start_time : run->start_time + run->time_shift;
}

static Starts list_starts(const Profile *profile)
{
    Starts starts = {0}, unforked = {0};
    vec_foreach (thread, &profile->threads)
        if (thread->start_time)
            vec_push(&starts, (Start){id_in_session(profile, thread, thread->tid), thread->start_time});
    sort_distinct(&starts);
    for (size_t i = 0; starts.count && i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        const int32_t ids[] = {thread->tid, thread->pid};
        for (size_t which = 0; which < ARRAY_LENGTH(ids); which++) {
            uint64_t id = id_in_session(profile, thread, ids[which]);
            Range rows = starts_of(&starts, id);
            if (rows.start < rows.end && !count_until(&starts, rows, time_alive(profile, thread)))
                vec_push(&unforked, (Start){id, 0});
        }
    }
    vec_append(&starts, unforked.items, unforked.count);
    vec_free(&unforked);
    sort_distinct(&starts);
    return starts;
}

/* Of the use that the id was in at `*time`, which becomes its start if that is known. */
static uint16_t use_at(const Starts *starts, uint64_t id, uint64_t *time)
{
    Range rows = starts_of(starts, id);
    size_t use = count_until(starts, rows, *time);
    *time = use ? starts->items[rows.start + use - 1].time : *time;
    return rows.end - rows.start > 1 ? (uint16_t)CLAMP(use, 1, UINT16_MAX) : 0;
}

IdUses *id_uses_find(const Profile *profile)
{
    IdUses *uses = xcalloc(profile->threads.count + 1, sizeof *uses);
    Starts starts = list_starts(profile);
    for (size_t i = 0; starts.count && i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        uint64_t time = time_alive(profile, thread);
        uses[i].tid = use_at(&starts, id_in_session(profile, thread, thread->tid), &time);
        uses[i].pid = use_at(&starts, id_in_session(profile, thread, thread->pid), &time);
        uses[i].parent_pid = use_at(&starts, id_in_session(profile, thread, thread->parent_pid), &time);
    }
    vec_free(&starts);
    return uses;
}

ThreadLives thread_lives_find(const Profile *profile)
{
    ThreadLives lives = {indices_new(profile->threads.count + 1), 0};
    AUTO_FREE IdUses *uses = id_uses_find(profile);
    Map numbers = {0};
    for (size_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        lives.of_thread[i] = map_intern(&numbers, with_use((uint32_t)thread->tid, uses[i].tid),
                                        thread_session(profile, thread), lives.count);
        lives.count += lives.of_thread[i] == lives.count;
    }
    map_free(&numbers);
    return lives;
}
