#include "model/query/waiters.h"

#include "base/text.h"
#include "model/query/matching.h"
#include "model/query/ranges.h"

#include <inttypes.h>

/* Each refresh of a stream numbers its waiters anew. */
static char *stamp_of(const Profile *profile)
{
    uint64_t hash = profile->waiters.count;
    vec_foreach (waiter, &profile->waiters)
        hash = hash_mix(hash + ((uint64_t)waiter->stack << 32 | waiter->thread));
    return xprintf("%08" PRIx32 "/", (uint32_t)hash_mix(hash + profile->derived_span.end));
}

void waiters_spell(const Profile *profile, WordVec *waiters, Buffer *text)
{
    AUTO_FREE char *stamp = stamp_of(profile);
    buffer_add(text, stamp);
    ranges_spell_numbers(waiters, text);
    vec_free(waiters);
}

static bool keep_chosen(const Profile *profile, const char *chosen, bool *passes)
{
    AUTO_FREE char *stamp = stamp_of(profile);
    Ranges waiters = {0};
    bool is_valid =
        chosen && starts_with(chosen, stamp) && ranges_parse_numbers(chosen + strlen(stamp), &waiters, &(Error){0});
    for (size_t i = 0; is_valid && i < profile->waiters.count; i++)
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
    for (size_t i = 0; i < profile->waiters.count && !is_cancelled(analysis->cancel); i++) {
        const Stack *stack = &profile->stacks.items[profile->waiters.items[i].stack];
        uint32_t depth = 0;
        while (depth < stack->depth && !location_matches[stack->locations[depth]])
            depth++;
        passes[i] &= depth < stack->depth;
    }
    return true;
}

bool *waiters_passing(Analysis *analysis, const Query *query, const Idle *idle, Error *note, Error *error)
{
    const Profile *profile = analysis->profile;
    bool *passes = xcalloc(profile->waiters.count + 1, sizeof(bool)), good = true;
    for (size_t i = 0; i < profile->waiters.count; i++)
        passes[i] = !idle ||
                    !(idle->threads[profile->waiters.items[i].thread] || idle->stacks[profile->waiters.items[i].stack]);
    bool is_chosen = keep_chosen(profile, query->chosen_waits, passes);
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
    return chosen && matching && memcmp(chosen, matching, analysis->profile->waiters.count) == 0;
}
