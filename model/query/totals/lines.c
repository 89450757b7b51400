#include "model/query/totals/lines.h"

#include "base/text.h"
#include "model/query/totals/sums.h"

/* A line while it is counted. */
typedef struct {
    LineCost cost;
    uint32_t parent, id;
} Line;

typedef struct {
    const Result *result;
    LineCosts *costs;
    uint32_t wanted;        /* a key or a source */
    const Listing *listing; /* or else its instructions are the lines */
    VEC(Line) lines;
    Map index;
} LineCounter;

/* A caller's address is the last byte of its call, so an instruction owns all that is before the next one. */
static uint64_t line_number(const LineCounter *counter, uint32_t frame)
{
    const Profile *profile = counter->result->profile;
    if (counter->listing)
        return vec_count_up_to(&counter->listing->instructions, address, frame_location(profile, frame)->address);
    return (uint64_t)frame_line(profile, frame).source << 32 | frame_line(profile, frame).number;
}

static uint32_t line_for(LineCounter *counter, uint32_t parent, uint32_t frame)
{
    const Result *result = counter->result;
    uint32_t fresh = vec_next_index(&counter->lines);
    uint32_t index = map_intern(&counter->index, line_number(counter, frame), parent, fresh);
    if (index == fresh) {
        vec_push(&counter->lines, (Line){{.frame = frame}, parent, fresh});
        for (uint32_t i = 0; i < result->series.count; i++)
            vec_push(&counter->costs->selves, (Cost){0});
    }
    return index;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const LineCounter *counter = context;
    const Profile *profile = counter->result->profile;
    const Line *a = left, *b = right;
    if (a->parent != b->parent || result_is_cancelled(counter->result))
        return a->parent != b->parent ? COMPARE(a->parent + 1, b->parent + 1) : COMPARE(a->cost.frame, b->cost.frame);
    if (counter->listing)
        return COMPARE(frame_location(profile, a->cost.frame)->address,
                       frame_location(profile, b->cost.frame)->address);
    int order = text_compare(frame_file(profile, a->cost.frame), frame_file(profile, b->cost.frame));
    return order ? order
                 : COMPARE(frame_line(profile, a->cost.frame).number, frame_line(profile, b->cost.frame).number);
}

static void finish(LineCounter *counter)
{
    LineCosts *costs = counter->costs;
    AUTO_FREE uint32_t *places = indices_new(counter->lines.count);
    size_t kept = 0;
    const SeriesList *series = &counter->result->series;
    vec_foreach (line, &counter->lines) {
        line->cost.self = cost_row(series, costs->selves.items, line->id);
        line->cost.total = cost_row(series, costs->totals, line->id);
        if (!cost_is_empty(series, line->cost.total) && !result_is_cancelled(counter->result))
            counter->lines.items[kept++] = *line;
    }
    counter->lines.count = kept;
    vec_sort_with(&counter->lines, compare_lines, counter);
    counter->lines.count = result_is_cancelled(counter->result) ? 0 : kept;
    vec_foreach (line, &counter->lines) {
        places[line->id] = vec_next_index(&costs->lines);
        vec_push(&costs->lines, line->cost);
    }
    vec_foreach (line, &counter->lines) {
        LineCost *parent = line->parent == NONE ? NULL : &costs->lines.items[places[line->parent]];
        costs->outer_count += !parent;
        if (parent && !parent->inlined_count++)
            parent->first_inlined = places[line->id];
    }
    vec_free(&counter->lines);
    map_free(&counter->index);
}

static void count_all_paths(LineCounter *counter, RunningCosts running, RowLister *list_lines)
{
    const Result *result = counter->result;
    counter->costs->totals =
        sum_rows(result->analysis, &(RowCounting){&result->unfolded, running, list_lines, .context = counter});
    finish(counter);
}

/* Paths may hold plain frames or lack repeated ones, so a frame counts for all of its location. */
static void list_inline_chain(void *context, uint32_t frame, IndexVec *lines)
{
    LineCounter *counter = context;
    if (counter->result->key_of_frame[frame] != counter->wanted)
        return;
    const Location *location = frame_location(counter->result->profile, frame);
    for (uint32_t inlined = location->first_frame; inlined < location_plain_frame(location); inlined++)
        vec_push(lines, line_for(counter, NONE, inlined));
}

void lines_of_key(const Result *result, Key key, LineCosts *costs)
{
    count_all_paths(&(LineCounter){result, costs, .wanted = key}, result->running, list_inline_chain);
}

void lines_of_subtrees(const Result *result, Subtrees subtrees, LineCosts *costs)
{
    if (!subtrees.count)
        return;
    LineCounter counter = {result, costs, .wanted = key_at(result, subtrees.items->at)};
    if (result_is_folded(result)) {
        AUTO_FREE bool *is_chosen = subtrees_mark_paths(&result->paths, subtrees);
        const RunningCosts running = running_costs_of(result, is_chosen);
        count_all_paths(&counter, running, list_inline_chain);
        free(running.before);
        return;
    }
    IndexVec lines = {0};
    AUTO_FREE uint32_t *firsts = xcalloc(result->profile->frames.count + 1, sizeof *firsts);
    for (uint32_t frame = 0; frame < result->profile->frames.count; firsts[++frame] = vec_next_index(&lines))
        if (result->is_on_a_path[frame])
            list_inline_chain(&counter, frame, &lines);
    Sums sums = sums_new(result->running, counter.lines.count);
    vec_foreach (subtree, &subtrees)
        for (uint32_t i = firsts[subtree->at.frame]; i < firsts[subtree->at.frame + 1]; i++)
            sums_add(&sums, lines.items[i], subtree);
    vec_free(&lines);
    costs->totals = sums_finish(&sums);
    finish(&counter);
}

static void add_self(const LineCounter *counter, uint32_t line, uint32_t frame)
{
    const SeriesList *series = &counter->result->series;
    cost_add(series, cost_row(series, counter->costs->selves.items, line), frame_self(counter->result, frame));
}

/* A frame stands for its repeats too, and a plain one for its whole inline chain. */
static void list_nested_lines(void *context, uint32_t shown, IndexVec *lines)
{
    LineCounter *counter = context;
    const Profile *profile = counter->result->profile;
    const Location *location = frame_location(profile, shown);
    const bool is_plain = frame_is_plain(profile, shown);
    for (uint32_t outer = is_plain ? location->first_frame : shown;
         outer < location_plain_frame(location) && (is_plain || outer == shown || frame_at(profile, outer)->repeats);
         outer++) {
        uint32_t line = NONE;
        for (uint32_t frame = outer + 1;
             frame_line(profile, outer).source == counter->wanted && frame-- > location->first_frame;) {
            vec_push(lines, line = line_for(counter, line, frame));
            add_self(counter, line, is_plain && frame == location_host_frame(location) ? shown : frame);
        }
    }
}

void lines_of_source(const Result *result, uint32_t source, LineCosts *costs)
{
    count_all_paths(&(LineCounter){result, costs, .wanted = source}, result->running, list_nested_lines);
}

static void list_address(void *context, uint32_t frame, IndexVec *lines)
{
    LineCounter *counter = context;
    const Listing *listing = counter->listing;
    const Location *location = frame_location(counter->result->profile, frame);
    if (location->dso != listing->dso || location->address < listing->start || location->address >= listing->end)
        return;
    vec_push(lines, line_for(counter, NONE, location_host_frame(location)));
    add_self(counter, vec_last(lines), frame);
}

void lines_of_code(const Result *result, const Listing *listing, LineCosts *costs)
{
    count_all_paths(&(LineCounter){result, costs, .listing = listing}, result->running, list_address);
}

void line_costs_free(LineCosts *costs)
{
    vec_free(&costs->lines);
    vec_free(&costs->selves);
    free(costs->totals);
    *costs = (LineCosts){0};
}

const LineCost *lines_find(const Profile *profile, const LineCosts *costs, SourceLine line)
{
    for (size_t i = 0; i < costs->outer_count; i++)
        if (source_line_equal(frame_line(profile, costs->lines.items[i].frame), line))
            return &costs->lines.items[i];
    return NULL;
}

uint32_t heaviest_callee(const Result *result, uint32_t dso, uint64_t start, uint64_t end)
{
    const Profile *profile = result->profile;
    AUTO_FREE uint64_t *of_function = xcalloc(profile->functions.count, sizeof *of_function),
                       *of_location = xcalloc(profile->locations.count, sizeof *of_location);
    AUTO_FREE bool *is_caller = xcalloc(profile->locations.count, sizeof(bool));
    vec_foreach (location, &profile->locations)
        is_caller[location - profile->locations.items] =
            location->dso == dso && location->address >= start && location->address < end;
    StackReader reader = {0};
    foreach_path (path, result) {
        stack_reader_move(&reader, path_stack(result, path));
        for (uint32_t level = 1; level < reader.stack->depth; level++) {
            const uint32_t callee = reader.locations[level];
            /* A kernel frame inside a user's is an interrupt as often as a call. */
            if (!is_caller[reader.locations[level - 1]] ||
                dso_is_kernel(location_dso(profile, callee)) != dso_is_kernel(&profile->dsos.items[dso]))
                continue;
            uint64_t weight = paths_size(result, 0, path, path + 1) + 1;
            of_location[callee] += weight;
            of_function[frame_at(profile, location_plain_frame(&profile->locations.items[callee]))->function] += weight;
        }
    }
    uint32_t best = NONE;
    uint64_t best_function = 0;
    for (uint32_t i = 0; i < profile->locations.count && !result_is_cancelled(result); i++) {
        uint64_t function =
            of_function[frame_at(profile, location_plain_frame(&profile->locations.items[i]))->function];
        if (of_location[i] &&
            (function > best_function || (function == best_function && of_location[i] > of_location[best]))) {
            best = i;
            best_function = function;
        }
    }
    return result_is_cancelled(result) ? NONE : best;
}
