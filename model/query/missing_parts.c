#include "model/query/missing_parts.h"

#include "model/profile/events.h"
#include "model/query/cost.h"

static void add_parts(RunParts parts, Buffer *text)
{
    static const char *const names[] = {"threads", "times",        "CPUs",           "addresses",
                                        "DSOs",    "source lines", "single samples", "numbers of samples"};
    unsigned left = parts & ((1U << ARRAY_LENGTH(names)) - 1);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (!(left >> i & 1))
            continue;
        left ^= 1U << i;
        buffer_printf(text, "%s%s", names[i], !left ? "" : left & (left - 1) ? ", " : " or ");
    }
}

void add_missing_parts(const Profile *profile, Buffer *text)
{
    RunParts lacks = 0;
    vec_foreach (run, &profile->runs)
        lacks |= run->lacks;
    add_parts(lacks, text);
}

static bool require_with_advice(const Profile *profile, RunParts parts, const char *advice, Error *error)
{
    const Run *run = profile_run_without(profile, parts);
    if (!run)
        return true;
    AUTO_BUFFER what = {0};
    add_parts(run->lacks & parts, &what);
    return fail(error, "%s has no %s%s%s%s", run->format ? run->format : "the input", buffer_string(&what), advice,
                profile->runs.count > 1 ? ": " : "", profile->runs.count > 1 ? run->name : "");
}

bool require_parts(const Profile *profile, RunParts parts, Error *error)
{
    return require_with_advice(profile, parts, "", error);
}

bool query_can_compare(const Query *query, Error *error)
{
    return query->weight != WEIGHT_SAMPLES || fail(error, "a diff compares periods, not --weight samples");
}

bool query_suits_inputs(const Profile *profile, const Query *query, Error *error)
{
    SplitBy split = query->split_by;
    GroupBy group = query->group_by;
    uint32_t event = query->weight == WEIGHT_SAMPLES ? profile_find_event(profile, query->event, &(Error){""}) : NONE;
    bool lacks_event_names = profile_run_without(profile, RUN_EVENT_NAMES);
    const struct {
        bool is_asked;
        RunParts parts;
        const char *advice;
    } needs[] = {
        {query->comm || split == SPLIT_COMM, RUN_THREADS,
         lacks_event_names ? ", and commands only as root frames, which --root takes" : ""},
        {query->pid || query->tid || split == SPLIT_PROCESS || split == SPLIT_THREAD, RUN_THREADS, ""},
        {query->cpu || split == SPLIT_CPU, RUN_CPUS, ""},
        {query->weight == WEIGHT_SAMPLES && values_of_event(profile, event) == VALUES_ARE_PERIODS, RUN_COUNTS,
         lacks_event_names ? ", as --event says that its values are periods" : " for this event"},
        {query_picks_times(query) || query->spans, RUN_TIMES, ""},
        {query->dso || query->dsos || group == GROUP_DSO, RUN_DSOS, ""},
        {group == GROUP_ADDRESS, RUN_ADDRESSES, ""},
        {(group == GROUP_LINE || group == GROUP_FILE) && !profile->sources.count, RUN_LINES,
         ", unless its frames name them"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(needs); i++)
        if (needs[i].is_asked && !require_with_advice(profile, needs[i].parts, needs[i].advice, error))
            return false;
    return !(query->vs_rest || profile_baseline(profile)) || query_can_compare(query, error);
}
