#include "model/query/matching.h"

#include "base/file.h"
#include "base/text.h"

static bool is_called(const Dso *dso, const char *text)
{
    return text_equal(dso->path, text) || text_equal(dso->name, text) || text_equal(path_base(dso->path), text);
}

static bool finish_matching(Pattern *pattern, PatternError *error)
{
    bool gave_up = pattern_gave_up(pattern);
    pattern_free(pattern);
    error->offset = 0;
    return !gave_up || fail(&error->message, "the pattern takes more work than the limit allows");
}

/* A filter that took one run's DSO and not the other's would show all of its cost as a change. */
static void match_whole_families(const Profile *profile, bool *matches)
{
    for (uint32_t i = 0; i < profile->dsos.count; i++)
        matches[profile->dsos.items[i].family] |= matches[i];
    for (uint32_t i = 0; i < profile->dsos.count; i++)
        matches[i] = matches[profile->dsos.items[i].family];
}

bool match_dsos(const Profile *profile, const char *text, bool *matches, PatternError *error)
{
    size_t skipped = *text == '!';
    text += skipped;
    bool is_literal = text[0] == '[' && strchr(text, ']') == text + strlen(text) - 1;
    for (size_t i = 0; i < profile->dsos.count; i++)
        is_literal |= matches[i] = is_called(&profile->dsos.items[i], text);
    match_whole_families(profile, matches);
    if (is_literal)
        return true;
    Pattern *pattern = pattern_compile(text, false, error);
    if (!pattern) {
        error->offset += skipped;
        return false;
    }
    for (size_t i = 0; i < profile->dsos.count; i++) {
        const Dso *dso = &profile->dsos.items[i];
        matches[i] = !dso_is_unmapped(dso) &&
                     (pattern_matches(pattern, dso->path) || pattern_matches(pattern, path_base(dso->path)) ||
                      pattern_matches(pattern, dso->name));
    }
    match_whole_families(profile, matches);
    return finish_matching(pattern, error);
}

void match_dso_list(const Profile *profile, const char *list, bool *matches)
{
    for (size_t i = 0; i < profile->dsos.count; i++) {
        const Dso *dso = &profile->dsos.items[i];
        matches[i] = list_contains(list, dso->path) || list_contains(list, dso->name) ||
                     list_contains(list, path_base(dso->path));
    }
    match_whole_families(profile, matches);
}

static bool match_literally(Labels *labels, const char *text, bool joins_instances, bool *matches)
{
    bool found = false;
    for (uint32_t i = 0; i < labels->profile->functions.count && !is_cancelled(labels->cancel); i++)
        found |= matches[i] =
            text_equal(joins_instances ? function_generic_name(labels, i) : labels->profile->functions.items[i].name,
                       text) ||
            text_equal(function_label(labels, i, true, joins_instances), text) ||
            text_equal(function_label(labels, i, false, joins_instances), text);
    return found;
}

/* A JIT's function also goes by the names that it was recorded under. `pattern` is NULL to take the text literally. */
static bool match_recorded_names(const Labels *labels, const char *text, Pattern *pattern, bool *matches)
{
    const Profile *profile = labels->profile;
    bool found = false, is_generated = false;
    uint32_t dso = NONE;
    const char *tried = NULL;
    for (uint32_t i = 0; i < profile->locations.count && !is_cancelled(labels->cancel); i++) {
        const Location *location = &profile->locations.items[i];
        is_generated =
            location->dso == dso ? is_generated : dso_holds_generated_code(&profile->dsos.items[location->dso]);
        dso = location->dso;
        if (!is_generated || !location->symbol || location->symbol == tried)
            continue;
        tried = location->symbol;
        if (pattern ? pattern_matches(pattern, tried) : text_equal(tried, text))
            found = matches[frame_at(profile, location_plain_frame(location))->function] = true;
    }
    return found;
}

bool match_functions(Labels *labels, const char *text, bool *matches, PatternError *error)
{
    const Profile *profile = labels->profile;
    if (match_literally(labels, text, false, matches) || match_recorded_names(labels, text, NULL, matches))
        return true;
    /* The name of joined instances adds to what it means as a pattern, and so takes nothing from that. */
    bool names_instances = match_literally(labels, text, true, matches);
    Pattern *pattern = pattern_compile(text, false, error);
    if (!pattern)
        return names_instances;
    for (size_t i = 0; i < profile->functions.count && !is_cancelled(labels->cancel); i++)
        matches[i] |= pattern_matches(pattern, profile->functions.items[i].name);
    match_recorded_names(labels, text, pattern, matches);
    return finish_matching(pattern, error);
}

bool fail_pattern(Error *error, const char *option, const char *text, const PatternError *problem)
{
    return fail(error, "%s '%s': %s (at offset %zu)", option, text, problem->message.text, problem->offset);
}
