#include "model/query/waiters.h"

#include "base/text.h"
#include "model/query/matching.h"
#include "model/query/ranges.h"

#include <inttypes.h>

/* Each refresh of a stream numbers its waiters anew. */
static char *stamp_of(Analysis *analysis)
{
    const IndexVec *waiters = &analysis_waiters(analysis)->first_waits;
    uint64_t hash = waiters->count;
    vec_foreach (first, waiters) {
        const Interval *wait = &analysis->profile->waits.items[*first];
        hash = hash_mix(hash + ((uint64_t)wait->stack << 32 | wait->thread));
    }
    return xprintf("%08" PRIx32 "/", (uint32_t)hash_mix(hash + analysis->profile->derived_span.end));
}

static size_t count_waiters(Analysis *analysis)
{
    return analysis_waiters(analysis)->first_waits.count;
}

static const Interval *first_wait(const Analysis *analysis, size_t waiter)
{
    return &analysis->profile->waits.items[analysis->waiters.first_waits.items[waiter]];
}

void waiters_spell(Analysis *analysis, WordVec *waiters, Buffer *text)
{
    AUTO_FREE char *stamp = stamp_of(analysis);
    buffer_add(text, stamp);
    ranges_spell_numbers(waiters, text);
    vec_free(waiters);
}

static bool keep_chosen(Analysis *analysis, const char *chosen, bool *passes)
{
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
    AUTO_FREE bool *frame_matches = xcalloc(profile->frames.count, sizeof(bool));
    AUTO_FREE bool *location_matches = xcalloc(profile->locations.count, sizeof(bool));
    if (!match_frames(&analysis->labels, pattern, frame_matches, &problem))
        return fail_pattern(error, "--waiting-in", pattern, &problem);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        location_matches[frame_at(profile, frame)->location] |= frame_matches[frame];
    for (size_t i = 0; i < count_waiters(analysis) && !is_cancelled(analysis->cancel); i++) {
        uint32_t locations[LIMIT_STACK_DEPTH], depth = 0;
        const CallChain chain = stack_chain(&profile->stacks.items[first_wait(analysis, i)->stack], locations);
        while (depth < chain.depth && !location_matches[locations[depth]])
            depth++;
        passes[i] &= depth < chain.depth;
    }
    return true;
}

bool *waiters_passing(Analysis *analysis, const Query *query, const Idle *idle, Error *note, Error *error)
{
    bool *passes = xcalloc(count_waiters(analysis) + 1, sizeof(bool)), good = true;
    for (size_t i = 0; i < count_waiters(analysis); i++)
        passes[i] =
            !idle || !(idle->threads[first_wait(analysis, i)->thread] || idle->stacks[first_wait(analysis, i)->stack]);
    bool is_chosen = keep_chosen(analysis, query->chosen_waits, passes);
    if (query->chosen_waits && !is_chosen)
        error_set(note, "the waits were chosen among other samples, so %s",
                  query->waiting_in.count ? "those in that function count" : "all count");
    for (size_t i = 0; good && !is_chosen && i < query->waiting_in.count; i++)
        good = keep_matching(analysis, query->waiting_in.items[i], passes, error);
    if (!good)
        free(passes);
    return good ? passes : NULL;
}

bool waiters_need_no_ids(Analysis *analysis, const Query *query)
{
    Query plain = *query;
    plain.chosen_waits = NULL;
    Error unread;
    AUTO_FREE bool *chosen = waiters_passing(analysis, query, NULL, &unread, &unread),
                   *matching = waiters_passing(analysis, &plain, NULL, &unread, &unread);
    return chosen && matching && memcmp(chosen, matching, count_waiters(analysis)) == 0;
}
