#include "ui/tui/option_prompt.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/query/filter/event_fields.h"
#include "model/query/keys.h"
#include "ui/tui/query_keys.h"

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

static size_t name_length(const char *text)
{
    return strcspn(name_start(text), " =");
}

const QueryField *option_named_in(const char *text)
{
    AUTO_FREE char *name = xstrndup(name_start(text), name_length(text));
    return query_field_named(name);
}

const char *option_value_in(const char *text)
{
    return name_start(text)[name_length(text)] ? value_start(text) : NULL;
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
    AUTO_FREE char *name = xstrndup(name_start(text), name_length(text));
    const QueryField *field = query_field_named(name);
    const QueryField *negated = field || !starts_with(name, "no-") ? NULL : query_field_named(name + strlen("no-"));
    const char *value = keep_value(app, text);
    if (!field && !negated)
        return fail(error, "no action or option matches '%s'", name);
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
    if (text_equal(name, "event"))
        query_suit_event(app->analysis->profile, query);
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
    Interner *found;
} Completer;

static void offer(Completer *completer, const char *word)
{
    if (word && starts_with(word, completer->typed))
        intern_string(completer->found, word);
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
    offer(completer, text_equal(field->name, "event") && profile_has_meanwhile(profile) ? MEANWHILE_EVENT : NULL);
    for (size_t i = 0; field->stage == STAGE_DSO && i < profile->dsos.count; i++)
        offer(completer, profile->dsos.items[i].name);
    bool takes_functions = list_contains("symbol,focus,drop,root,prune,hide", field->name);
    for (uint32_t frame = 0; takes_functions && frame < profile->frames.count && !app_is_cancelled(app); frame++)
        if (result->is_on_a_path[frame])
            offer(completer, frame_name(result, frame, false));
}

static const char *last_value(const char *text)
{
    const QueryField *field = option_named_in(text);
    const char *value = value_start(text), *separator = NULL;
    if (field && list_contains("events,ratio", field->name))
        separator = strrchr(value, text_equal(field->name, "ratio") ? '/' : ',');
    return separator ? separator + 1 : value;
}

void option_list_lines(const App *app, const char *text, size_t most, Interner *lines)
{
    Interner values = {0};
    offer_values(&(Completer){last_value(text), &values}, app, option_named_in(text));
    for (uint32_t i = 0; i < MIN(values.entries.count, most); i++) {
        AUTO_FREE char *line =
            xprintf("%.*s%s", (int)(last_value(text) - text), text, (const char *)interned(&values, i));
        intern_string(lines, line);
    }
    interner_free(&values);
}

void option_complete(const App *app, const char *text, Buffer *addition)
{
    Interner found = {0};
    bool is_in_name = !option_value_in(text);
    Completer completer = {is_in_name ? name_start(text) : last_value(text), &found};
    for (size_t i = 0; is_in_name && i < query_field_count; i++) {
        offer(&completer, query_fields[i].name);
        offer(&completer, query_fields[i].opposite);
    }
    if (!is_in_name && option_named_in(text))
        offer_values(&completer, app, option_named_in(text));

    size_t count = app_is_cancelled(app) ? 0 : found.entries.count, typed = strlen(completer.typed);
    const char *first = count ? interned(&found, 0) : completer.typed;
    size_t shared = strlen(first);
    for (uint32_t i = 0; i < count; i++)
        while (strncmp(first, interned(&found, i), shared) != 0 || (first[shared] & 0xc0) == 0x80)
            shared--;
    vec_append(addition, first + typed, shared - MIN(typed, shared));
    buffer_add(addition, count == 1 && is_in_name && query_field_named(first)->argument ? " " : "");
    interner_free(&found);
}
