#include "ui/text/spans.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/query/filter/filter.h"
#include "model/query/spans/sources.h"
#include "ui/text/json.h"
#include "ui/text/weights.h"

const char span_time_headings[] = "   Took Running Blocked Preempt";
const char *const span_rest_marks[] = {
    [REST_SMALL] = "", [REST_PREEMPTED] = "[preempted] ", [REST_UNSEEN] = "[waiting?] "};

void add_span_summary(const SpanChoice *choice, Buffer *text)
{
    static const struct {
        const char *name;
        double percent;
        size_t fewest; /* spans with which it says more than the maximum */
    } marks[] = {{"p50", 50, 1}, {"p90", 90, 10}, {"p99", 99, 100}, {"p99.9", 99.9, 1000}, {"max", 100, 1}};
    const size_t count = choice->passing.count;
    buffer_printf(text, "%zu span%s", count, count == 1 ? "" : "s");
    for (size_t i = 0; i < ARRAY_LENGTH(marks); i++) {
        if (count >= marks[i].fewest) {
            buffer_printf(text, "  %s ", marks[i].name);
            add_weight((double)span_percentile(choice, marks[i].percent), UNIT_NANOSECONDS, text);
        }
    }
}

static void add_left_out(const SpanChoice *choice, Buffer *text)
{
    static const char *const words[LEFT_OUT_KINDS][2] = {
        [LEFT_OUT_EMPTY_WAKING] = {"wake-up", "with nothing to do"},
        [LEFT_OUT_LOST_STACK] = {"span", "with a wait whose stack is lost"},
        [LEFT_OUT_LONE_START] = {"start", "without an end"},
        [LEFT_OUT_LONE_END] = {"end", "without a start"},
        [LEFT_OUT_TIMELESS_EVENT] = {"event", "without a time"},
        [LEFT_OUT_TIMELESS_WAIT] = {"wait", "without a time"},
        [LEFT_OUT_NO_DURATION] = {"event", "without a duration"},
        [LEFT_OUT_OF_RUNTIME] = {"span", "of the runtime's own threads"},
    };
    for (LeftOut kind = 0; kind < LEFT_OUT_KINDS; kind++)
        if (choice->left_out[kind])
            buffer_printf(text, "%s%" PRIu64 " %s%s %s", text->count ? ", " : "", choice->left_out[kind],
                          words[kind][0], choice->left_out[kind] == 1 ? "" : "s", words[kind][1]);
}

void add_span_origin(const SpanChoice *choice, const char *between, Buffer *text)
{
    AUTO_BUFFER each = {0};
    AUTO_BUFFER left_out = {0};
    span_choice_describe(choice, &each);
    add_left_out(choice, &left_out);
    buffer_add(text, "Each is ");
    buffer_add_safe(text, buffer_string(&each));
    buffer_add(text, ".");
    if (left_out.count)
        buffer_printf(text, "%sLeft out: %s.", between, buffer_string(&left_out));
}

void add_bin_name(const SpanBin *bin, Buffer *text)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint64_t value = bin->least;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < ARRAY_LENGTH(units); unit++)
        value /= 1000;
    buffer_printf(text, "%" PRIu64 "%s", value, units[unit]);
}

static void add_time(uint64_t time, bool is_known, Buffer *text)
{
    AUTO_BUFFER cell = {0};
    if (is_known && time)
        add_weight((double)time, UNIT_NANOSECONDS, &cell);
    else
        buffer_add(&cell, is_known ? "0" : "-");
    buffer_printf(text, "%*s ", weight_width(UNIT_NANOSECONDS), buffer_string(&cell));
}

void add_span_times(const Span *span, const SpanParts *parts, Buffer *text)
{
    add_time(span->duration, true, text);
    for (State state = 0; state < STATES; state++)
        add_time(parts->in[state], parts->is_known[state], text);
    text->count--;
}

void add_span_where(Analysis *analysis, const SpanParts *parts, Buffer *text)
{
    buffer_add(text, span_rest_marks[parts->most_in]);
    if (!parts->where.count && parts->most_in)
        text->count--;
    else if (!parts->where.count && parts->is_known[STATE_RUNNING])
        buffer_add(text, "[no sample]");
    labels_add_chain(&analysis->labels, &parts->where, text);
}

static void add_json_number(const char *name, uint64_t value, Buffer *text)
{
    buffer_add(text, name);
    buffer_add_decimal(text, value, 0);
}

static void print_json(const Profile *profile, const SpanChoice *choice, Output *output)
{
    static const struct {
        const char *name;
        double percent;
    } marks[] = {{",\"p50\":", 50}, {",\"p90\":", 90}, {",\"p99\":", 99}, {",\"max\":", 100}};
    Buffer *text = &output->text;
    add_json_number("{\"count\":", choice->passing.count, text);
    for (size_t i = 0; i < ARRAY_LENGTH(marks); i++) {
        if (choice->passing.count)
            add_json_number(marks[i].name, span_percentile(choice, marks[i].percent), text);
        else
            buffer_printf(text, "%snull", marks[i].name);
    }
    AUTO_BUFFER each = {0};
    AUTO_BUFFER left_out = {0};
    span_choice_describe(choice, &each);
    add_left_out(choice, &left_out);
    buffer_add(text, ",\"each\":");
    json_add_string(text, buffer_string(&each));
    buffer_add(text, ",\"left_out\":");
    json_add_string(text, left_out.count ? buffer_string(&left_out) : NULL);
    buffer_add(text, ",\"spans\":[");
    AUTO_BUFFER label = {0};
    for (size_t rank = 0; rank < choice->passing.count && output_drain(output); rank++) {
        enum { AHEAD = 8 };
        __builtin_prefetch(span_at_rank(choice, MIN(rank + AHEAD, choice->passing.count - 1)));
        const Span *span = span_at_rank(choice, rank);
        const int32_t tid = span->thread == NONE ? -1 : profile->threads.items[span->thread].tid;
        add_json_number(rank ? ",\n{\"start\":" : "\n{\"start\":", span_recorded_start(profile, span), text);
        add_json_number(",\"duration\":", span->duration, text);
        if (tid < 0)
            buffer_add(text, ",\"tid\":null");
        else
            add_json_number(",\"tid\":", (uint64_t)tid, text);
        label.count = 0;
        span_add_label(profile, choice->spans, choice->passing.items[rank], &label);
        buffer_add(text, ",\"label\":");
        json_add_string(text, label.count ? buffer_string(&label) : NULL);
        buffer_add(text, "}");
    }
    buffer_add(text, "\n]}\n");
}

static void add_histogram(const SpanChoice *choice, Buffer *text)
{
    enum { MOST_BINS = 20, LONGEST_BAR = 50 };
    SpanBins bins = span_histogram(choice, MOST_BINS);
    size_t fullest = 1;
    vec_foreach (bin, &bins)
        fullest = MAX(fullest, bin->count);
    buffer_add(text, "\n#  From    Spans\n");
    vec_foreach (bin, &bins) {
        AUTO_BUFFER name = {0};
        add_bin_name(bin, &name);
        buffer_printf(text, "%7s %8zu%s", buffer_string(&name), bin->count, bin->count ? " " : "");
        buffer_repeat(text, '*', (bin->count * LONGEST_BAR + fullest - 1) / fullest);
        buffer_add(text, "\n");
    }
    vec_free(&bins);
}

static void add_longest(Analysis *analysis, const Filter *filter, const SpanChoice *choice, Buffer *text)
{
    enum { LISTED = 10, NAMES = 3 };
    const Profile *profile = analysis->profile;
    buffer_printf(text, "\n#%s  Thread  %-17s Where most went%s\n", span_time_headings + 1, "Start",
                  spans_have_labels(choice->spans) ? " | label" : "");
    for (size_t rank = 0; rank < MIN(choice->passing.count, LISTED); rank++) {
        const Span *span = span_at_rank(choice, rank);
        SpanParts parts = span_parts(analysis, choice->spans, span, filter->thread_passes);
        AUTO_BUFFER start = {0};
        AUTO_BUFFER words = {0};
        AUTO_BUFFER label = {0};
        add_span_times(span, &parts, text);
        if (span->thread == NONE)
            buffer_printf(text, " %7s", "all");
        else
            buffer_printf(text, " %7" PRId32, profile->threads.items[span->thread].tid);
        span_spell(profile, choice->spans, choice->passing.items[rank], &start);
        parts.where.count = MIN(parts.where.count, NAMES);
        add_span_where(analysis, &parts, &words);
        span_add_label(profile, choice->spans, choice->passing.items[rank], &label);
        if (label.count)
            buffer_printf(&words, " | %s", buffer_string(&label));
        buffer_printf(text, words.count ? "  %-17s " : "  %s", buffer_string(&start));
        buffer_add_safe(text, buffer_string(&words));
        buffer_add(text, "\n");
        vec_free(&parts.where);
    }
}

static void print_text(Analysis *analysis, const Filter *filter, const SpanChoice *choice, Buffer *text)
{
    buffer_add(text, "# ");
    add_span_summary(choice, text);
    buffer_add(text, "\n# ");
    add_span_origin(choice, "\n# ", text);
    buffer_add(text, "\n");
    if (!choice->passing.count)
        return;
    add_histogram(choice, text);
    add_longest(analysis, filter, choice, text);
}

int spans_print(Analysis *analysis, const Options *options, Output *output, Error *error)
{
    const uint32_t waits = profile_wait_event(analysis->profile);
    Query query = options->query;
    if (query.states && !query.event && waits != NONE)
        query.event = analysis->profile->events.items[waits].name;
    Filter filter;
    SpanChoice choice = {0};
    const bool good = filter_init(&filter, analysis, &query, error) &&
                      span_choice_init(&choice, analysis, &query, filter.thread_passes, &filter.times, error);
    if (good) {
        choice.passing.count = choice.kept.end;
        vec_drop_front(&choice.passing, choice.kept.start);
        if (options->json)
            print_json(analysis->profile, &choice, output);
        else
            print_text(analysis, &filter, &choice, &output->text);
    }
    span_choice_free(&choice);
    filter_free(&filter);
    return good ? EXIT_SUCCESS : EXIT_USAGE;
}
