#include "ui/record/descendants.h"

#include "base/map.h"
#include "base/processes.h"
#include "base/progress.h"
#include "base/text.h"
#include "ui/record/causes.h"
#include "ui/record/record_options.h"

#include <inttypes.h>
#include <unistd.h>

enum { STARTS_WITH_ALL_THREADS = 6, MOST_STARTS = 20 };

static size_t drop(IndexVec *ids, bool (*is_unwanted)(int32_t id))
{
    size_t kept = 0, before = ids->count;
    vec_foreach (id, ids)
        if (!is_unwanted((int32_t)*id))
            ids->items[kept++] = *id;
    ids->count = kept;
    return before - kept;
}

/* We may run below a process of -p ourselves. Parents are listed before their children. */
static void drop_ours(Descendants *descendants)
{
    Map ours = {0};
    size_t kept = 0;
    vec_foreach (pid, &descendants->pids) {
        if ((int32_t)*pid == descendants->own_pid ||
            (ours.count && map_get(&ours, (uint32_t)process_parent((int32_t)*pid), 0) != NONE))
            map_set(&ours, *pid, 0, true);
        else
            descendants->pids.items[kept++] = *pid;
    }
    descendants->pids.count = kept;
    map_free(&ours);
}

static size_t drop_what_is_not_taken(Descendants *descendants)
{
    size_t count = descendants->takes == TAKES_OWN ? drop(&descendants->pids, process_is_anothers) : 0;
    if (descendants->takes == TAKES_NONE) {
        count = descendants->pids.count;
        descendants->pids.count = 0;
    }
    descendants->left_out += count;
    return count;
}

void descendants_find(Descendants *descendants, const char *roots)
{
    IndexVec *pids = &descendants->pids;
    pids->count = descendants->left_out = descendants->old_threads.count = descendants->young_threads.count = 0;
    if (!roots)
        return;
    pid_list_parse(roots, pids);
    size_t root_count = pids->count;
    process_add_descendants(pids);
    vec_drop_front(pids, root_count);
    descendants->own_pid = descendants->own_pid ? descendants->own_pid : getpid();
    drop_ours(descendants);
    drop_what_is_not_taken(descendants);
}

IndexVec descendants_with_roots(const Descendants *descendants, const char *roots)
{
    IndexVec pids = {0};
    pid_list_parse(roots, &pids);
    vec_append(&pids, descendants->pids.items, descendants->pids.count);
    return pids;
}

bool descendants_drop_ended(Descendants *descendants)
{
    return drop(&descendants->pids, process_has_ended);
}

/* The first thread of a process of -p counts as old, so that there is always one. */
static void split_threads(Descendants *descendants, const char *roots, WallTime least_age)
{
    IndexVec pids = descendants_with_roots(descendants, roots), tids = {0};
    const WallTime latest_birth = clock_origin(CLOCK_MONOTONIC) + (WallTime)(monotonic_seconds() * 1e9) - least_age;
    for (size_t i = 0; i < pids.count; i++, tids.count = 0) {
        const bool is_root = i < pids.count - descendants->pids.count;
        process_list_threads((int32_t)pids.items[i], &tids);
        vec_foreach (tid, &tids) {
            if ((is_root && *tid == pids.items[i]) || process_start_time((int32_t)*tid) <= latest_birth)
                vec_push(&descendants->old_threads, *tid);
            else
                vec_push(&descendants->young_threads, *tid);
        }
    }
    drop(&descendants->old_threads, thread_has_ended);
    vec_free(&pids);
    vec_free(&tids);
}

bool descendants_prepare_retry(Descendants *descendants, const char *roots)
{
    if (++descendants->failed_starts >= MOST_STARTS)
        return false;
    descendants_find(descendants, roots);
    if (descendants->failed_starts >= STARTS_WITH_ALL_THREADS)
        split_threads(descendants, roots,
                      (WallTime)SECOND / 4 << (descendants->failed_starts - STARTS_WITH_ALL_THREADS));
    return true;
}

bool descendants_concede(Descendants *descendants, const char *complaint)
{
    if (complaint_is_of_stream(complaint) || complaint_is_of_descriptors(complaint))
        descendants->takes = TAKES_NONE;
    else if (complaint_is_of_permission(complaint) && descendants->takes == TAKES_ALL)
        descendants->takes = TAKES_OWN;
    return drop_what_is_not_taken(descendants);
}

void descendants_note_left_out(const Descendants *descendants, Warnings *notes)
{
    if (descendants->left_out)
        warnings_add(notes, "%zu of the child processes cannot be recorded: %s", descendants->left_out,
                     descendants->takes == TAKES_OWN ? "they are not yours, so use sudo"
                                                     : "perf cannot open so many threads, so use -a");
}

size_t descendants_count_missed(Descendants *descendants)
{
    drop(&descendants->young_threads, thread_has_ended);
    return descendants->old_threads.count ? descendants->young_threads.count : 0;
}

char *descendants_spell(const Descendants *descendants, const char *roots)
{
    AUTO_BUFFER text = {0};
    const IndexVec *ids = descendants->old_threads.count ? &descendants->old_threads : &descendants->pids;
    buffer_add(&text, descendants->old_threads.count ? "" : roots);
    vec_foreach (id, ids)
        buffer_printf(&text, "%s%" PRIu32, text.count ? "," : "", *id);
    return xstrdup(buffer_string(&text));
}

void descendants_free(Descendants *descendants)
{
    vec_free(&descendants->pids);
    vec_free(&descendants->old_threads);
    vec_free(&descendants->young_threads);
}
