#include "model/query/keys.h"

#include "base/text.h"
#include "model/query/filter/matching.h"

const char *frame_name(const Result *result, uint32_t frame, bool is_full)
{
    Labels *labels = &result->analysis->labels;
    uint32_t function = frame_at(result->profile, frame)->function;
    if (frame_is_made_up(result, frame))
        return frame_function(result->profile, frame)->name;
    if (is_full)
        return (result->query.joins_instances ? function_generic_name : function_full_name)(labels, function);
    return function_label(labels, function, frame_is_plain(result->profile, frame), result->query.joins_instances);
}

const char *key_name(const Result *result, Key key, bool is_full)
{
    if (key_is_marker(key))
        return key == KEY_TRUNCATED ? "[cut]" : "[max-stack]";
    const Profile *profile = result->profile;
    uint32_t frame = result->entries[key].frame;
    if (query_rows_are_functions(&result->query) || frame_is_made_up(result, frame))
        return frame_name(result, frame, is_full);
    uint32_t source = result->source_of_key ? result->source_of_key[key] : NONE;
    if (source == NONE)
        return frame_dso(profile, frame)->name;
    return is_full ? profile->sources.items[source].path : source_label(&result->analysis->labels, source);
}

int keys_compare(const Result *result, Key a, Key b)
{
    if (a == b || key_is_marker(a) || key_is_marker(b))
        return COMPARE(a, b);
    const Profile *profile = result->profile;
    uint32_t left = result->entries[a].frame, right = result->entries[b].frame;
    int order = text_compare(key_name(result, a, true), key_name(result, b, true));
    if (!order)
        order = text_compare(frame_dso(profile, left)->path, frame_dso(profile, right)->path);
    if (!order)
        order = text_compare(frame_function(profile, left)->static_in, frame_function(profile, right)->static_in);
    if (!order && result->query.group_by == GROUP_LINE)
        order = COMPARE(frame_line(profile, left).number, frame_line(profile, right).number);
    if (!order)
        order = COMPARE(frame_location(profile, left)->address, frame_location(profile, right)->address);
    return order ? order : COMPARE(left, right);
}

Key heaviest_key(const Result *result, const bool *is_wanted, const Cost *costs)
{
    const SeriesList *series = &result->series;
    Key best = NONE;
    for (Key key = 0; key < result->key_count; key++)
        if (result->entries[key].frame != NONE && (!is_wanted || is_wanted[key]) &&
            (best == NONE ||
             cost_size(series, cost_row(series, costs, key)) > cost_size(series, cost_row(series, costs, best))))
            best = key;
    return best;
}

bool *keys_of_functions(const Result *result, const char *option, const char *pattern, Error *error)
{
    PatternError problem;
    AUTO_FREE bool *matches = xcalloc(result->profile->frames.count, sizeof(bool));
    if (!match_frames(&result->analysis->labels, pattern, matches, &problem)) {
        fail_pattern(error, option, pattern, &problem);
        return NULL;
    }
    bool *is_wanted = xcalloc(result->key_count, sizeof(bool));
    for (uint32_t frame = 0; frame < result->profile->frames.count; frame++)
        is_wanted[result->key_of_frame[frame]] |= matches[frame] && result->is_on_a_path[frame];
    return is_wanted;
}

bool *keys_matching(const Result *result, Pattern *pattern)
{
    const Profile *profile = result->profile;
    bool *keys = xcalloc(result->key_count, sizeof(bool));
    if (!query_rows_are_functions(&result->query)) {
        for (Key key = 0; key < result->key_count && !result_is_cancelled(result); key++)
            keys[key] = result->entries[key].frame != NONE && pattern_matches(pattern, key_name(result, key, true));
        return keys;
    }
    enum { UNTRIED, MISSES, MATCHES };
    AUTO_FREE uint8_t *functions = xcalloc(profile->functions.count, 1);
    for (uint32_t frame = 0; frame < profile->frames.count && !result_is_cancelled(result); frame++) {
        uint8_t *function = &functions[frame_at(profile, frame)->function];
        if (*function == UNTRIED)
            *function = pattern_matches(pattern, frame_function(profile, frame)->name) ||
                                pattern_matches(pattern, frame_name(result, frame, false))
                            ? MATCHES
                            : MISSES;
        uint32_t shown = result->query.no_inline ? location_plain_frame(frame_location(profile, frame)) : frame;
        keys[result->key_of_frame[shown]] |= *function == MATCHES;
    }
    return keys;
}

uint64_t key_identity(const Result *result, Key key)
{
    if (key_is_marker(key))
        return key;
    const Profile *profile = result->profile;
    const Query *query = &result->query;
    uint32_t frame = result->entries[key].frame;
    const uint64_t function = query->joins_instances || !query_rows_are_functions(query)
                                  ? hash_text(key_name(result, key, true))
                                  : function_identity(profile, frame_at(profile, frame)->function);
    return hash_mix(function + (query->group_by == GROUP_LINE      ? frame_line(profile, frame).number
                                : query->group_by == GROUP_ADDRESS ? frame_location(profile, frame)->address
                                                                   : 0));
}
