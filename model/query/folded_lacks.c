#include "model/query/folded_lacks.h"

#include "model/query/cost.h"

bool require_recorded(const Profile *profile, const char *what, Error *error)
{
    const Run *run = profile_folded_run(profile);
    return !run || fail(error, "folded text has no %s%s%s", what, profile->runs.count > 1 ? ": " : "",
                        profile->runs.count > 1 ? run->name : "");
}

bool query_suits_inputs(const Profile *profile, const Query *query, Error *error)
{
    SplitBy split = query->split_by;
    GroupBy group = query->group_by;
    const struct {
        bool is_asked;
        const char *what;
    } needs[] = {
        {query->comm || split == SPLIT_COMM, "commands, except as root frames, which --root takes"},
        {query->pid || query->tid || split == SPLIT_PROCESS || split == SPLIT_THREAD, "processes or threads"},
        {query->cpu || split == SPLIT_CPU, "CPUs"},
        {query->weight == WEIGHT_SAMPLES && folded_values(profile) == VALUES_ARE_PERIODS,
         "numbers of samples, as --event says that its values are periods"},
        {query->time, "times"},
        {query->dso || query->dsos || group == GROUP_DSO, "DSOs"},
        {group == GROUP_ADDRESS, "addresses"},
        {(group == GROUP_LINE || group == GROUP_FILE) && !profile->sources.count,
         "source lines, unless its frames name them"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(needs); i++)
        if (needs[i].is_asked && !require_recorded(profile, needs[i].what, error))
            return false;
    return true;
}
