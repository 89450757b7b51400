#include "model/query/waits/waiters.h"

#include "base/text.h"
#include "model/query/filter/matching.h"
#include "model/query/filter/ranges.h"

#include <ctype.h>
#include <inttypes.h>

/* Each profile numbers its waiters anew. */
static char *stamp_of(Analysis *analysis)
{
    const Waiters *waiters = analysis_waiters(analysis);
    uint64_t hash = waiters->all.count;
    vec_foreach (waiter, &waiters->all)
        hash = hash_mix(hash + ((uint64_t)waiter->stack << 32 | waiter->thread));
    return xprintf("%08" PRIx32 "/", (uint32_t)hash_mix(hash + analysis->profile->derived_time_range.end));
}

static size_t count_waiters(Analysis *analysis)
{
    return analysis_waiters(analysis)->all.count;
}

static const Waiter *waiter_at(const Analysis *analysis, size_t waiter)
{
    return &analysis->waiters.all.items[waiter];
}

/* It stays the same while a stream is compacted or loaded again, and as debug information comes. */
static uint64_t hash_waiter(const Analysis *analysis, size_t waiter)
{
    const Profile *profile = analysis->profile;
    const Waiter *wait = waiter_at(analysis, waiter);
    uint32_t locations[LIMIT_STACK_DEPTH];
    const CallChain chain = stack_chain(&profile->stacks.items[wait->stack], locations);
    const Dso *dso = location_dso(profile, *locations);
    const char *name =
        dso->is_made_up ? frame_function(profile, profile->locations.items[*locations].first_frame)->name : dso->path;
    uint64_t hash = hash_text(name) + wait->state;
    for (uint32_t i = 0; i < chain.depth; i++)
        hash = hash_mix(hash) + profile->locations.items[locations[i]].address;
    return hash_mix(hash);
}

static uint64_t with_thread(const Analysis *analysis, size_t waiter, uint64_t hash)
{
    return hash_mix(hash + (uint32_t)analysis->profile->threads.items[waiter_at(analysis, waiter)->thread].tid);
}

static void spell_hashes(const Analysis *analysis, const WordVec *waiters, bool has_threads, Buffer *text)
{
    Map seen = {0};
    vec_foreach (waiter, waiters) {
        uint64_t hash = hash_waiter(analysis, *waiter);
        hash = has_threads ? with_thread(analysis, *waiter, hash) : hash;
        if (map_get(&seen, hash, 0) == NONE)
            buffer_printf(text, "+%" PRIx64, hash);
        map_set(&seen, hash, 0, true);
    }
    map_free(&seen);
}

void waiters_spell(Analysis *analysis, WordVec *waiters, WaiterSpelling spelling, Buffer *text)
{
    AUTO_FREE char *stamp = stamp_of(analysis);
    if (spelling == SPELL_NUMBERS) {
        buffer_add(text, stamp);
        ranges_spell_numbers(waiters, text);
    } else {
        spell_hashes(analysis, waiters, spelling == SPELL_STACKS_AND_THREADS, text);
    }
    vec_free(waiters);
}

static bool keep_hashed(Analysis *analysis, const char *chosen, bool *passes)
{
    Map hashes = {0};
    for (char *end; *chosen == '+' && isxdigit((unsigned char)chosen[1]); chosen = end)
        map_set(&hashes, strtoull(chosen + 1, &end, 16), 0, true);
    for (size_t i = 0; !*chosen && i < count_waiters(analysis); i++) {
        const uint64_t hash = hash_waiter(analysis, i);
        passes[i] &= map_get(&hashes, hash, 0) != NONE || map_get(&hashes, with_thread(analysis, i, hash), 0) != NONE;
    }
    map_free(&hashes);
    return !*chosen;
}

static bool keep_chosen(Analysis *analysis, const char *chosen, bool *passes)
{
    if (chosen && *chosen == '+')
        return keep_hashed(analysis, chosen, passes);
    AUTO_FREE char *stamp = stamp_of(analysis);
    Ranges waiters = {0};
    bool is_valid =
        chosen && starts_with(chosen, stamp) && ranges_parse_numbers(chosen + strlen(stamp), &waiters, &(Error){0});
    for (size_t i = 0; is_valid && i < count_waiters(analysis); i++)
        passes[i] &= ranges_hold(&waiters, i);
    vec_free(&waiters);
    return is_valid;
}

static bool keep_matching(Analysis *analysis, const char *pattern, bool *passes, Error *error)
{
    const Profile *profile = analysis->profile;
    PatternError problem;
    AUTO_FREE bool *matches = xcalloc(profile->stacks.count + 1, sizeof(bool));
    if (!match_stacks(&analysis->labels, pattern, matches, &problem))
        return fail_pattern(error, "--waiting-in", pattern, &problem);
    for (size_t i = 0; i < count_waiters(analysis); i++)
        passes[i] &= matches[waiter_at(analysis, i)->stack];
    return true;
}

size_t chosen_waits_steps(const char *chosen)
{
    size_t count = chosen != NULL;
    for (; chosen && *chosen; chosen++)
        count += *chosen == *WAIT_STEP;
    return count;
}

/* In new memory. */
static char *chosen_in_step(const char *chosen, size_t step)
{
    for (; step; step--)
        chosen += strcspn(chosen, WAIT_STEP) + 1;
    return xstrndup(chosen, strcspn(chosen, WAIT_STEP));
}

bool *waiters_passing(Analysis *analysis, const Query *query, size_t step, const IdleThreads *idle, Error *note,
                      Error *error)
{
    AUTO_FREE char *chosen = query->chosen_waits ? chosen_in_step(query->chosen_waits, step) : NULL;
    const size_t patterns = step + 1 < chosen_waits_steps(query->chosen_waits) ? 0 : query->waiting_in.count;
    bool *passes = xcalloc(count_waiters(analysis) + 1, sizeof(bool)), good = true;
    for (size_t i = 0; i < count_waiters(analysis); i++)
        passes[i] =
            !idle || !(idle->threads[waiter_at(analysis, i)->thread] || idle->stacks[waiter_at(analysis, i)->stack]);
    bool is_chosen = keep_chosen(analysis, chosen, passes);
    if (chosen && !is_chosen)
        error_set(note, "the waits were chosen among other samples, so %s",
                  patterns ? "those in that function count" : "all count");
    for (size_t i = 0; good && !is_chosen && i < patterns; i++)
        good = keep_matching(analysis, query->waiting_in.items[i], passes, error);
    if (!good)
        free(passes);
    return good ? passes : NULL;
}

void waiters_spell_matching(Analysis *analysis, const Query *query, WaiterSpelling spelling, Buffer *text)
{
    Error unread;
    AUTO_FREE bool *passes = waiters_passing(analysis, query, 0, NULL, &unread, &unread);
    WordVec waiters = {0};
    for (size_t i = 0; passes && i < count_waiters(analysis); i++)
        if (passes[i])
            vec_push(&waiters, i);
    waiters_spell(analysis, &waiters, spelling, text);
}

bool waiters_need_no_ids(Analysis *analysis, const Query *query)
{
    if (chosen_waits_steps(query->chosen_waits) > 1)
        return false;
    Query plain = *query;
    plain.chosen_waits = NULL;
    Error unread;
    AUTO_FREE bool *chosen = waiters_passing(analysis, query, 0, NULL, &unread, &unread),
                   *matching = waiters_passing(analysis, &plain, 0, NULL, &unread, &unread);
    return chosen && matching && memcmp(chosen, matching, count_waiters(analysis)) == 0;
}
