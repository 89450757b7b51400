#include "model/query/filter/event_choice.h"

#include "model/profile/events.h"

uint32_t event_choice_find(const EventChoice *choice, uint32_t event)
{
    for (uint32_t i = 0; i < choice->count; i++)
        if (choice->items[i] == event)
            return i;
    return NONE;
}

static bool include(EventChoice *choice, uint32_t event, Error *error)
{
    if (event_choice_find(choice, event) != NONE)
        return true;
    if (choice->count == MOST_EVENTS)
        return fail(error, "at most %d events can be side by side", MOST_EVENTS);
    choice->items[choice->count++] = event;
    return true;
}

static uint32_t find_between(const Profile *profile, const char *start, const char *end, Error *error)
{
    AUTO_FREE char *name = xstrndup(start, (size_t)(end - start));
    if (!text_equal(name, MEANWHILE_EVENT))
        return profile_find_event(profile, name, error);
    error_set(error, "meanwhile cannot stand beside other events");
    return NONE;
}

/* A comma between an event's two slashes parts its terms, as in cpu/cycles,period=9/. */
static const char *end_of_unknown_name(const char *name)
{
    bool is_in_terms = false;
    for (; *name && (*name != ',' || is_in_terms); name++)
        is_in_terms ^= *name == '/' && (is_in_terms || strchr(name + 1, '/'));
    return name;
}

/* Takes the longest start of the list that names an event, as a name may hold commas itself. */
static uint32_t take_listed(const Profile *profile, const char **list, Error *error)
{
    for (const char *end = *list + strlen(*list); end; end = memrchr(*list, ',', (size_t)(end - *list))) {
        uint32_t event = find_between(profile, *list, end, error);
        if (event != NONE) {
            *list = *end ? end + 1 : NULL;
            return event;
        }
    }
    return find_between(profile, *list, end_of_unknown_name(*list), error);
}

static bool read_list(const Profile *profile, const char *list, EventChoice *choice, Error *error)
{
    while (list) {
        uint32_t event = take_listed(profile, &list, error);
        if (event != NONE && event_choice_find(choice, event) != NONE)
            return fail(error, "--events names %s twice", profile->events.items[event].name);
        if (event == NONE || !include(choice, event, error))
            return fail(error, "--events: %s", error->text);
    }
    return true;
}

/* The others keep their cycle, so that making the second one first again and again comes to each. */
static bool put_first(EventChoice *choice, uint32_t event, Error *error)
{
    if (!include(choice, event, error))
        return false;
    const EventChoice before = *choice;
    for (uint32_t i = 0, start = event_choice_find(&before, event); i < before.count; i++)
        choice->items[i] = before.items[(start + i) % before.count];
    return true;
}

/* Names may hold slashes too, so the one that divides is the one with an event on either side. */
static bool read_ratio(const Profile *profile, const char *text, EventChoice *choice, Error *error)
{
    const char *slash = strchr(text, '/');
    if (!slash)
        return fail(error, "'%s' does not have the form A/B", text);
    find_between(profile, text, slash, error);
    for (; slash; slash = strchr(slash + 1, '/')) {
        uint32_t over = find_between(profile, text, slash, &(Error){0});
        uint32_t under = over == NONE ? NONE : find_between(profile, slash + 1, strchr(slash, '\0'), error);
        if (under == NONE)
            continue;
        if (over == under)
            return fail(error, "both sides are %s", profile->events.items[over].name);
        if (!include(choice, over, error) || !include(choice, under, error))
            return false;
        choice->ratio = (Ratio){true, event_choice_find(choice, over), event_choice_find(choice, under)};
        return true;
    }
    return false;
}

const char *query_implied_event(const Profile *profile, const Query *query)
{
    if (query->waiting_in.count)
        return derived_event_names[DERIVED_WOKEN_BY];
    return query_compares_spans(query) && profile_derived_event(profile, DERIVED_WALL_TIME) != NONE
               ? derived_event_names[DERIVED_WALL_TIME]
               : NULL;
}

bool events_choose(const Profile *profile, const Query *query, EventChoice *choice, Error *error)
{
    *choice = (EventChoice){0};
    bool names_several = query->events || query->ratio;
    if (names_several && profile_baseline(profile))
        return fail(error, "--%s does not apply to diff, which compares one event: choose it with --event",
                    query->events ? "events" : "ratio");
    if (query->sort == SORT_RATIO && !query->ratio)
        return fail(error, "--sort ratio needs --ratio A/B");
    if (!read_list(profile, query->events, choice, error))
        return false;
    const char *name = query->event || names_several ? query->event : query_implied_event(profile, query);
    if (query->all_events && !name)
        return put_first(choice, NONE, error);
    if (name || !names_several) {
        uint32_t event = profile_find_event(profile, name, error);
        if (event == NONE || !put_first(choice, event, error))
            return false;
        choice->is_meanwhile = profile->events.items[event].derivation && text_equal(name, MEANWHILE_EVENT);
    }
    if (choice->is_meanwhile && names_several)
        return fail(error, "meanwhile cannot stand beside other events");
    return !query->ratio || read_ratio(profile, query->ratio, choice, error) || fail(error, "--ratio: %s", error->text);
}

static uint32_t list_events(const Profile *profile, uint32_t first, bool with_scheduler, Buffer *list)
{
    uint32_t count = 1;
    list->count = 0;
    buffer_add(list, profile->events.items[first].name);
    for (uint32_t i = 0; i < profile->events.count && count < MOST_EVENTS; i++) {
        const Event *event = &profile->events.items[i];
        if (i != first && event->sample_count && event->derivation <= DERIVED_OFF_CPU &&
            (with_scheduler || !(event_counts_switches(event) || event_counts_wakings(event))) &&
            profile_find_event(profile, event->name, &(Error){0}) == i) {
            buffer_printf(list, ",%s", event->name);
            count++;
        }
    }
    return count;
}

/* The other derived events mostly repeat what off-cpu and the recorded ones say, and so do those that it is made from.
 */
bool events_list_usual(const Profile *profile, uint32_t first, Buffer *list)
{
    enum { EASILY_READ = 3 };
    uint32_t count = list_events(profile, first, true, list);
    if (count > EASILY_READ && profile_derived_event(profile, DERIVED_OFF_CPU) != NONE)
        count = list_events(profile, first, false, list);
    return count > 1;
}

bool events_include(const Profile *profile, const EventChoice *choice, unsigned derivations)
{
    for (uint32_t i = 0; i < choice->count; i++)
        if (choice->items[i] != NONE && (derivations >> profile->events.items[choice->items[i]].derivation & 1))
            return true;
    return false;
}
