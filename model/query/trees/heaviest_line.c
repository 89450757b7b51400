#include "model/query/trees/heaviest_line.h"

#include "base/text.h"
#include "model/query/parts.h"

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
    SourceLine line = frame == NONE ? (SourceLine){NONE, 0} : frame_line(scale->result->profile, frame);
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

static void weigh_lines(LineScale *scale, Subtrees subtrees, LineChoice choice, uint32_t *line_of_subtree)
{
    const SeriesList *series = &scale->result->series;
    vec_foreach (subtree, &subtrees) {
        expect_subtree_cost(scale->result, subtrees, subtree);
        uint32_t index = *line_of_subtree++ = line_of(scale, subtree->at.frame);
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
        home = count > most || (count == most && line->line.source < home) ? line->line.source : home;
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

static size_t choose_line(LineScale *scale, LineChoice choice)
{
    choose_event(scale);
    uint32_t home = choice == OWN_LINE && scale->lines.count > 1 ? home_source(scale) : NONE;
    size_t best = 0;
    for (size_t i = 1; i < scale->lines.count; i++) {
        const int order = compare_lines(scale, home, i, best);
        best = order > 0 || (!order && scale->lines.items[i].frame < scale->lines.items[best].frame) ? i : best;
    }
    return best;
}

typedef struct {
    PathFrame at;
    uint64_t weight;
} WeighedPath;

/* Of equal paths the one that was sampled first wins, and on it the innermost frame. */
static inline bool is_heavier(const Result *result, uint32_t path, uint64_t weight, const WeighedPath *best)
{
    return weight > best->weight || best->at.path == NONE ||
           (weight == best->weight && result->paths.items[path].group <= result->paths.items[best->at.path].group);
}

static inline uint64_t weigh_paths(const LineScale *scale, uint32_t first, uint32_t end)
{
    const RunningCosts running = scale->result->running;
    const uint32_t sides = scale->result->series.is_diff ? SIDES : 1;
    Cost cost[SIDES] = {{0}};
    for (uint32_t i = 0; i < sides; i++)
        cost[i] = cost_between((RunningCosts){running.before + scale->event + i, running.width}, first, end);
    return cost_size(&scale->result->series, cost);
}

/* It strides over those that are too light even together. */
static void find_heaviest_path(const LineScale *scale, const Subtree *subtree, WeighedPath *best)
{
    const Result *result = scale->result;
    PathFrame at = subtree->at;
    for (uint32_t stride = subtree->end - at.path; at.path < subtree->end;) {
        uint64_t weight = weigh_paths(scale, at.path, at.path + stride);
        if (weight >= best->weight && stride > 1) {
            stride /= 2;
            continue;
        }
        if (is_heavier(result, at.path, weight, best))
            *best = (WeighedPath){at, weight};
        at.path += stride;
        stride = MIN(weight < best->weight ? 2 * stride : 1, subtree->end - at.path);
    }
}

static void scale_free(LineScale *scale)
{
    vec_free(&scale->lines);
    vec_free(&scale->costs);
    map_free(&scale->by_line);
}

/* A frame on the heaviest, or NONE. The scale keeps only the event that decides. */
static uint32_t weigh_key_lines(LineScale *scale, Key key)
{
    const Result *result = scale->result;
    for (uint32_t i = result->entries[key].first_line; i != NONE; i = result->lines.items[i].next) {
        const KeyLine line = result->lines.items[i];
        if (line.frame == NONE)
            continue;
        vec_push(&scale->lines, (WeighedLine){frame_line(result->profile, line.frame), .frame = line.frame});
        vec_append(&scale->costs, key_total(result, line.row), result->series.count);
    }
    const uint32_t best = scale->lines.count ? scale->lines.items[choose_line(scale, OWN_LINE)].frame : NONE;
    scale_free(scale);
    return best;
}

uint32_t key_line_frame(const Result *result, Key key)
{
    return weigh_key_lines(&(LineScale){.result = result}, key);
}

/* A search for the heaviest path through some frames, or one part of it. */
typedef struct {
    const LineScale *scale;
    const uint32_t *marks; /* for each frame, NONE unless it is one of them */
    const bool *has_mark;  /* for each location */
    WeighedPath best;
} WitnessSearch;

static PathFrame innermost_marked(const WitnessSearch *search, uint32_t path)
{
    const PathTable *paths = &search->scale->result->paths;
    const Stack *owner = paths->items[path].stack;
    PathFrame at = path_leaf(paths, path);
    while (at.path != NONE && search->marks[at.frame] == NONE)
        at = path_caller(paths, at, &owner);
    return at;
}

/* Most paths are too light to be looked at. Of the others it reads only what is new. */
static void *search_part(void *context, uint32_t first, uint32_t end)
{
    const WitnessSearch *whole = context;
    WitnessSearch part = {whole->scale, whole->marks, whole->has_mark, {NO_PATH_FRAME, 0}};
    const Result *result = part.scale->result;
    const PathTable *paths = &result->paths;
    AUTO_FREE uint32_t *locations = xcalloc(paths->deepest + 1, sizeof *locations);
    AUTO_FREE bool *is_marked_above = xcalloc(paths->deepest + 1, sizeof *is_marked_above);
    Position known = POSITION_ABOVE;
    for (uint32_t index = first; index < end && !result_is_cancelled(result); index++) {
        const uint64_t weight = weigh_paths(part.scale, index, index + 1);
        known = MIN(known, paths->forks[index]);
        if (!is_heavier(result, index, weight, &part.best))
            continue;
        const Path *path = &paths->items[index];
        uint32_t level = position_level(CLAMP(known, path->top, path->leaf));
        bool is_marked = known > path->top ? is_marked_above[level]
                                           : path->made_up_root != NONE && part.has_mark[path->made_up_root];
        stack_copy_from(path->stack, level, locations);
        for (; level <= position_level(path->leaf); level++) {
            is_marked_above[level] = is_marked;
            is_marked |= part.has_mark[locations[level]];
        }
        known = path->leaf;
        const PathFrame at = is_marked ? innermost_marked(&part, index) : NO_PATH_FRAME;
        part.best = at.path == NONE ? part.best : (WeighedPath){at, weight};
    }
    return xmemdup(&part.best, sizeof part.best);
}

static void take_part(void *context, void *found)
{
    WitnessSearch *whole = context;
    AUTO_FREE WeighedPath *best = found;
    if (best->at.path != NONE && is_heavier(whole->scale->result, best->at.path, best->weight, &whole->best))
        whole->best = *best;
}

PathFrame key_witness(const Result *result, Key key)
{
    const Profile *profile = result->profile;
    LineScale scale = {.result = result};
    const SourceLine line = frame_line(profile, weigh_key_lines(&scale, key));
    AUTO_FREE uint32_t *marks = indices_new(profile->frames.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        if (result->key_of_frame[frame] == key && source_line_equal(frame_line(profile, frame), line))
            marks[frame] = 0;
    AUTO_FREE bool *has_mark = locations_with_frames(&result->paths, marks);
    WitnessSearch search = {&scale, marks, has_mark, {NO_PATH_FRAME, 0}};
    work_in_parts(result->analysis, result->paths.count, result->paths.count / 4, search_part, take_part, &search);
    return result_is_cancelled(result) ? NO_PATH_FRAME : search.best.at;
}

PathFrame heaviest_line(const Result *result, Subtrees subtrees, LineChoice choice)
{
    if (subtrees.count == 1 && subtrees.items->end == subtrees.items->at.path + 1)
        return subtrees.items->at;
    LineScale scale = {.result = result};
    AUTO_FREE uint32_t *line_of_subtree = xreallocarray(NULL, subtrees.count, sizeof *line_of_subtree);
    weigh_lines(&scale, subtrees, choice, line_of_subtree);
    const size_t line = choose_line(&scale, choice);
    WeighedPath best = {NO_PATH_FRAME, 0};
    for (size_t i = 0; i < subtrees.count; i++)
        if (line_of_subtree[i] == line)
            find_heaviest_path(&scale, &subtrees.items[i], &best);
    scale_free(&scale);
    return best.at;
}
