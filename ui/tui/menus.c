#include "ui/tui/menus.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/query/filter/event_fields.h"
#include "model/query/missing_parts.h"
#include "ui/tui/event_purposes.h"
#include "ui/tui/rows.h"
#include "ui/tui/wait_keys.h"

static void offer(Menu *menu, Choice choice, bool is_current)
{
    menu->current = is_current ? menu->choices.count : menu->current;
    vec_push(&menu->choices, choice);
}

static bool is_possible(const App *app, const Query *query)
{
    return query_suits_inputs(app->analysis->profile, query, &(Error){0});
}

/* CPU time, the waits and their wakers, the others, and last the raw switches that the waits are made from. */
static void list_events_in_turn(const Profile *profile, bool wall_time_is_first, IndexVec *events)
{
    enum { ASKED_FOR, FIRST, WAITS, OTHERS, LATENCY, RAW, GROUPS };
    for (int group = 0; group < GROUPS; group++) {
        bool has_first = false;
        for (uint32_t i = 0; i < profile->events.count; i++) {
            const Event *event = &profile->events.items[i];
            int own = event->derivation == DERIVED_WALL_TIME && wall_time_is_first  ? ASKED_FOR
                      : event->derivation == DERIVED_LATENCY                        ? LATENCY
                      : event->derivation                                           ? WAITS
                      : event_counts_switches(event) || event_counts_wakings(event) ? RAW
                      : has_first                                                   ? OTHERS
                                                                                    : FIRST;
            has_first |= own == FIRST && event->sample_count;
            if (own == group && event->sample_count)
                vec_push(events, i);
        }
    }
}

static void offer_event(Menu *menu, const Event *event, bool is_current)
{
    const EventPurpose *purpose = purpose_of_event(event);
    offer(menu,
          purpose ? (Choice){event->name, purpose->help, purpose->words}
                  : (Choice){event->name, "the samples of this event", NULL},
          is_current);
}

static void list_events(App *app, Menu *menu)
{
    const bool is_meanwhile = app->result->filter.events.is_meanwhile;
    const Profile *profile = app->analysis->profile;
    IndexVec events = {0};
    if (app->result->series.is_diff)
        vec_push(&events, app->result->filter.event);
    else
        list_events_in_turn(
            profile, app->options->record.waits || profile_main_event(profile) == profile_wait_event(profile), &events);
    vec_foreach (index, &events) {
        const Event *event = &profile->events.items[*index];
        offer_event(menu, event, *index == app->result->filter.event && !is_meanwhile);
        if (event->derivation == DERIVED_WOKEN_BY && offers_meanwhile(app))
            offer_event(menu, &(Event){.name = MEANWHILE_EVENT}, is_meanwhile);
    }
    vec_free(&events);
}

static void list_groups(App *app, Menu *menu)
{
    static const char *const helps[GROUP_KINDS] = {"a row for each function", "a row for each source line",
                                                   "a row for each instruction's address", "a row for each source file",
                                                   "a row for each program or library (DSO)"};
    Query query = *app_query(app);
    for (query.group_by = 0; query.group_by < GROUP_KINDS; query.group_by++)
        if (is_possible(app, &query))
            offer(menu, (Choice){group_names[query.group_by], helps[query.group_by], NULL},
                  query.group_by == app_query(app)->group_by);
}

static void list_splits(App *app, Menu *menu)
{
    static const char *const helps[SPLIT_FIELD] = {
        "all stacks together",           "stacks apart for each command or pool of threads",
        "stacks apart for each process", "stacks apart for each thread",
        "stacks apart for each CPU",     "running, blocked and preempted time apart",
        "stacks apart for each input"};
    const Profile *profile = app->analysis->profile;
    const Query *now = app_query(app);
    const bool is_useless[SPLIT_FIELD] = {
        [SPLIT_CPU] = !profile->sample_count || profile_sample(profile, 0).cpu == NO_CPU,
        [SPLIT_STATE] = !events_include(profile, &app->result->filter.events, WAIT_EVENTS),
        [SPLIT_RUN] = profile->runs.count == 1};
    Query query = *now;
    for (query.split_by = 0; query.split_by < SPLIT_FIELD; query.split_by++)
        if ((!is_useless[query.split_by] || query.split_by == now->split_by) && is_possible(app, &query))
            offer(menu, (Choice){query_field_named(menu->option)->choices[query.split_by], helps[query.split_by], NULL},
                  query.split_by == now->split_by);
    for (const char *name = NULL; (name = event_next_split_field(profile, app->result->filter.event, name));) {
        AUTO_FREE char *value = xprintf(FIELD_PREFIX "%s", name);
        offer(menu, (Choice){app_keep(app, value), "stacks apart for each value of this field", "label"},
              text_equal(query_split_field(now), name));
    }
}

static void list_sorts(App *app, Menu *menu)
{
    static const char *const helps[] = {"by the cost in the function itself",
                                        "by the cost with all that it calls",
                                        "by name",
                                        "the worst change first, the best last",
                                        "the biggest changes first, gains too",
                                        "by the ratio of the two events"};
    Query query = *app_query(app);
    for (query.sort = 0; query.sort <= SORT_RATIO; query.sort++)
        if ((!query_sorts_by_change(&query) || app->result->series.is_diff) &&
            (query.sort != SORT_RATIO || query.ratio))
            offer(menu, (Choice){sort_names[query.sort], helps[query.sort], NULL}, query.sort == app_query(app)->sort);
}

static const struct {
    const char *option;
    void (*list)(App *app, Menu *menu);
} menus[ACTION_COUNT] = {[ACTION_NEXT_EVENT] = {"event", list_events},
                         [ACTION_GROUP_BY] = {"group-by", list_groups},
                         [ACTION_SPLIT_BY] = {"split-by", list_splits},
                         [ACTION_SORT] = {"sort", list_sorts}};

const char *menu_option(Action action)
{
    return menus[action].option;
}

Action menu_action(const char *option)
{
    for (Action action = 0; action < ACTION_COUNT; action++)
        if (menus[action].option && text_equal(menus[action].option, option))
            return action;
    return ACTION_NONE;
}

Menu menu_of(App *app, Action action)
{
    Menu menu = {menus[action].option, .current = SIZE_MAX};
    if (menu.option)
        menus[action].list(app, &menu);
    return menu;
}

void menu_free(Menu *menu)
{
    vec_free(&menu->choices);
}

const Choice *menu_next(const Menu *menu)
{
    size_t count = menu->choices.count, next = menu->current < count ? (menu->current + 1) % count : 0;
    return count && next != menu->current ? &menu->choices.items[next] : NULL;
}

static int width_of_choices(const Menu *menu, size_t first, size_t end)
{
    int width = 0;
    for (size_t i = first; i < MIN(end, menu->choices.count); i++)
        width += text_width(menu->choices.items[i].value) + 2;
    return width;
}

/* If not all fit, the current one and the next do. */
void menu_draw(App *app, Action action, Pen pen)
{
    enum { DOTS = 2 };
    AUTO_MENU menu = menu_of(app, action);
    AUTO_BUFFER keys = {0};
    add_hint(app, (Hint){action, "next"}, &keys);
    add_hint(app, (Hint){ACTION_OPTION, "menu"}, &keys);
    pen_printf(&pen, STYLE_TEXT, " %s", buffer_string(&keys));
    size_t first = 0, current = menu.current < menu.choices.count ? menu.current : 0;
    while (first < current && width_of_choices(&menu, first, current + 2) + 2 * DOTS > pen_room(&pen))
        first++;
    pen_text(&pen, STYLE_TEXT, first ? ".." : "");
    for (size_t i = first; i < menu.choices.count; i++) {
        if (i > first && width_of_choices(&menu, i, i + 1) + (i + 1 < menu.choices.count ? DOTS : 0) > pen_room(&pen)) {
            pen_text(&pen, STYLE_TEXT, "..");
            break;
        }
        pen_printf(&pen, i == menu.current ? STYLE_HEADER : STYLE_TEXT, i == menu.current ? "[%s]" : " %s ",
                   menu.choices.items[i].value);
    }
}
