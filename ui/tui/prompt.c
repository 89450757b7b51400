#include "ui/tui/prompt.h"

#include "base/text.h"
#include "ui/tui/app.h"
#include "ui/tui/commands.h"

#include <ctype.h>

/* Puts the answer into the query and says what it would do, or what is wrong with it. The answer is not empty. */
typedef bool Check(App *app, const char *answer, Query *query, PatternError *problem);

typedef struct Question {
    Action action;
    const char *label, *advice;
    Check *check;
    size_t field, field_size; /* of the query: an empty answer zeroes it */
} Question;

static bool check_max_stack(App *app, const char *answer, Query *query, PatternError *problem)
{
    uint64_t count = 0;
    if (!text_equal(answer, "all") && !parse_unsigned(answer, INT32_MAX, &count))
        return fail(&problem->message, "not a whole number");
    query->max_stack = (uint32_t)count;
    buffer_printf(&app->prompt.feedback, count ? "keeps the %u frames nearest the leaf" : "keeps all frames",
                  query->max_stack);
    return true;
}

static bool check_percent_limit(App *app, const char *answer, Query *query, PatternError *problem)
{
    if (!parse_percentage(answer, &query->percent_limit))
        return fail(&problem->message, "not a number from 0 to 100");
    buffer_printf(&app->prompt.feedback, "hides rows below %g%%", query->percent_limit);
    return true;
}

static bool check_time(App *app, const char *answer, Query *query, PatternError *problem)
{
    Ranges ranges = {0};
    const Profile *profile = app->profile;
    bool good = ranges_parse_time(answer, (Range){profile->start_time, profile->end_time}, &ranges, &problem->message);
    vec_free(&ranges);
    query->time = answer;
    buffer_printf(&app->prompt.feedback, "the recording lasts %.3f s",
                  (double)(profile->end_time - profile->start_time) / 1e9);
    return good || fail(&problem->message, "give 2-3 (seconds from the start), 81.5,82 (absolute) or 0%%-10%%");
}

static size_t count_true(const bool *flags, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += flags[i];
    return total;
}

static bool check_dso(App *app, const char *answer, Query *query, PatternError *problem)
{
    enum { LONGEST_FEEDBACK = 300 };
    const Profile *profile = app->profile;
    Buffer *feedback = &app->prompt.feedback;
    AUTO_FREE bool *matches = xcalloc(profile->dsos.count, sizeof(bool));
    if (!filter_match_dsos(profile, answer, matches, problem))
        return false;
    query->dso = answer;
    buffer_printf(feedback, "%zu of %zu DSOs match%s", count_true(matches, profile->dsos.count), profile->dsos.count,
                  *answer == '!' ? " and are left out" : "");
    for (size_t i = 0, listed = 0; i < profile->dsos.count && feedback->count < LONGEST_FEEDBACK; i++)
        if (matches[i])
            buffer_printf(feedback, "%s %s", listed++ ? "," : ":", profile->dsos.items[i].name);
    return true;
}

static bool check_symbol(App *app, const char *answer, Query *query, PatternError *problem)
{
    Profile *profile = app->profile;
    AUTO_FREE bool *matches = xcalloc(profile->functions.count, sizeof(bool)),
                   *shown = xcalloc(profile->functions.count, sizeof(bool));
    if (!filter_match_functions(profile, answer, matches, problem))
        return false;
    for (Key key = 0; key < app->result->key_count; key++) {
        uint32_t frame = app->result->entries[key].frame;
        if (frame != NONE)
            shown[frame_at(profile, frame)->function] = matches[frame_at(profile, frame)->function];
    }
    query->symbol = answer;
    buffer_printf(&app->prompt.feedback, "%zu of the functions now shown match",
                  count_true(shown, profile->functions.count));
    return true;
}

static Pattern *compile_search(const char *text, PatternError *problem)
{
    bool has_capital = false;
    for (const char *at = text; *at; at++)
        has_capital |= isupper((unsigned char)*at) != 0;
    return pattern_compile(text, !has_capital, problem);
}

static bool check_search(App *app, const char *answer, Query *query, PatternError *problem)
{
    (void)app;
    (void)query;
    Pattern *pattern = compile_search(answer, problem);
    bool good = pattern;
    pattern_free(pattern);
    return good;
}

#define FIELD(name, Type) offsetof(Query, name), sizeof(Type)

static const Question questions[] = {
    {ACTION_MAX_STACK, "max-stack", "how many frames to keep, from the leaf; 0 or nothing keeps all", check_max_stack,
     FIELD(max_stack, uint32_t)},
    {ACTION_PERCENT_LIMIT, "percent limit", "rows below it are hidden; nothing shows all", check_percent_limit,
     FIELD(percent_limit, double)},
    {ACTION_TIME, "time", "2-3 is in seconds from the start; nothing clears the range", check_time,
     FIELD(time, char *)},
    {ACTION_DSO_PATTERN, "dso", "a PCRE2 pattern; ! negates; Tab changes the mode; nothing clears it", check_dso,
     FIELD(dso, char *)},
    {ACTION_SYMBOL_PATTERN, "symbol", "a PCRE2 pattern for the sampled function; nothing clears it", check_symbol,
     FIELD(symbol, char *)},
    {ACTION_FIND, "find", "a PCRE2 pattern; case matters only if it has a capital", check_search, 0, 0},
};

/* The query that the answer so far would give. It points into the editor. */
static Query check_answer(App *app)
{
    Prompt *prompt = &app->prompt;
    const char *answer = buffer_string(&prompt->editor.text);
    Query query = *app_query(app);
    PatternError problem = {.offset = SIZE_MAX};
    memset((char *)&query + prompt->question->field, 0, prompt->question->field_size);
    prompt->feedback.count = 0;
    prompt->is_wrong = *answer && !prompt->question->check(app, answer, &query, &problem);
    prompt->wrong_at = problem.offset;
    if (prompt->is_wrong || !prompt->feedback.count) {
        prompt->feedback.count = 0;
        buffer_add(&prompt->feedback, prompt->is_wrong ? problem.message.text : prompt->question->advice);
    }
    buffer_string(&prompt->feedback);
    return query;
}

bool prompt_open(App *app, Action action)
{
    Prompt *prompt = &app->prompt;
    for (const Question *question = questions; question < questions + ARRAY_LENGTH(questions); question++) {
        if (question->action == action) {
            prompt->question = question;
            prompt->dso_mode = app_query(app)->dso_mode;
            if (action == ACTION_DSO_PATTERN && app_query(app)->dso && !prompt->histories[action].count)
                vec_push(&prompt->histories[action], app_query(app)->dso);
            line_editor_start(&prompt->editor, &prompt->histories[action]);
            check_answer(app);
        }
    }
    return prompt->question;
}

static void accept_answer(App *app, Query query)
{
    Prompt *prompt = &app->prompt;
    Action action = prompt->question->action;
    const char *answer = app_keep(app, prompt->editor.text.items);
    StringVec *history = &prompt->histories[action];
    if (answer && (!history->count || vec_last(history) != answer))
        vec_push(history, answer);
    prompt->question = NULL;
    if (action == ACTION_FIND) {
        if (answer) {
            pattern_free(app->search);
            app->search = compile_search(answer, &(PatternError){0});
        }
        command_run(app, ACTION_FIND_NEXT);
        return;
    }
    if (action == ACTION_DSO_PATTERN) {
        /* Changing only the mode keeps the pattern. */
        bool keeps_pattern = !answer && prompt->dso_mode != query.dso_mode;
        query.dso = keeps_pattern ? app_query(app)->dso : answer;
        query.dsos = keeps_pattern ? query.dsos : NULL;
        query.dso_mode = prompt->dso_mode;
    }
    query.symbol = action == ACTION_SYMBOL_PATTERN ? answer : query.symbol;
    query.time = action == ACTION_TIME ? answer : query.time;
    app_set_query(app, &query);
}

void prompt_press(App *app, Press press)
{
    Prompt *prompt = &app->prompt;
    if (press == PRESS_ESCAPE || press == PRESS_CONTROL('G')) {
        prompt->question = NULL;
        return;
    }
    if (press == PRESS_TAB && prompt->question->action == ACTION_DSO_PATTERN)
        prompt->dso_mode = (prompt->dso_mode + 1) % (DSO_MODE_FRAMES + 1);
    line_editor_press(&prompt->editor, press);
    Query query = check_answer(app);
    if (press == PRESS_ENTER && !prompt->is_wrong)
        accept_answer(app, query);
}

static int column_of(const LineEditor *editor, size_t offset)
{
    AUTO_FREE char *before = xstrndup(editor->text.items, offset);
    return text_width(before);
}

void prompt_draw(const Prompt *prompt, Canvas *canvas, Area area)
{
    Pen answer = pen_at(canvas, area, area.height - 1), feedback = pen_at(canvas, area, area.height - 2);
    pen_printf(&answer, STYLE_HEADER, " %s", prompt->question->label);
    if (prompt->question->action == ACTION_DSO_PATTERN)
        pen_printf(&answer, STYLE_HEADER, " (%s)", dso_mode_names[prompt->dso_mode]);
    pen_text(&answer, STYLE_HEADER, ": ");
    int cursor = column_of(&prompt->editor, prompt->editor.cursor), hidden = MAX(cursor + 1 - pen_room(&answer), 0),
        start = answer.x - hidden;
    answer.skip = hidden;
    pen_text(&answer, STYLE_TEXT, prompt->editor.text.items);
    canvas->cursor_x = CLAMP(start + cursor, 0, canvas->width - 1);
    canvas->cursor_y = answer.y;

    const char *text = prompt->feedback.items;
    if (!prompt->is_wrong || prompt->wrong_at == SIZE_MAX) {
        pen_printf(&feedback, prompt->is_wrong ? STYLE_WARNING : STYLE_TEXT, " %s", text);
        return;
    }
    /* An arrow points down at the mistake, with the message on whichever side has more room. */
    int place = CLAMP(start + column_of(&prompt->editor, prompt->wrong_at), 0, area.width - 1);
    bool is_left = place + 2 + text_width(text) > area.width && place > area.width / 2;
    pen_repeat(&feedback, STYLE_TEXT, " ", is_left ? place - 1 - text_width(text) : place);
    pen_printf(&feedback, STYLE_WARNING, is_left ? "%s v" : "v %s", text);
}

void prompt_free(Prompt *prompt)
{
    vec_free(&prompt->editor.text);
    vec_free(&prompt->feedback);
    for (size_t i = 0; i < ACTION_COUNT; i++)
        vec_free(&prompt->histories[i]);
}
