#include "ui/tui/questions.h"

#include "base/text.h"
#include "model/query/filter/matching.h"
#include "ui/tui/option_prompt.h"

#include <ctype.h>

static bool check_max_stack(App *app, const char *text, Answer *answer)
{
    (void)app;
    if (!text_equal(text, "all") && !query_set(&answer->query, "max-stack", text, &(Error){0}))
        return fail(&answer->problem.message, "not a whole number");
    buffer_printf(&answer->feedback,
                  answer->query.max_stack ? "keeps the %u frames nearest the leaf" : "keeps all frames",
                  answer->query.max_stack);
    return true;
}

static bool check_percent_limit(App *app, const char *text, Answer *answer)
{
    (void)app;
    if (!query_set(&answer->query, "percent-limit", text, &(Error){0}))
        return fail(&answer->problem.message, "not a number from 0 to 100");
    buffer_printf(&answer->feedback, "hides rows below %g%%", answer->query.percent_limit);
    return true;
}

static bool check_time(App *app, const char *text, Answer *answer)
{
    Range span = result_time_range(app->result);
    buffer_printf(&answer->feedback, "the recording lasts %.3f s", (double)(span.end - span.start) / 1e9);
    return query_set(&answer->query, "time", text, &(Error){0}) ||
           fail(&answer->problem.message, "give 2-3 (seconds from the start), 81.5,82 (absolute) or 0%%-10%%");
}

static size_t count_true(const bool *flags, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += flags[i];
    return total;
}

static bool check_dso(App *app, const char *text, Answer *answer)
{
    enum { LONGEST_FEEDBACK = 300 };
    const Profile *profile = app->analysis->profile;
    Buffer *feedback = &answer->feedback;
    AUTO_FREE bool *matches = xcalloc(profile->dsos.count, sizeof(bool));
    if (!match_dsos(&app->analysis->labels, text, matches, &answer->problem))
        return false;
    answer->query.dso = text;
    buffer_printf(feedback, "%zu of %zu DSOs match%s", count_true(matches, profile->dsos.count), profile->dsos.count,
                  *text == '!' ? " and are left out" : "");
    for (size_t i = 0, listed = 0; i < profile->dsos.count && feedback->count < LONGEST_FEEDBACK; i++)
        if (matches[i])
            buffer_printf(feedback, "%s %s", listed++ ? "," : ":", profile->dsos.items[i].name);
    return true;
}

static bool check_symbol(App *app, const char *text, Answer *answer)
{
    const Result *result = app->result;
    size_t count = result->profile->functions.count;
    AUTO_FREE bool *matches = xcalloc(result->profile->frames.count, sizeof(bool)),
                   *shown = xcalloc(count, sizeof(bool));
    if (!match_frames(&app->analysis->labels, text, matches, &answer->problem))
        return false;
    for (uint32_t frame = 0; frame < result->profile->frames.count; frame++)
        shown[frame_at(result->profile, frame)->function] |= result->is_on_a_path[frame] && matches[frame];
    answer->query.symbol = text;
    buffer_printf(&answer->feedback, "%zu of the functions now shown match", count_true(shown, count));
    return true;
}

Pattern *search_compile(const char *text, PatternError *problem)
{
    bool has_capital = false;
    for (const char *at = text; *at; at++)
        has_capital |= isupper((unsigned char)*at) != 0;
    return pattern_compile(text, !has_capital, problem);
}

static bool check_search(App *app, const char *text, Answer *answer)
{
    (void)app;
    Pattern *pattern = search_compile(text, &answer->problem);
    bool good = pattern;
    pattern_free(pattern);
    return good;
}

static bool check_option(App *app, const char *text, Answer *answer)
{
    return option_apply(app, text, &answer->query, &answer->feedback, &answer->problem.message);
}

static const Question questions[] = {
    {ACTION_MAX_STACK, "max-stack", "how many frames to keep, from the leaf; 0 or nothing keeps all", "max-stack",
     check_max_stack},
    {ACTION_PERCENT_LIMIT, "percent limit", "rows below it are hidden; nothing shows all", "percent-limit",
     check_percent_limit},
    {ACTION_TIME, "time", "2-3 is in seconds from the start; nothing clears the range", "time", check_time},
    {ACTION_DSO_PATTERN, "dso", "a PCRE2 pattern; ! negates; Tab changes the mode; nothing clears it", "dso",
     check_dso},
    {ACTION_SYMBOL_PATTERN, "symbol", "a PCRE2 pattern for the sampled function; nothing clears it", "symbol",
     check_symbol},
    {ACTION_FIND, "search", "a PCRE2 pattern; case matters only if it has a capital", NULL, check_search},
    {ACTION_OPTION, "", "Type a word, such as slow, lock or leak, or an option, as in: comm postgres", NULL,
     check_option},
};

const Question *question_for(Action action)
{
    for (size_t i = 0; i < ARRAY_LENGTH(questions); i++)
        if (questions[i].action == action)
            return &questions[i];
    return NULL;
}

bool question_check(const Question *question, App *app, const char *text, Answer *answer)
{
    Query *query = &answer->query;
    *query = *app_query(app);
    answer->problem.offset = SIZE_MAX;
    answer->feedback.count = 0;
    /* Changing only the DSO mode keeps the pattern. */
    bool is_dso = question->action == ACTION_DSO_PATTERN,
         keeps_pattern = is_dso && !*text && answer->dso_mode != query->dso_mode;
    if (question->field && !keeps_pattern)
        query_reset(query, query_field_named(question->field));
    if (is_dso) {
        query->dsos = keeps_pattern ? query->dsos : NULL;
        query->dso_mode = answer->dso_mode;
    }
    bool good = !*text || question->check(app, text, answer);
    if (!good || !answer->feedback.count) {
        answer->feedback.count = 0;
        buffer_add(&answer->feedback, good ? question->advice : answer->problem.message.text);
    }
    return good;
}
