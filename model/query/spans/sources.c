#include "model/query/spans/sources.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/query/spans/busy.h"
#include "model/query/spans/events.h"
#include "model/query/spans/log_file.h"
#include "model/query/spans/ranking.h"

static SpanKind kind_of(const Profile *profile, const Query *query)
{
    const char *source = query->spans;
    if (!source)
        return profile_has_span_probes(profile) && !query->idle_in.count ? SPANS_PAIRS : SPANS_BUSY;
    return text_equal(source, "busy")                                                      ? SPANS_BUSY
           : text_equal(source, "waits") || text_equal(query_span_event(query), "off-cpu") ? SPANS_WAITS
           : query_span_log(query)                                                         ? SPANS_FILE
           : query_span_event(query)                                                       ? SPANS_EVENT
                                                                                           : SPANS_PAIRS;
}

static char *asked_by(const Query *query)
{
    AUTO_BUFFER text = {0};
    buffer_add(&text, query->spans ? query->spans : "");
    for (size_t i = 0; i < query->idle_in.count; i++)
        buffer_printf(&text, "\n%s", query->idle_in.items[i]);
    return xstrdup(buffer_string(&text));
}

bool spans_answer(const Spans *spans, const Query *query)
{
    AUTO_FREE char *asked = asked_by(query);
    return text_equal(spans->asked, asked);
}

static bool has_waits(const Profile *profile)
{
    return profile_event_derived_as(profile, DERIVED_OFF_CPU) != NONE;
}

bool profile_has_every_wait(const Profile *profile)
{
    bool has_switches = profile_event_derived_as(profile, DERIVED_WALL_TIME) != NONE;
    vec_foreach (event, &profile->events)
        has_switches |= event_counts_switches(event);
    return has_switches && has_waits(profile);
}

static bool explain_lack(const Profile *profile, const Query *query, Error *error)
{
    if (query->spans)
        return fail(error, "--spans %s goes by a recording's switches: use `cgbrowse record --waits`", query->spans);
    AUTO_BUFFER offers = {0};
    spans_suggest_events(profile, &offers);
    if (offers.count)
        return fail(error, "say what a span is with --spans, such as %s", buffer_string(&offers));
    return fail(error, "this input has no spans: use `cgbrowse record --waits` or `record --spans`, or name them with "
                       "--spans START..END, event:NAME or file:PATH");
}

static void list_waits(const Profile *profile, Spans *spans)
{
    vec_reserve(&spans->items, profile->waits.count);
    vec_foreach (wait, &profile->waits) {
        if (time_is_real(wait->start))
            vec_push(&spans->items,
                     (Span){wait->start, wait->duration, wait->thread, (uint32_t)(wait - profile->waits.items)});
        else
            spans->left_out[wait->thread][LEFT_OUT_TIMELESS_WAIT]++;
    }
    buffer_add(&spans->origin, "one wait");
}

static bool find_items(const SpanSearch *search, const Query *query, Spans *spans, Error *error)
{
    const Profile *profile = search->profile;
    if (query->idle_in.count && spans->kind != SPANS_BUSY)
        return fail(error, "--idle-in applies to --spans busy");
    if (profile_baseline(profile))
        return fail(error, "spans belong to one side of a diff: open that alone");
    switch (spans->kind) {
    case SPANS_BUSY:
        return profile_has_every_wait(profile) ? spans_find_busy(search, &query->idle_in, spans, error)
                                               : explain_lack(profile, query, error);
    case SPANS_WAITS:
        list_waits(profile, spans);
        return has_waits(profile) || explain_lack(profile, query, error);
    case SPANS_EVENT:
        return spans_find_events(search, query_span_event(query), spans, error);
    case SPANS_FILE:
        return spans_read_log(search, query_span_log(query), spans, error);
    default:
        return spans_find_pairs(search, query->spans, spans, error);
    }
}

Spans *spans_find(const SpanSearch *search, const Query *query, Error *error)
{
    Spans *spans =
        xmemdup(&(Spans){kind_of(search->profile, query), .asked = asked_by(query), .users = 1}, sizeof *spans);
    spans->left_out = xcalloc(search->profile->threads.count, sizeof *spans->left_out);
    spans->is_of_runtime = xcalloc(search->profile->threads.count, sizeof(bool));
    if (!find_items(search, query, spans, error) || is_cancelled(search->cancel)) {
        spans_release(spans);
        return NULL;
    }
    spans->longest_first = spans_rank(&spans->items, search->workers);
    buffer_string(&spans->origin);
    return spans;
}

void spans_release(Spans *spans)
{
    if (!spans || --spans->users)
        return;
    vec_free(&spans->items);
    vec_free(&spans->log);
    vec_free(&spans->origin);
    interner_free(&spans->work_waits);
    free(spans->left_out);
    free(spans->is_of_runtime);
    free(spans->asked);
    vec_free(&spans->longest_first);
    free(spans->running);
    free(spans);
}

void span_add_label(const Profile *profile, const Spans *spans, uint32_t span, Buffer *text)
{
    if (spans->kind == SPANS_FILE)
        buffer_add(text, spans->log.items + spans->items.items[span].source);
    else if (spans_have_labels(spans))
        span_add_fields(profile, spans->items.items[span].source, text);
}
