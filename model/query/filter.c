#include "model/query/filter.h"

#include "base/file.h"
#include "base/text.h"
#include "model/query/labels.h"

/* Bits of a mark. Each focus pattern has a bit of its own. */
enum { MARK_SYMBOL = 1, MARK_DROP = 2, MARK_FIRST_FOCUS = 4 };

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
        matches[dso_family(profile, i)] |= matches[i];
    for (uint32_t i = 0; i < profile->dsos.count; i++)
        matches[i] = matches[dso_family(profile, i)];
}

bool filter_match_dsos(const Profile *profile, const char *text, bool *matches, PatternError *error)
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
        matches[i] = dso->kind != DSO_UNKNOWN &&
                     (pattern_matches(pattern, dso->path) || pattern_matches(pattern, path_base(dso->path)) ||
                      pattern_matches(pattern, dso->name));
    }
    match_whole_families(profile, matches);
    return finish_matching(pattern, error);
}

bool filter_match_functions(Profile *profile, const char *text, bool *matches, PatternError *error)
{
    bool is_literal = false;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        is_literal |= matches[i] = text_equal(profile->functions.items[i].name, text) ||
                                   text_equal(function_label(profile, i, true), text) ||
                                   text_equal(function_label(profile, i, false), text);
    if (is_literal)
        return true;
    Pattern *pattern = pattern_compile(text, false, error);
    if (!pattern)
        return false;
    for (size_t i = 0; i < profile->functions.count; i++)
        matches[i] = pattern_matches(pattern, profile->functions.items[i].name);
    return finish_matching(pattern, error);
}

static bool fail_pattern(Error *error, const char *option, const char *text, const PatternError *problem)
{
    return fail(error, "%s '%s': %s (at offset %zu)", option, text, problem->message.text, problem->offset);
}

uint32_t filter_find_event(const Profile *profile, const char *name, Error *error)
{
    if (!name)
        return profile_first_event(profile);
    uint32_t loose = NONE;
    AUTO_BUFFER names = {0};
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const Event *event = &profile->events.items[i];
        if (text_equal(event->name, name))
            return i;
        /* "cycles" also finds "cycles:u". */
        if (loose == NONE && starts_with(event->name, name) && event->name[strlen(name)] &&
            strchr(":/", event->name[strlen(name)]))
            loose = i;
        buffer_printf(&names, "%s%s", i ? ", " : "", event->name);
    }
    if (loose == NONE)
        error_set(error, "no event is called '%s'; the recording has: %s", name, buffer_string(&names));
    return loose;
}

static bool init_threads(Filter *filter, const Profile *profile, const Query *query, Error *error)
{
    Ranges pids = {0}, tids = {0};
    bool good = (!query->pid || ranges_parse_numbers(query->pid, &pids, error)) &&
                (!query->tid || ranges_parse_numbers(query->tid, &tids, error));
    for (size_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        filter->thread_passes[i] = (!query->pid || ranges_hold(&pids, (uint32_t)thread->pid)) &&
                                   (!query->tid || ranges_hold(&tids, (uint32_t)thread->tid)) &&
                                   (!query->comm || (thread->comm && list_contains(query->comm, thread->comm)));
    }
    vec_free(&pids);
    vec_free(&tids);
    return good;
}

static bool init_dsos(Filter *filter, const Profile *profile, const Query *query, Error *error)
{
    PatternError problem;
    filter->has_dso_filter = query->dso || query->dsos;
    filter->is_negated = query->dso && *query->dso == '!' && !query->dsos;
    filter->keeps_unmapped =
        text_equal(query->dso, "[unknown]") || (query->dsos && list_contains(query->dsos, "[unknown]"));
    if (query->dso && !filter_match_dsos(profile, query->dso, filter->dso_matches, &problem))
        return fail_pattern(error, "--dso", query->dso, &problem);
    AUTO_FREE bool *is_listed = xcalloc(profile->dsos.count, sizeof *is_listed);
    for (size_t i = 0; i < profile->dsos.count && query->dsos; i++) {
        const Dso *dso = &profile->dsos.items[i];
        is_listed[i] = list_contains(query->dsos, dso->path) || list_contains(query->dsos, dso->name) ||
                       list_contains(query->dsos, path_base(dso->path));
    }
    match_whole_families(profile, is_listed);
    for (size_t i = 0; i < profile->dsos.count; i++) {
        const Dso *dso = &profile->dsos.items[i];
        bool *matches = &filter->dso_matches[i];
        if (query->dsos)
            *matches = (!query->dso || *matches != (*query->dso == '!')) && is_listed[i];
        filter->dso_is_hidden[i] =
            (filter->has_dso_filter && query->dso_mode == DSO_MODE_FRAMES && *matches == filter->is_negated) ||
            (query->no_kernel && dso_is_kernel(dso));
    }
    return true;
}

static bool add_marks(Filter *filter, Profile *profile, const char *option, const char *text, uint64_t mark,
                      Error *error)
{
    PatternError problem;
    AUTO_FREE bool *matches = xcalloc(profile->functions.count, sizeof *matches);
    if (!filter_match_functions(profile, text, matches, &problem))
        return fail_pattern(error, option, text, &problem);
    vec_foreach (frame, &profile->frames)
        filter->marks[frame->location] |= matches[frame->function] ? mark : 0;
    filter->has_stack_filter = true;
    return true;
}

bool filter_init(Filter *filter, Profile *profile, const Query *query, Error *error)
{
    *filter = (Filter){
        .event = NONE,
        .thread_passes = xcalloc(profile->threads.count, sizeof(bool)),
        .dso_matches = xcalloc(profile->dsos.count, sizeof(bool)),
        .dso_is_hidden = xcalloc(profile->dsos.count, sizeof(bool)),
        .marks = xcalloc(profile->locations.count, sizeof(uint64_t)),
    };
    if (query->event || !query->all_events) {
        filter->event = filter_find_event(profile, query->event, error);
        if (filter->event == NONE)
            return false;
    }
    bool good = init_threads(filter, profile, query, error) && init_dsos(filter, profile, query, error) &&
                (!query->cpu || ranges_parse_numbers(query->cpu, &filter->cpus, error)) &&
                (!query->time || ranges_parse_time(query->time, (Range){profile->start_time, profile->end_time},
                                                   &filter->times, error)) &&
                (!query->symbol || add_marks(filter, profile, "--symbol", query->symbol, MARK_SYMBOL, error));
    for (size_t i = 0; good && i < query->focus.count; i++)
        good = add_marks(filter, profile, "--focus", query->focus.items[i], (uint64_t)MARK_FIRST_FOCUS << i, error);
    for (size_t i = 0; good && i < query->drop.count; i++)
        good = add_marks(filter, profile, "--drop", query->drop.items[i], MARK_DROP, error);
    return good;
}

void filter_free(Filter *filter)
{
    free(filter->thread_passes);
    free(filter->dso_matches);
    free(filter->dso_is_hidden);
    free(filter->marks);
    vec_free(&filter->cpus);
    vec_free(&filter->times);
}

static bool passes_dso_filter(const Filter *filter, const Profile *profile, DsoMode mode, const Stack *stack)
{
    uint32_t leaf = profile->locations.items[stack->locations[0]].dso;
    if (profile->dsos.items[leaf].kind == DSO_UNKNOWN && !filter->keeps_unmapped)
        return false;
    /* In frames mode a sample passes if some frame is kept; in stack mode, `!` asks that no frame matches. */
    bool sought = !(mode == DSO_MODE_FRAMES && filter->is_negated), found = false;
    for (uint32_t i = 0; i < (mode == DSO_MODE_LEAF ? 1 : stack->depth) && !found; i++)
        found = filter->dso_matches[profile->locations.items[stack->locations[i]].dso] == sought;
    return mode == DSO_MODE_FRAMES ? found : found != filter->is_negated;
}

Verdict filter_judge_stack(const Filter *filter, const Profile *profile, const Query *query, const Stack *stack)
{
    if (filter->has_dso_filter && !passes_dso_filter(filter, profile, query->dso_mode, stack))
        return FAILS_DSO;
    if (!filter->has_stack_filter)
        return PASSES;
    if (query->symbol && !(filter->marks[stack->locations[0]] & MARK_SYMBOL))
        return FAILS_SYMBOL;
    uint64_t marks = 0, focused = ((uint64_t)MARK_FIRST_FOCUS << query->focus.count) - MARK_FIRST_FOCUS;
    for (uint32_t i = 0; i < stack->depth; i++)
        marks |= filter->marks[stack->locations[i]];
    return (marks & focused) != focused ? FAILS_FOCUS : marks & MARK_DROP ? FAILS_DROP : PASSES;
}

static void describe_option(Buffer *text, const char *option, const char *value)
{
    if (value)
        buffer_printf(text, "%s%s '%s'", text->count && vec_last(text) != ' ' ? " " : "", option, value);
}

void filter_describe(const Query *query, Verdict verdict, Buffer *text)
{
    const struct {
        Verdict verdict;
        const char *option, *value;
    } options[] = {
        {FAILS_EVENT, "--event", query->event},    {FAILS_THREAD, "--comm", query->comm},
        {FAILS_THREAD, "--pid", query->pid},       {FAILS_THREAD, "--tid", query->tid},
        {FAILS_CPU, "--cpu", query->cpu},          {FAILS_TIME, "--time", query->time},
        {FAILS_DSO, "--dso", query->dso},          {FAILS_DSO, "--dsos", query->dsos},
        {FAILS_SYMBOL, "--symbol", query->symbol},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
        if (options[i].verdict == verdict)
            describe_option(text, options[i].option, options[i].value);
    for (size_t i = 0; verdict == FAILS_FOCUS && i < query->focus.count; i++)
        describe_option(text, "--focus", query->focus.items[i]);
    for (size_t i = 0; verdict == FAILS_DROP && i < query->drop.count; i++)
        describe_option(text, "--drop", query->drop.items[i]);
    if (verdict == FAILS_KERNEL)
        buffer_add(text, "--no-kernel");
}
