#include "model/query/filter/matching.h"

#include "base/file.h"
#include "base/text.h"

typedef enum { NAME_OF_FUNCTION, NAME_OF_INSTANCES, NAME_OF_DSO, ONE_FUNCTION_MEANT } LiteralKind;

/* What was a name once stays one, even when a stream has no such name any more. */
static bool stays_literal(Labels *labels, const char *text, LiteralKind kind, bool is_name)
{
    if (is_name)
        map_set(&labels->literals, hash_text(text), kind, true);
    return map_get(&labels->literals, hash_text(text), kind) != NONE;
}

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

bool match_dsos(Labels *labels, const char *text, bool *matches, PatternError *error)
{
    const Profile *profile = labels->profile;
    size_t skipped = *text == '!';
    text += skipped;
    bool is_literal = text[0] == '[' && strchr(text, ']') == text + strlen(text) - 1;
    for (size_t i = 0; i < profile->dsos.count; i++)
        is_literal |= matches[i] = is_called(&profile->dsos.items[i], text);
    match_whole_families(profile, matches);
    if (stays_literal(labels, text, NAME_OF_DSO, is_literal))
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
            text_equal(joins_instances ? function_generic_name(labels, i) : function_full_name(labels, i), text) ||
            text_equal(labels->profile->functions.items[i].name, text) ||
            text_equal(function_label(labels, i, true, joins_instances), text) ||
            text_equal(function_label(labels, i, false, joins_instances), text);
    if (!stays_literal(labels, text, joins_instances ? NAME_OF_INSTANCES : NAME_OF_FUNCTION, found))
        return false;
    for (uint32_t i = 0; i < labels->profile->functions.count; i++) {
        if (found && !matches[i])
            continue;
        const uint64_t meaning = hash_text(text) + function_identity(labels->profile, i);
        if (found)
            map_set(&labels->literals, meaning, ONE_FUNCTION_MEANT, true);
        matches[i] = map_get(&labels->literals, meaning, ONE_FUNCTION_MEANT) != NONE;
    }
    return true;
}

/* A JIT's code also goes by the name that it was recorded under, which tells its tiers apart. `pattern` is NULL to take
 * the text literally. */
static bool match_recorded_names(const Labels *labels, const char *text, Pattern *pattern, bool *matches)
{
    const Profile *profile = labels->profile;
    bool found = false, is_generated = false, is_match = false;
    const Dso *dso = NULL;
    const char *tried = NULL;
    for (uint32_t frame = 0; frame < profile->frames.count && !is_cancelled(labels->cancel); frame++) {
        const char *name = frame_at(profile, frame)->name;
        if (frame_dso(profile, frame) != dso) {
            dso = frame_dso(profile, frame);
            is_generated = dso_holds_generated_code(dso);
        }
        if (!is_generated || !name)
            continue;
        if (name != tried)
            is_match = pattern ? pattern_matches(pattern, name) : text_equal(name, text);
        tried = name;
        matches[frame] |= is_match;
        found |= is_match;
    }
    return found;
}

bool match_frames(Labels *labels, const char *text, bool *matches, PatternError *error)
{
    const Profile *profile = labels->profile;
    AUTO_FREE bool *functions = xcalloc(profile->functions.count, sizeof *functions);
    bool is_good = match_literally(labels, text, false, functions) || match_recorded_names(labels, text, NULL, matches);
    if (!is_good) {
        /* The name of joined instances adds to what it means as a pattern, and so takes nothing from that. */
        is_good = match_literally(labels, text, true, functions);
        Pattern *pattern = pattern_compile(text, false, error);
        for (size_t i = 0; pattern && i < profile->functions.count && !is_cancelled(labels->cancel); i++)
            functions[i] |= pattern_matches(pattern, profile->functions.items[i].name);
        if (pattern) {
            match_recorded_names(labels, text, pattern, matches);
            is_good = finish_matching(pattern, error);
        }
    }
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        matches[frame] |= functions[frame_at(profile, frame)->function];
    return is_good;
}

bool match_stacks(Labels *labels, const char *pattern, bool *matches, PatternError *error)
{
    const Profile *profile = labels->profile;
    AUTO_FREE bool *frame_matches = xcalloc(profile->frames.count, sizeof(bool));
    AUTO_FREE bool *location_matches = xcalloc(profile->locations.count, sizeof(bool));
    if (!match_frames(labels, pattern, frame_matches, error))
        return false;
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        location_matches[frame_at(profile, frame)->location] |= frame_matches[frame];
    for (size_t i = 0; i < profile->stacks.count && !is_cancelled(labels->cancel); i++) {
        uint32_t locations[LIMIT_STACK_DEPTH];
        const CallChain chain = stack_tree_chain_in_turn(&profile->stacks, i, locations);
        for (uint32_t depth = 0; depth < chain.depth && !matches[i]; depth++)
            matches[i] = location_matches[locations[depth]];
    }
    return true;
}

bool fail_pattern(Error *error, const char *option, const char *text, const PatternError *problem)
{
    return fail(error, "%s '%s': %s (at offset %zu)", option, text, problem->message.text, problem->offset);
}
