#include "model/query/spans/events.h"

#include "model/profile/events.h"
#include "model/profile/span_probes.h"
#include "model/query/filter/event_fields.h"

#define DURATION_FIELD "duration"

enum { ROLE_START = 1, ROLE_END = 2 };

static const uint64_t not_ended = UINT64_MAX;

static unsigned probe_role(const Event *event)
{
    return event_is_span_probe(event->name, SPAN_PROBE_START) ? ROLE_START
           : event_is_span_probe(event->name, SPAN_PROBE_END) ? ROLE_END
                                                              : 0;
}

/* System calls keep their own names, but `record --spans` gives them to perf as a pair in a form of its own. */
static unsigned recorded_role(const Profile *profile, const Event *event)
{
    const char *command = profile_run(profile)->command;
    if (!command || !strstr(event->name, "syscalls:"))
        return probe_role(event);
    AUTO_FREE char *start = xprintf("%s" SPAN_EVENT_TERMS ",", event->name),
                   *end = xprintf(SPAN_EVENT_TERMS ",%s" SPAN_EVENT_TERMS, event->name);
    return (strstr(command, start) ? ROLE_START : 0U) | (strstr(command, end) ? ROLE_END : 0U);
}

bool profile_has_span_probes(const Profile *profile)
{
    unsigned roles = 0;
    vec_foreach (event, &profile->events)
        roles |= recorded_role(profile, event);
    return roles == (ROLE_START | ROLE_END);
}

/* A tracepoint or a probe may be named without its group. */
static uint32_t find_recorded_event(const Profile *profile, const char *name, Error *error)
{
    uint32_t event = profile_find_event(profile, name, error);
    for (uint32_t i = 0; event == NONE && i < profile->events.count; i++) {
        const char *colon = strchr(profile->events.items[i].name, ':');
        event = colon && text_equal(colon + 1, name) ? i : NONE;
    }
    if (event == NONE && profile_has_span_probes(profile))
        error_set(error, "--spans: for the probes that record has set, leave the option out; %s", error->text);
    else if (event == NONE)
        error_set(error, "--spans: %s", error->text);
    else if (profile->events.items[event].derivation)
        error_set(error, "--spans: %s is no recorded event; for waits there is --spans waits", name);
    return event == NONE || profile->events.items[event].derivation ? NONE : event;
}

/* Sets the roles of the events. */
static bool read_pair(const Profile *profile, const char *pair, uint8_t *roles, Spans *spans, Error *error)
{
    if (!pair) {
        for (size_t i = 0; i < profile->events.count; i++)
            roles[i] = (uint8_t)recorded_role(profile, &profile->events.items[i]);
        buffer_add(&spans->origin, "the time between the probes of record --spans");
        return true;
    }
    const char *dots = strstr(pair, "..");
    if (!dots || dots == pair || !dots[2])
        return fail(error, "--spans: '%s' is not busy, waits, START..END, event:NAME or file:PATH", pair);
    AUTO_FREE char *start = xstrndup(pair, (size_t)(dots - pair));
    const char *names[] = {start, dots + 2};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        const uint32_t event = find_recorded_event(profile, names[i], error);
        if (event == NONE)
            return false;
        roles[event] = (uint8_t)(roles[event] | (i ? ROLE_END : ROLE_START));
        buffer_printf(&spans->origin, i ? " to %s" : "the time from %s", profile->events.items[event].name);
    }
    return true;
}

/* A system call does not nest, so one that is still open when the next starts has lost its end. */
static bool pairs_nest(const Profile *profile, const uint8_t *roles)
{
    for (size_t i = 0; i < profile->events.count; i++)
        if (roles[i] && !strstr(profile->events.items[i].name, "syscalls:sys_"))
            return true;
    return false;
}

static void drop_unended(Spans *spans)
{
    size_t kept = 0;
    for (size_t i = 0; i < spans->items.count; i++) {
        if (spans->items.items[i].duration == not_ended)
            spans->left_out[spans->items.items[i].thread][LEFT_OUT_LONE_START]++;
        else
            spans->items.items[kept++] = spans->items.items[i];
    }
    spans->items.count = kept;
}

/* perf now and then has a record twice. No thread passes one probe twice in a nanosecond. */
static bool repeats_last_row(const Samples *samples, uint32_t row, const Sample *sample)
{
    if (!row || samples->time[row - 1] != sample->time)
        return false;
    const Sample last = samples_get(samples, row - 1);
    return last.thread == sample->thread && last.event == sample->event;
}

/* An end belongs to its thread's latest start that has none yet. */
bool spans_find_pairs(const SpanSearch *search, const char *pair, Spans *spans, Error *error)
{
    const Profile *profile = search->profile;
    AUTO_FREE uint8_t *roles = xcalloc(profile->events.count, 1);
    if (!read_pair(profile, pair, roles, spans, error))
        return false;
    const bool nests = pairs_nest(profile, roles);
    AUTO_FREE uint32_t *innermost = indices_new(search->lives->count);
    size_t starts = 0;
    for (size_t i = 0; i < profile->events.count; i++)
        starts += roles[i] & ROLE_START ? profile->events.items[i].sample_count : 0;
    IndexVec outer = {0};
    vec_reserve(&outer, starts);
    vec_reserve(&spans->items, starts);
    for (uint32_t row = 0; row < profile->samples.count && !is_cancelled(search->cancel); row++) {
        const Sample sample = samples_get(&profile->samples, row);
        const unsigned role = time_is_real(sample.time) ? roles[sample.event] : 0;
        uint32_t *open = &innermost[search->lives->of_thread[sample.thread]];
        if (role != roles[sample.event])
            spans->left_out[sample.thread][LEFT_OUT_TIMELESS_EVENT]++;
        if (role && !pair && repeats_last_row(&profile->samples, row, &sample))
            continue;
        if ((role & ROLE_END) && *open != NONE && spans->items.items[*open].start <= sample.time) {
            spans->items.items[*open].duration = sample.time - spans->items.items[*open].start;
            *open = outer.items[*open];
        } else if (role == ROLE_END) {
            spans->left_out[sample.thread][LEFT_OUT_LONE_END]++;
        }
        if (role & ROLE_START) {
            vec_push(&outer, nests ? *open : NONE);
            *open = vec_next_index(&spans->items);
            vec_push(&spans->items, (Span){sample.time, not_ended, sample.thread, row});
        }
    }
    vec_free(&outer);
    drop_unended(spans);
    return true;
}

/* `fields` has the one of each format. UINT64_MAX if the sample has none. */
static uint64_t duration_of(const Profile *profile, const EventField **fields, const Sample *sample)
{
    const RawData *data = sample_raw_data(profile, sample);
    const EventField *field = data ? fields[data->format] : NULL;
    if (!field || !field_is_number(field) || !time_is_real(sample->time))
        return UINT64_MAX;
    Cursor bytes = field_bytes(&profile->formats.items[data->format], field, data);
    const uint64_t duration = bytes.overrun ? UINT64_MAX : field_take_number(field, &bytes);
    return duration > INT64_MAX ? UINT64_MAX : duration;
}

bool spans_find_events(const SpanSearch *search, const char *name, Spans *spans, Error *error)
{
    const Profile *profile = search->profile;
    const uint32_t index = find_recorded_event(profile, name, error);
    if (index == NONE)
        return false;
    const Event *event = &profile->events.items[index];
    AUTO_FREE const EventField **fields = fields_by_format(profile, DURATION_FIELD);
    bool any_lasts = false;
    for (uint32_t row = 0; row < profile->samples.count && !is_cancelled(search->cancel); row++) {
        const Sample sample = samples_get(&profile->samples, row);
        if (sample.event != index)
            continue;
        const uint64_t duration = duration_of(profile, fields, &sample);
        if (duration == UINT64_MAX) {
            spans->left_out[sample.thread][LEFT_OUT_NO_DURATION]++;
            continue;
        }
        any_lasts |= duration > 0;
        vec_push(&spans->items, (Span){sample.time, duration, sample.thread, row});
    }
    if (event->sample_count && !any_lasts)
        return fail(error, "--spans: the samples of %s have no duration; two events make a span as START..END",
                    event->name);
    buffer_printf(&spans->origin, "one %s", event->name);
    return true;
}

/* The end of a system call, or the return of a function, by the name of its start. */
static const Event *usual_end(const Profile *profile, const char *start)
{
    static const char enter[] = "sys_enter";
    const char *call = strstr(start, enter);
    AUTO_FREE char *end = call ? xprintf("%.*ssys_exit%s", (int)(call - start), start, call + strlen(enter))
                               : xprintf("%s__return", start);
    vec_foreach (event, &profile->events)
        if (text_equal(event->name, end))
            return event;
    return NULL;
}

/* Those that last longest in all come first. */
void spans_suggest_events(const Profile *profile, Buffer *text)
{
    enum { MOST = 3 };
    AUTO_FREE const EventField **fields = fields_by_format(profile, DURATION_FIELD);
    AUTO_FREE double *totals = xcalloc(profile->events.count + 1, sizeof *totals);
    for (size_t row = 0; profile->formats.count && row < profile->samples.count; row++) {
        const Sample sample = samples_get(&profile->samples, row);
        const uint64_t duration = duration_of(profile, fields, &sample);
        totals[sample.event] += duration == UINT64_MAX ? 0 : (double)duration;
    }
    size_t count = 0;
    vec_foreach (event, &profile->events) {
        const Event *end = count < MOST ? usual_end(profile, event->name) : NULL;
        if (end)
            buffer_printf(text, "%s%s..%s", count++ ? ", " : "", event->name, end->name);
    }
    while (count < MOST) {
        size_t longest = 0;
        for (size_t i = 1; i < profile->events.count; i++)
            longest = totals[i] > totals[longest] ? i : longest;
        if (!(totals[longest] > 0))
            return;
        buffer_printf(text, "%sevent:%s", count++ ? ", " : "", profile->events.items[longest].name);
        totals[longest] = 0;
    }
}

static bool tells_of_span(const EventField *field)
{
    return !field_is_internal(field) && !text_equal(field->name, DURATION_FIELD);
}

static bool is_readable(const char *text)
{
    if (!*text || text_equal(text, "(fault)")) /* the kernel's word for memory that it could not read */
        return false;
    while (*text) {
        const int32_t character = utf8_next(&text);
        if (character < ' ' && (character < '\t' || character > '\r'))
            return false;
    }
    return true;
}

/* A USDT probe does not say which arguments are texts, so it is the first that reads as one. Failing that, the numbers.
 */
static void add_probe_arguments(const Format *format, const RawData *data, Buffer *text)
{
    AUTO_BUFFER numbers = {0};
    vec_foreach (field, format) {
        AUTO_BUFFER value = {0};
        field_add_value(field, field_bytes(format, field, data), &value);
        if (field->kind != VALUE_TEXT && tells_of_span(field)) {
            buffer_printf(&numbers, "%s%s=%s", numbers.count ? " " : "", field->name, buffer_string(&value));
        } else if (field->kind == VALUE_TEXT && is_readable(buffer_string(&value))) {
            buffer_add(text, buffer_string(&value));
            return;
        }
    }
    buffer_add(text, buffer_string(&numbers));
}

/* A text that stands alone, such as a query's, needs no name. */
void span_add_fields(const Profile *profile, uint32_t row, Buffer *text)
{
    const Sample sample = samples_get(&profile->samples, row);
    const RawData *data = sample_raw_data(profile, &sample);
    if (!data)
        return;
    const Format *format = &profile->formats.items[data->format];
    if (probe_role(&profile->events.items[sample.event])) {
        add_probe_arguments(format, data, text);
        return;
    }
    size_t count = 0, written = 0;
    vec_foreach (field, format)
        count += tells_of_span(field);
    vec_foreach (field, format) {
        if (!tells_of_span(field))
            continue;
        if (count > 1 || field->kind != VALUE_TEXT)
            buffer_printf(text, "%s%s=", written++ ? " " : "", field->name);
        field_add_value(field, field_bytes(format, field, data), text);
    }
}
