#include "ui/record/event_list.h"

#include "base/text.h"

#include <inttypes.h>

/* Commas between slashes part terms. The one slash of a breakpoint, as in mem:0x1000/8, starts no terms. */
static size_t event_length(const char *event)
{
    bool is_in_terms = false, is_quoted = false;
    const char *at = event;
    for (; *at && (is_in_terms || !strchr(",{}", *at)); at++) {
        is_quoted ^= *at == '\'';
        bool is_size = !is_in_terms && starts_with(event, "mem:") && at[1] >= '0' && at[1] <= '9';
        is_in_terms ^= *at == '/' && !is_quoted && !is_size;
    }
    return (size_t)(at - event);
}

/* Steps over what lies between two events: commas, braces, and a group's name or modifiers. */
static const char *next_event(const char *rest)
{
    for (;;) {
        rest += strspn(rest, ",{ ");
        if (*rest == '}')
            rest += strcspn(rest, ",");
        else if (rest[event_length(rest)] == '{')
            rest += event_length(rest);
        else
            return rest;
    }
}

static const char *modifiers_of(const char *event)
{
    const char *colon = strrchr(event, ':');
    return colon && !colon[1 + strspn(colon + 1, "ukhpPGHSDIWebRX")] ? colon : event + strlen(event);
}

/* Or a breakpoint, which is likewise sampled each time. */
static bool is_tracepoint(const char *event)
{
    const char *mark = strpbrk(event, ":/");
    return mark && *mark == ':' && mark != modifiers_of(event);
}

bool event_list_has_tracepoint(const char *list)
{
    for (const char *at = next_event(list); *at; at = next_event(at + event_length(at))) {
        AUTO_FREE char *event = xstrndup(at, event_length(at));
        if (is_tracepoint(event))
            return true;
    }
    return false;
}

static bool has_own_rate(const char *event)
{
    for (const char *mark = event; (mark = strpbrk(mark, "/,")); mark++)
        if (starts_with(mark + 1, "freq=") || starts_with(mark + 1, "period="))
            return true;
    return false;
}

/* In a group with the modifier S only the first event samples, and reads the others' counts. */
static bool is_read_by_leader(const char *list, const char *event)
{
    while (event > list && event[-1] == ' ')
        event--;
    const char *end = event + strcspn(event, "{}");
    return event > list && event[-1] == ',' && *end == '}' && end[strcspn(end, "S,")] == 'S';
}

static void add_with_frequency(const char *event, uint32_t frequency, Buffer *text)
{
    const char *slash = strrchr(event, '/'), *modifiers = modifiers_of(event);
    if (slash && slash > event)
        buffer_printf(text, "%.*s%sfreq=%" PRIu32 "%s", (int)(slash - event), event, slash[-1] == '/' ? "" : ",",
                      frequency, slash);
    else
        buffer_printf(text, "%.*s/freq=%" PRIu32 "/%s", (int)(modifiers - event), event, frequency,
                      modifiers + (*modifiers == ':'));
}

char *event_list_with_frequency(const char *list, uint32_t frequency)
{
    AUTO_BUFFER text = {0};
    const char *copied = list;
    for (const char *at = next_event(list); *at; at = next_event(at + event_length(at))) {
        AUTO_FREE char *event = xstrndup(at, event_length(at));
        if (is_tracepoint(event) || has_own_rate(event) || is_read_by_leader(list, at))
            continue;
        vec_append(&text, copied, (size_t)(at - copied));
        add_with_frequency(text_trim(event), frequency, &text);
        copied = at + event_length(at);
    }
    return xprintf("%s%s", buffer_string(&text), copied);
}
