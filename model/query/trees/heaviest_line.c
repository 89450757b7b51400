#include "model/query/trees/heaviest_line.h"

#include "base/text.h"

typedef struct {
    SourceLine line;
    uint32_t frame;   /* the first that is on it */
    uint32_t counted; /* the end of the paths that its cost has */
} WeighedLine;

enum { RECENT_FRAMES = 128 };

typedef struct {
    const Result *result;
    uint32_t event; /* of those side by side, the one that decides */
    VEC(WeighedLine) lines;
    VEC(Cost) costs; /* for each line */
    Map by_line;
    struct {
        uint32_t frame, line_after; /* 0 while it is unused */
    } recent[RECENT_FRAMES];
} LineScale;

static uint32_t add_line(LineScale *scale, uint32_t frame)
{
    SourceLine line = line_at(scale->result, frame);
    uint32_t index = map_intern(&scale->by_line, line.number, line.source, vec_next_index(&scale->lines));
    if (index == scale->lines.count) {
        vec_push(&scale->lines, (WeighedLine){line, frame, 0});
        for (uint32_t i = 0; i < scale->result->series.count; i++)
            vec_push(&scale->costs, (Cost){0});
    }
    scale->lines.items[index].frame = MIN(scale->lines.items[index].frame, frame);
    return index;
}

static inline uint32_t line_of(LineScale *scale, uint32_t frame)
{
    __auto_type recent = &scale->recent[frame % RECENT_FRAMES];
    if (recent->frame != frame || !recent->line_after) {
        recent->frame = frame;
        recent->line_after = add_line(scale, frame) + 1;
    }
    return recent->line_after - 1;
}

static void weigh_lines(LineScale *scale, Subtrees subtrees, LineChoice choice)
{
    const SeriesList *series = &scale->result->series;
    vec_foreach (subtree, &subtrees) {
        expect_subtree_cost(scale->result, subtrees, subtree);
        uint32_t index = line_of(scale, subtree->at.frame);
        uint32_t *counted = &scale->lines.items[index].counted, first = MAX(subtree->at.path, *counted);
        cost_add_paths(scale->result->running, cost_row(series, scale->costs.items, index), first,
                       MAX(first, subtree->end));
        *counted = choice == OWN_LINE ? MAX(first, subtree->end) : 0;
    }
}

static void choose_event(LineScale *scale)
{
    const SeriesList *series = &scale->result->series;
    scale->event = series_event_count(series) - 1;
    for (size_t line = 0; line < scale->lines.count; line++)
        for (uint32_t event = 0; event < scale->event; event++)
            scale->event = cost_row(series, scale->costs.items, line)[event].weight ? event : scale->event;
}

/* The file that declares the function, if that is known and has any of the lines. Else the one with most of them. */
static uint32_t home_source(const LineScale *scale)
{
    const Profile *profile = scale->result->profile;
    Map counts = {0};
    uint32_t home = NONE, most = 0;
    vec_foreach (line, &scale->lines) {
        if (line->line.source == NONE || !line->line.number)
            continue;
        const char *declared = frame_function(profile, line->frame)->static_in,
                   *file = frame_file(profile, line->frame);
        bool declares = declared && starts_with(declared, file) && strchr(":", declared[strlen(file)]);
        uint32_t count = map_intern(&counts, line->line.source, 0, 0) + 1;
        map_set(&counts, line->line.source, 0, count);
        count = declares ? NONE : count;
        if (count > most || (count == most && text_compare(file, profile->sources.items[home].shown_path) < 0))
            home = line->line.source;
        most = MAX(most, count);
    }
    map_free(&counts);
    return home;
}

static uint64_t size_of(const LineScale *scale, const Cost *cost)
{
    return cost_size(&scale->result->series, cost + scale->event);
}

/* Line 0 comes last, and so do the lines outside `home`, unless that is NONE. */
static int compare_lines(const LineScale *scale, uint32_t home, size_t a, size_t b)
{
    const SeriesList *series = &scale->result->series;
    const SourceLine first = scale->lines.items[a].line, second = scale->lines.items[b].line;
    int order = COMPARE(first.number && (home == NONE || first.source == home),
                        second.number && (home == NONE || second.source == home));
    return order ? order
                 : COMPARE(size_of(scale, cost_row(series, scale->costs.items, a)),
                           size_of(scale, cost_row(series, scale->costs.items, b)));
}

/* It frees the scale. */
static ChosenLine choose_line(LineScale *scale, LineChoice choice)
{
    choose_event(scale);
    uint32_t home = choice == OWN_LINE && scale->lines.count > 1 ? home_source(scale) : NONE;
    size_t best = 0;
    for (size_t i = 1; i < scale->lines.count; i++) {
        const int order = compare_lines(scale, home, i, best);
        best = order > 0 || (!order && scale->lines.items[i].frame < scale->lines.items[best].frame) ? i : best;
    }
    const ChosenLine chosen = {scale->lines.count ? scale->lines.items[best].frame : NONE, scale->event};
    vec_free(&scale->lines);
    vec_free(&scale->costs);
    map_free(&scale->by_line);
    return chosen;
}

ChosenLine heaviest_line_of_key(const Result *result, Key key)
{
    LineScale scale = {.result = result};
    for (uint32_t i = result->entries[key].first_line; i != NONE; i = result->lines.items[i].next) {
        const KeyLine line = result->lines.items[i];
        if (line.frame == NONE)
            continue;
        vec_push(&scale.lines, (WeighedLine){frame_line(result->profile, line.frame), .frame = line.frame});
        vec_append(&scale.costs, key_total(result, line.row), result->series.count);
    }
    return choose_line(&scale, OWN_LINE);
}

ChosenLine heaviest_line_of_subtrees(const Result *result, Subtrees subtrees, LineChoice choice)
{
    LineScale scale = {.result = result};
    weigh_lines(&scale, subtrees, choice);
    return choose_line(&scale, choice);
}
