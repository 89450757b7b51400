#include "model/query/answer.h"

#include "model/query/paths/path_finder.h"
#include "model/query/paths/recursion.h"
#include "model/query/spans/main_cause.h"
#include "model/query/totals/entries.h"
#include "model/query/totals/home_sources.h"

static Key grouped_key(Result *result, Map *keys, uint32_t frame, uint32_t function, const uint32_t *homes)
{
    const Profile *profile = result->profile;
    GroupBy group = frame_is_made_up(result, frame) ? GROUP_ADDRESS : result->query.group_by;
    SourceLine line = group == GROUP_LINE ? frame_line(profile, frame) : (SourceLine){homes ? homes[frame] : NONE, 0};
    Key key = group == GROUP_LINE
                  ? map_intern(keys, (uint64_t)line.source << 32 | line.number, function, result->key_count)
              : group == GROUP_ADDRESS
                  ? map_intern(keys, frame_location(profile, frame)->address, function, result->key_count)
              : line.source != NONE ? map_intern(keys, line.source, NONE - 1, result->key_count)
                                    : map_intern(keys, frame_dso(profile, frame)->family, NONE, result->key_count);
    result->key_count += key == result->key_count;
    return key;
}

static bool assign_keys(Result *result)
{
    const Profile *profile = result->profile;
    const uint32_t *firsts = result->query.joins_instances ? labels_first_instances(&result->analysis->labels) : NULL;
    bool by_function = result->query.group_by == GROUP_FUNCTION;
    AUTO_FREE uint32_t *homes = result->query.group_by == GROUP_FILE ? home_sources(profile) : NULL;
    Map keys = {0};
    result->key_of_frame = xreallocarray(NULL, profile->frames.count, sizeof(Key));
    result->key_count = by_function ? vec_next_index(&profile->functions) : 0;
    for (uint32_t frame = 0; frame < profile->frames.count && !result_is_cancelled(result); frame++) {
        uint32_t function = frame_at(profile, frame)->function;
        function = firsts && !frame_is_made_up(result, frame) ? firsts[function] : function;
        result->key_of_frame[frame] = by_function ? function : grouped_key(result, &keys, frame, function, homes);
    }
    map_free(&keys);
    result->source_of_key = homes ? indices_new(result->key_count) : NULL;
    for (uint32_t frame = 0; homes && frame < profile->frames.count && !result_is_cancelled(result); frame++)
        result->source_of_key[result->key_of_frame[frame]] = homes[frame];
    return !result_is_cancelled(result);
}

static bool answer(Result *result, Error *error)
{
    Analysis *analysis = result->analysis;
    const Query *query = &result->query;
    if (!filter_init(&result->filter, analysis, query, error))
        return false;
    if (query->split_by || query->my_code || query->hide.count) {
        result->made_up = analysis_made_up_frames(analysis, query);
        if (!result->made_up)
            return false;
        result->profile = &result->made_up->profile;
    }
    result->series = series_of_events(result->profile, &result->filter.events);
    for (uint32_t i = 0; result->filter.weights.is_one && i < result->series.count; i++)
        result->series.items[i].unit = UNIT_COUNT;
    if (!groups_gather(&result->groups, &(Grouping){analysis, query, &result->filter, result->made_up}, &result->series,
                       result->all, &result->emptied_by, error) ||
        !assign_keys(result))
        return false;
    find_paths(result);
    result->unfolded = result->paths;
    if (!result_is_cancelled(result) && (query->fold_recursion || !query_rows_are_functions(query)))
        result->paths = fold_paths(result);
    if (!result_is_cancelled(result))
        sum_entries(result);
    if (!result_is_cancelled(result) && result->series.compares_spans)
        find_main_cause(result);
    return !result_is_cancelled(result);
}

const Result *result_new(Analysis *analysis, const Query *query, Error *error)
{
    Result *result = xcalloc(1, sizeof *result);
    result->analysis = analysis;
    result->profile = analysis->profile;
    result->query = *query;
    result->first = result;
    result->sharers = 1;
    if (answer(result, error))
        return result;
    if (is_cancelled(analysis->cancel))
        error_set(error, "cancelled");
    result_free(result);
    return NULL;
}

const Result *result_widened(const Result *result, const Query *query)
{
    return query_same_result(query, &result->query) ? result_shown_as(result, query)
                                                    : result_new(result->analysis, query, &(Error){0});
}
