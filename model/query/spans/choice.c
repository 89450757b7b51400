#include "model/query/spans/choice.h"

#include <math.h>

#include "base/decimal.h"
#include "base/text.h"
#include "model/query/spans/sources.h"

uint64_t span_recorded_start(const Profile *profile, const Span *span)
{
    return span->start -
           profile->runs.items[span->thread == NONE ? 0 : profile->threads.items[span->thread].run].time_shift;
}

void span_spell(const Profile *profile, const Spans *spans, uint32_t span, Buffer *text)
{
    const uint64_t start = span_recorded_start(profile, &spans->items.items[span]);
    size_t earlier = 0;
    for (uint32_t i = 0; i < span; i++)
        earlier += span_recorded_start(profile, &spans->items.items[i]) == start;
    buffer_add_fixed(text, start, SECOND_DECIMALS);
    if (earlier)
        buffer_printf(text, "#%zu", earlier + 1);
}

/* One that is not there, such as one that has left a stream's window, is NONE, and no error. */
static bool find_span(const Profile *profile, const Spans *spans, const char *name, uint32_t *found, Error *error)
{
    const char *mark = strchr(name, '#');
    AUTO_FREE char *digits = xstrndup(name, strcspn(name, "#"));
    uint64_t start, place = 1;
    if (!seconds_parse(digits, &start) || (mark && !parse_unsigned(mark + 1, UINT32_MAX, &place)))
        return fail(error, "--span: '%s' is not the start of a span, as `cgbrowse spans` lists it", name);
    for (uint32_t i = 0; i < spans->items.count && place; i++)
        if (span_recorded_start(profile, &spans->items.items[i]) == start && !--place)
            *found = i;
    return true;
}

/* So many percent of them, rounded up. */
static size_t part_of(size_t count, double percent)
{
    static const double rounding_error = 1e-9;
    return MIN((size_t)ceil((double)count * percent / 100 * (1 - rounding_error)), count);
}

bool span_choice_init(SpanChoice *choice, Analysis *analysis, const Query *query, const bool *thread_passes,
                      const Ranges *times, Error *error)
{
    Spans *spans = analysis_spans(analysis, query, error);
    *choice = (SpanChoice){.spans = spans};
    if (!spans)
        return false;
    spans->users++;
    uint32_t only = NONE;
    unsigned states = ~0U;
    if ((query->span && !find_span(analysis->profile, spans, query->span, &only, error)) ||
        (spans->kind == SPANS_WAITS && query->states && !states_parse(query->states, &states, error)))
        return false;
    const bool names_threads = thread_passes && (query->tid || query->comm);
    AUTO_FREE bool *passes = xcalloc(spans->items.count + 1, sizeof *passes);
    choice->in_work_wait = xcalloc(spans->work_waits.entries.count, sizeof *choice->in_work_wait);
    for (size_t i = 0; i < spans->items.count; i++) {
        const Span *span = &spans->items.items[i];
        passes[i] = (!thread_passes || span->thread == NONE || thread_passes[span->thread]) &&
                    (states == ~0U || (states >> analysis->profile->waits.items[span->source].state & 1)) &&
                    (!times->count || ranges_hold(times, span->start) || ranges_overlap(times, span_time(span)));
        if (passes[i] && !names_threads && span->thread != NONE && spans->is_of_runtime[span->thread]) {
            passes[i] = false;
            choice->left_out[LEFT_OUT_OF_RUNTIME]++;
        }
        if (passes[i] && spans->kind == SPANS_BUSY && span->source != NONE)
            choice->in_work_wait[span->source]++;
    }
    vec_reserve(&choice->passing, spans->items.count);
    const IndexVec ranked = spans->longest_first;
    uint32_t *passing = choice->passing.items;
    size_t count = 0;
    vec_foreach (span, &ranked) {
        if (*span == only && passes[*span])
            choice->kept = (Range){count, count + 1};
        if (passes[*span])
            passing[count++] = *span;
    }
    choice->passing.count = count;
    for (size_t i = 0; i < analysis->profile->threads.count; i++)
        for (LeftOut kind = 0; kind < LEFT_OUT_KINDS && (!thread_passes || thread_passes[i]); kind++)
            choice->left_out[kind] += spans->left_out[i][kind];
    if (!query->span)
        choice->kept.end = part_of(choice->passing.count, query->slowest > 0 ? query->slowest : 100);
    return true;
}

void span_choice_free(SpanChoice *choice)
{
    vec_free(&choice->passing);
    free(choice->in_work_wait);
    spans_release(choice->spans);
}

void span_choice_describe(const SpanChoice *choice, Buffer *text)
{
    const Interner *names = &choice->spans->work_waits;
    buffer_add(text, choice->spans->origin.items);
    if (choice->spans->kind != SPANS_BUSY)
        return;
    const size_t *counts = choice->in_work_wait;
    size_t named = 0;
    uint32_t commonest = 0;
    for (uint32_t name = 0; name < names->entries.count; name++) {
        named += counts[name];
        commonest = counts[name] > counts[commonest] ? name : commonest;
    }
    if (named)
        buffer_printf(text, " in %s%s", (const char *)interned(names, commonest),
                      counts[commonest] < named ? " or elsewhere" : "");
    else if (!names->entries.count)
        buffer_add(text, ", but none is found: name it with --idle-in");
    else if (!choice->passing.count)
        buffer_add(text, ", but no thread here has had two");
}

uint64_t span_percentile(const SpanChoice *choice, double percent)
{
    return span_at_rank(choice, choice->passing.count - MAX(part_of(choice->passing.count, percent), 1))->duration;
}

static size_t count_at_least(const SpanChoice *choice, uint64_t duration)
{
    size_t low = 0, high = choice->passing.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (span_at_rank(choice, middle)->duration >= duration)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static SpanBins cut_into_bins(const SpanChoice *choice, const uint64_t *steps)
{
    SpanBins bins = {0};
    size_t left = choice->passing.count;
    uint64_t least = 0;
    for (uint64_t decade = 1; left; decade *= 10) {
        for (const uint64_t *step = steps; *step && left; step++) {
            const uint64_t limit = decade > UINT64_MAX / 100 ? UINT64_MAX : *step * decade;
            const size_t before = left;
            left = limit == UINT64_MAX ? 0 : count_at_least(choice, limit);
            if (bins.count || left < before)
                vec_push(&bins, (SpanBin){least, before - left});
            least = limit;
        }
    }
    return bins;
}

SpanBins span_histogram(const SpanChoice *choice, size_t most)
{
    static const uint64_t steps[][4] = {{1, 2, 5}, {1, 3}, {1}};
    SpanBins bins = cut_into_bins(choice, steps[0]);
    for (size_t i = 1; i < ARRAY_LENGTH(steps) && bins.count > most; i++) {
        vec_free(&bins);
        bins = cut_into_bins(choice, steps[i]);
    }
    return bins;
}
