#include "ui/tui/catalogue.h"

#include "base/text.h"
#include "model/health/wait_advice.h"
#include "ui/option_table.h"
#include "ui/tui/event_purposes.h"
#include "ui/tui/obstacles.h"
#include "ui/tui/questions.h"

void catalogue_add(Catalogue *catalogue, Offer offer)
{
    const char **strings[] = {&offer.line, &offer.name, &offer.help, &offer.obstacle};
    offer.name = offer.name ? offer.name : offer.line;
    for (size_t i = 0; i < ARRAY_LENGTH(strings); i++)
        *strings[i] = *strings[i] ? arena_strdup(&catalogue->strings, *strings[i]) : NULL;
    vec_push(&catalogue->offers, offer);
}

void catalogue_add_action(Catalogue *catalogue, const App *app, Action action)
{
    const ActionInfo *info = action_info(action);
    Error reason;
    catalogue_add(catalogue, (Offer){OFFER_ACTION, action, info->name, .help = info->help, .words = info->words,
                                     .obstacle = action_applies(app, action, &reason) ? NULL : reason.text});
}

void catalogue_add_menu(Catalogue *catalogue, App *app, Action action)
{
    AUTO_MENU menu = menu_of(app, action);
    for (size_t i = 0; i < menu.choices.count; i++) {
        const Choice *choice = &menu.choices.items[i];
        AUTO_FREE char *line = xprintf("%s %s", menu.option, choice->value);
        catalogue_add(catalogue, (Offer){OFFER_SETTING, action, line, .help = choice->help, .words = choice->words,
                                         .is_current = i == menu.current});
    }
}

static bool is_served(const Profile *profile, const EventPurpose *purpose)
{
    vec_foreach (event, &profile->events)
        if (event->sample_count && purpose_of_event(event) == purpose)
            return true;
    return false;
}

void catalogue_add_events(Catalogue *catalogue, App *app)
{
    const Profile *profile = app->analysis->profile;
    catalogue_add_menu(catalogue, app, ACTION_NEXT_EVENT);
    for (const EventPurpose *purpose = event_purposes; purpose < event_purposes + event_purpose_count; purpose++) {
        if ((!purpose->advice && !purpose->derivation) || is_served(profile, purpose))
            continue;
        AUTO_FREE char *line = xprintf("event %.*s", (int)strcspn(purpose->names, ","), purpose->names),
                       *reason = xprintf("this needs more in the recording: %s",
                                         purpose->advice ? purpose->advice : advice_to_record_waits(profile));
        catalogue_add(catalogue, (Offer){OFFER_SETTING, ACTION_NONE, line, .help = purpose->help,
                                         .words = purpose->words, .obstacle = reason});
    }
}

/* An action may do all that the option of its name does. That for a pattern takes only the cursor's function. */
static bool is_an_action(const char *option, bool takes_pattern)
{
    for (const ActionInfo *info = action_table; info < action_table + action_table_length; info++)
        if (text_equal(info->name, option) && (!takes_pattern || question_for(info->action)))
            return true;
    return menu_action(option);
}

static Need need_of_field(const QueryField *field)
{
    if (field->needs & NEEDS_DERIVED_EVENTS)
        return field->stage == STAGE_EVENT ? NEED_OTHER_EVENT : field->stage == STAGE_WAITER ? NEED_WAKERS : NEED_WAITS;
    return NEED_NOTHING;
}

static void add_option(Catalogue *catalogue, const App *app, const Option *option)
{
    enum { LONGEST_NAME = 18 };
    const QueryField *field = query_field_named(option->name);
    if (is_an_action(option->name, field && (field->type == FIELD_PATTERNS || field->type == FIELD_TEXT)))
        return;
    Error reason;
    bool applies = field ? need_is_met(app, need_of_field(field), &reason)
                         : fail(&reason, "give it on the command line, as in `cgbrowse%s --%s`",
                                option->commands >> COMMAND_BROWSE & 1 ? "" : " record", option->name);
    AUTO_FREE char *line = xprintf("%s%s%s", field ? "" : "--", option->name, option->argument ? " " : ""),
                   *name = xprintf("%s%s", line, option->argument ? option->argument : "");
    catalogue_add(catalogue, (Offer){option->argument ? OFFER_OPTION : OFFER_SETTING, ACTION_NONE, line,
                                     strlen(name) <= LONGEST_NAME ? name : line, option->help,
                                     field ? field->words : NULL, .obstacle = applies ? NULL : reason.text});
}

void catalogue_add_all(Catalogue *catalogue, App *app)
{
    catalogue_add_events(catalogue, app);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        if (action != ACTION_OPTION && action != ACTION_CANCEL)
            catalogue_add_action(catalogue, app, action);
        if (action != ACTION_NEXT_EVENT)
            catalogue_add_menu(catalogue, app, action);
    }
    vec_foreach (option, option_table())
        if (option->name && (option->commands & (1U << COMMAND_BROWSE | 1U << COMMAND_RECORD)))
            add_option(catalogue, app, option);
}

void catalogue_free(Catalogue *catalogue)
{
    vec_free(&catalogue->offers);
    arena_free(&catalogue->strings);
    *catalogue = (Catalogue){0};
}
