#include "model/query/filter/time_choice.h"

#include "model/query/spans/choice.h"
#include "model/query/spans/parts.h"

/* What makes covers of spans. */
typedef struct {
    Analysis *analysis;
    const Spans *spans;
    const ThreadLives *lives; /* NULL if the spans cover all threads */
    uint32_t wall_time;       /* NONE unless that alone is weighed, and each span has a thread */
    const uint64_t *running;  /* for each span, if so */
    uint64_t longest_brief;
} SpanCovers;

/* What the samples of wall-time's running weigh on average, or 0. */
static uint64_t running_period(const Profile *profile, uint32_t event)
{
    uint64_t sum = 0, count = 0;
    for (size_t row = 0; row < profile->derived.count; row++) {
        const Sample sample = samples_get(&profile->derived, row);
        sum += sample.event == event ? sample.weight : 0;
        count += sample.event == event;
    }
    return sum / MAX(count, 1);
}

static SpanCovers span_covers(Analysis *analysis, const Query *query, Spans *spans, uint32_t event)
{
    enum { BRIEF_PERIODS = 2 };
    const Profile *profile = analysis->profile;
    SpanCovers covers = {analysis, spans, spans->kind == SPANS_FILE ? NULL : analysis_thread_lives(analysis),
                         .wall_time = NONE};
    if (covers.lives && event != NONE && profile->events.items[event].derivation == DERIVED_WALL_TIME &&
        query->weight == WEIGHT_PERIOD && !query->events && !query->ratio) {
        covers.wall_time = event;
        covers.running = spans_running(analysis, spans);
        covers.longest_brief = BRIEF_PERIODS * running_period(profile, event);
    }
    return covers;
}

static CoverDraft new_draft(const SpanCovers *covers)
{
    return covers->lives ? (CoverDraft){covers->lives->of_thread, .lane_count = covers->lives->count} : (CoverDraft){0};
}

/* Its part within another cover. */
static void add_span(const SpanCovers *covers, CoverDraft *draft, size_t index, const TimeCover *within)
{
    const Span *span = &covers->spans->items.items[index];
    cover_draft_add_covered(draft, span->thread, span_time(span), within, 0,
                            covers->running && covers->running[index] < covers->longest_brief);
}

/* Switches tell how long spans ran, and their samples only where. Taking a sample makes a brief span longer, so the
 * slowest hold more than their share of samples, each of which weighs more than its whole span. */
static TimeCover finish(const SpanCovers *covers, CoverDraft *draft, bool is_union)
{
    TimeCover cover = cover_finish(draft, is_union);
    if (covers->wall_time != NONE)
        cover_scale_to_running(&cover, covers->analysis->profile, covers->lives->count, covers->wall_time);
    return cover;
}

static void keep_spans(TimeChoice *choice, const SpanCovers *covers, const SpanChoice *spans)
{
    AUTO_FREE bool *is_kept = xcalloc(covers->spans->items.count + 1, sizeof *is_kept);
    for (size_t rank = spans->kept.start; rank < spans->kept.end; rank++)
        is_kept[spans->passing.items[rank]] = true;
    CoverDraft draft = new_draft(covers);
    for (size_t i = 0; i < covers->spans->items.count; i++)
        if (is_kept[i])
            add_span(covers, &draft, i, &choice->kept);
    cover_free(&choice->kept);
    choice->kept = finish(covers, &draft, true);
}

enum { LEFT_OUT, IN_REST, IN_FIRST_BATCH };

/* For each span, which of those it is in. In new memory. */
static uint8_t *deal_out(TimeChoice *choice, const Profile *profile, const SpanChoice *spans)
{
    uint8_t *parts = xcalloc(spans->spans->items.count + 1, 1);
    for (size_t rank = 0; rank < spans->passing.count; rank++) {
        if (spans->spans->kind == SPANS_FILE && !span_is_recorded(profile, span_at_rank(spans, rank)))
            continue;
        const bool is_kept = rank >= spans->kept.start && rank < spans->kept.end;
        const size_t earlier = choice->span_counts[is_kept ? SERIES_NEW : SERIES_OLD]++;
        if (spans->spans->kind == SPANS_FILE)
            choice->logged_time[is_kept ? SERIES_NEW : SERIES_OLD] += (double)span_at_rank(spans, rank)->duration;
        parts[spans->passing.items[rank]] = (uint8_t)(is_kept ? IN_FIRST_BATCH + earlier % MOST_BATCHES : IN_REST);
    }
    return parts;
}

static bool compare_spans(TimeChoice *choice, const SpanCovers *covers, const SpanChoice *spans, Error *error)
{
    AUTO_FREE uint8_t *parts = deal_out(choice, covers->analysis->profile, spans);
    if (!choice->span_counts[SERIES_NEW] || !choice->span_counts[SERIES_OLD])
        return fail(error, "--vs-rest: %s",
                    choice->span_counts[SERIES_NEW]       ? "all spans are kept, so there is no rest"
                    : spans->kept.start < spans->kept.end ? "the spans that are kept lie outside the recording"
                                                          : "no span passes");
    const TimeCover whole = {0};
    CoverDraft kept = new_draft(covers), rest = kept, batches[MOST_BATCHES];
    for (size_t i = 0; i < MOST_BATCHES; i++)
        batches[i] = kept;
    for (size_t i = 0; i < covers->spans->items.count; i++) {
        if (parts[i] != LEFT_OUT)
            add_span(covers, parts[i] == IN_REST ? &rest : &kept, i, &whole);
        if (parts[i] >= IN_FIRST_BATCH)
            add_span(covers, &batches[parts[i] - IN_FIRST_BATCH], i, &whole);
    }
    cover_free(&choice->kept);
    choice->kept = finish(covers, &kept, false);
    choice->rest = finish(covers, &rest, false);
    choice->batch_count = (uint32_t)MIN(choice->span_counts[SERIES_NEW], MOST_BATCHES);
    for (uint32_t i = 0; i < choice->batch_count; i++) {
        choice->batches[i] = cover_finish(&batches[i], false);
        memcpy(choice->batches[i].scales, choice->kept.scales, sizeof choice->kept.scales);
    }
    return true;
}

bool time_choice_init(TimeChoice *choice, Analysis *analysis, const Query *query, uint32_t event,
                      const bool *span_threads, const Ranges *times, Error *error)
{
    *choice = (TimeChoice){0};
    if (times->count) {
        CoverDraft draft = {0};
        vec_foreach (range, times)
            cover_draft_add(&draft, 0, *range, 1, false);
        choice->kept = cover_finish(&draft, true);
    }
    if (!query_picks_spans(query))
        return !(query->spans || query->idle_in.count) || analysis_spans(analysis, query, error);
    SpanChoice spans;
    bool good = span_choice_init(&spans, analysis, query, span_threads, times, error);
    if (good) {
        const SpanCovers covers = span_covers(analysis, query, spans.spans, event);
        if (query->span && spans.kept.start < spans.kept.end)
            choice->only_span = *span_at_rank(&spans, spans.kept.start);
        if (query->vs_rest)
            good = compare_spans(choice, &covers, &spans, error);
        else
            keep_spans(choice, &covers, &spans);
    }
    span_choice_free(&spans);
    return good;
}

void time_choice_free(TimeChoice *choice)
{
    cover_free(&choice->kept);
    cover_free(&choice->rest);
    for (uint32_t i = 0; i < choice->batch_count; i++)
        cover_free(&choice->batches[i]);
}
