#include "ui/tui/option_prompt.h"

#include "base/text.h"
#include "model/query/event_fields.h"
#include "model/query/keys.h"

static const char *name_start(const char *text)
{
    return text + strspn(text, " -");
}

static const char *value_start(const char *text)
{
    text = name_start(text);
    text += strcspn(text, " =");
    text += *text == '=';
    return text + strspn(text, " ");
}

/* Quotes that were typed as for a shell are no part of the value. */
static const char *keep_value(App *app, const char *text)
{
    AUTO_FREE char *copy = xstrdup(value_start(text));
    char *value = text_trim(copy);
    size_t length = strlen(value);
    if (length > 1 && strchr("'\"", *value) && value[length - 1] == *value) {
        value[length - 1] = '\0';
        value++;
    }
    return app_keep(app, value);
}

bool option_apply(App *app, const char *text, Query *query, Buffer *feedback, Error *error)
{
    AUTO_FREE char *name = xstrndup(name_start(text), strcspn(name_start(text), " ="));
    const QueryField *field = query_field_named(name);
    const QueryField *negated = field || !starts_with(name, "no-") ? NULL : query_field_named(name + strlen("no-"));
    const char *value = keep_value(app, text);
    if (!field && !negated)
        return fail(error, "no option of a query is called '%s'; Tab completes", name);
    if (value && (negated || field->type == FIELD_SWITCH))
        return fail(error, "%s takes no value", name);
    if (negated || (!value && field->type != FIELD_SWITCH)) {
        query_reset(query, negated ? negated : field);
        if (field)
            buffer_printf(feedback, "%s: %s; nothing resets it", field->argument, field->help);
        else
            buffer_printf(feedback, "resets %s", negated->name);
        return true;
    }
    buffer_add(feedback, text_equal(name, field->name) ? field->help : field->opposite_help);
    if (!query_set(query, name, value, error))
        return false;
    if (text_equal(name, "vs-rest") && !query_picks_times(query))
        return fail(error, "vs-rest needs a time range, or slowest");
    if (query_sorts_by_change(query) && !app->result->series.is_diff)
        return fail(error, "sorting by change needs two runs: use diff");
    Filter filter;
    bool good = filter_init(&filter, app->analysis, query, error);
    filter_free(&filter);
    return good;
}

typedef struct {
    const char *typed;
    Interner found;
} Completer;

static void offer(Completer *completer, const char *word)
{
    if (word && starts_with(word, completer->typed))
        intern_string(&completer->found, word);
}

static void offer_values(Completer *completer, const App *app, const QueryField *field)
{
    const Result *result = app->result;
    const Profile *profile = app->analysis->profile;
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        offer(completer, text_equal(*choice, FIELD_PREFIX) ? NULL : *choice);
    const Format *format = field->name_offset ? event_format(profile, result->filter.event) : NULL;
    for (size_t i = 0; format && i < format->count; i++) {
        AUTO_FREE char *choice = xprintf(FIELD_PREFIX "%s", format->items[i].name);
        offer(completer, choice);
    }
    for (size_t i = 0; text_equal(field->name, "comm") && i < profile->threads.count; i++)
        offer(completer, profile->threads.items[i].comm);
    for (size_t i = 0; field->stage == STAGE_EVENT && i < profile->events.count; i++)
        offer(completer, profile->events.items[i].name);
    for (size_t i = 0; field->stage == STAGE_DSO && i < profile->dsos.count; i++)
        offer(completer, profile->dsos.items[i].name);
    bool takes_functions = list_contains("symbol,focus,drop,root,prune,hide", field->name);
    for (uint32_t frame = 0; takes_functions && frame < profile->frames.count && !app_is_cancelled(app); frame++)
        if (result->is_on_a_path[frame])
            offer(completer, frame_name(result, frame, false));
}

bool option_complete(App *app, const char *text, Buffer *addition, Buffer *choices)
{
    enum { LONGEST_LIST = 300 };
    size_t name_length = strcspn(name_start(text), " =");
    AUTO_FREE char *name = xstrndup(name_start(text), name_length);
    bool is_in_name = !name_start(text)[name_length];
    Completer completer = {.typed = is_in_name ? name : value_start(text)};
    const char *separator = strrchr(completer.typed, text_equal(name, "ratio") ? '/' : ',');
    if (separator && list_contains("events,ratio", name))
        completer.typed = separator + 1;
    for (size_t i = 0; is_in_name && i < query_field_count; i++) {
        offer(&completer, query_fields[i].name);
        offer(&completer, query_fields[i].opposite);
    }
    if (!is_in_name && query_field_named(name))
        offer_values(&completer, app, query_field_named(name));

    size_t count = app_is_cancelled(app) ? 0 : completer.found.entries.count, typed = strlen(completer.typed);
    const char *first = count ? interned(&completer.found, 0) : completer.typed;
    size_t shared = strlen(first);
    choices->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *word = interned(&completer.found, i);
        while (strncmp(first, word, shared) != 0 || (first[shared] & 0xc0) == 0x80)
            shared--;
        if (choices->count < LONGEST_LIST)
            buffer_printf(choices, "%s  ", word);
    }
    vec_append(addition, first + typed, shared - MIN(typed, shared));
    buffer_add(addition, count == 1 && is_in_name && query_field_named(first)->argument ? " " : "");
    interner_free(&completer.found);
    return count > 1;
}
