/* For random profiles and queries, everything that shows a number agrees with a slow, plain count of the samples. */
#include "base/file.h"
#include "base/text.h"
#include "model/load/sum/diff.h"
#include "model/query/answer.h"
#include "model/query/fields.h"
#include "model/query/keys.h"
#include "model/query/selection.h"
#include "model/query/time/timeline.h"
#include "model/query/totals/dso_costs.h"
#include "model/query/totals/lines.h"
#include "model/query/totals/tasks.h"
#include "model/query/trees/key_search.h"
#include "model/query/trees/witness.h"
#include "ui/export/export.h"
#include "ui/text/report.h"
#include "ui/text/script.h"
#include "ui/tui/views/node_search.h"

#include "tests/unit/support/oracle.h"
#include "tests/unit/support/unit.h"

#include <inttypes.h>

enum { ROUNDS = 900, SAMPLES = 150 };

static const SearchOptions search = {.no_debuginfod = true};

static void assert_cost(const Result *result, const Cost *cost, const uint64_t *expected)
{
    for (uint32_t i = 0; i < result->series.count; i++) {
        AUTO_BUFFER options = {0};
        if (cost[i].weight != expected[i]) {
            query_spell(&result->query, STAGE_NONE, &options);
            fail_msg("%" PRIu64 " for %" PRIu64 " with%s", cost[i].weight, expected[i], buffer_string(&options));
        }
    }
}

static void check_entries(const Result *result, const Count *count)
{
    assert_cost(result, result->passed, count->passed);
    for (Key key = 0; key < result->key_count; key++) {
        assert_cost(result, key_self(result, key), count->self[key]);
        assert_cost(result, key_total(result, key), count->total[key]);
    }
    foreach_path (path, result)
        foreach_frame_from (at, path_leaf(&result->paths, path), TOWARDS_CALLERS, &result->paths)
            assert_true(
                path_frame_is_leaf(&result->paths, at) ||
                count->calls[key_at(result, at)][key_at(result, path_next(&result->paths, at, TOWARDS_CALLEES))]);
}

static bool repeats_an_ancestor(const Tree *tree, const Node *node)
{
    for (NodeId above = node->parent; above != TREE_ROOT; above = tree_node(tree, above)->parent)
        if (tree_node(tree, above)->key == node->key)
            return true;
    return false;
}

/* The flame graph's trees in both orders, the second of which is the top-down tree. */
static void check_tree_of_paths(const Result *result, Direction direction, const Count *count)
{
    Tree *tree = tree_of_paths(result, direction);
    struct {
        uint64_t passed[1], self[MOST_KEYS][1], total[MOST_KEYS][1];
    } found = {0};
    for (NodeId id = 1; id < tree->nodes.count; id++) {
        bool had_children = tree_node(tree, id)->has_children;
        const Node *node = tree_open(tree, id);
        uint64_t below = 0;
        for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
            below += tree_node(tree, child)->total->weight;
        assert_int_equal(had_children, node->child_count > 0);
        assert_true(direction == TOWARDS_CALLEES ? below + node->self->weight == node->total->weight
                                                 : below <= node->total->weight);
        found.passed[0] += node->depth == 1 ? node->total->weight : 0;
        if (key_is_marker(node->key))
            continue;
        found.self[node->key][0] += node->self->weight;
        found.total[node->key][0] += repeats_an_ancestor(tree, node) ? 0 : node->total->weight;
    }
    assert_int_equal(*found.passed, *count->passed);
    for (Key key = 0; key < result->key_count; key++) {
        assert_int_equal(*found.self[key], *count->self[key]);
        assert_int_equal(*found.total[key], *count->total[key]);
    }
    tree_free(tree);
}

/* By reading every path whole. */
static uint64_t weight_of_calls(const Result *result, Key caller, Key callee)
{
    uint64_t weight = 0;
    PathFrames frames = {0};
    foreach_path (path, result) {
        path_list(&result->paths, path, &frames);
        bool calls = false;
        for (size_t i = 1; i < frames.count; i++)
            calls |= key_at(result, frames.items[i]) == caller && key_at(result, frames.items[i - 1]) == callee;
        weight += calls ? path_weight(result, path) : 0;
    }
    vec_free(&frames);
    return weight;
}

static void check_functions_and_neighbours(const Result *result, const Count *count)
{
    Tree *tree = tree_new(result);
    for (NodeId id = 1; id <= tree_node(tree, TREE_ROOT)->child_count; id++) {
        Node node = *tree_node(tree, id);
        assert_int_equal(node.self->weight, count->self[node.key][0]);
        assert_int_equal(node.total->weight, count->total[node.key][0]);
        assert_int_equal(node.has_children, tree_open(tree, id)->child_count > 0);
        Tree *around[NEIGHBOURHOODS];
        trees_of_neighbours(result, node.key, around);
        assert_int_equal(tree_node(around[NEIGHBOURS_ITSELF], 1)->self->weight, node.self->weight);
        assert_int_equal(tree_node(around[NEIGHBOURS_ITSELF], 1)->total->weight, node.total->weight);
        tree_free(around[NEIGHBOURS_ITSELF]);
        for (Direction direction = TOWARDS_CALLERS; direction <= TOWARDS_CALLEES; direction++) {
            Tree *own = tree_of_key(result, node.key, direction),
                 *neighbours = around[direction == TOWARDS_CALLERS ? NEIGHBOURS_CALLING : NEIGHBOURS_CALLED];
            assert_int_equal(tree_node(own, 1)->total->weight, count->total[node.key][0]);
            for (NodeId other = 1; other < neighbours->nodes.count; other++) {
                const Node *found = tree_node(neighbours, other);
                assert_true(found->total->weight <= MIN(node.total->weight, count->total[found->key][0]));
                if (id <= 3)
                    assert_int_equal(found->total->weight, direction == TOWARDS_CALLERS
                                                               ? weight_of_calls(result, found->key, node.key)
                                                               : weight_of_calls(result, node.key, found->key));
            }
            tree_free(own);
            tree_free(neighbours);
        }
    }
    tree_free(tree);
}

/* A frame stands for the parts of its own function that it is inlined into, and a plain one for its whole chain. */
static bool frame_has_line(const Profile *profile, uint32_t shown, SourceLine line)
{
    const Location *location = frame_location(profile, shown);
    const bool is_plain = frame_is_plain(profile, shown);
    for (uint32_t frame = is_plain ? location->first_frame : shown;
         frame < location_plain_frame(location) &&
         (is_plain || frame_at(profile, frame)->function == frame_at(profile, shown)->function);
         frame++)
        if (source_line_equal(frame_line(profile, frame), line))
            return true;
    return false;
}

static uint64_t weight_of_line(const Result *result, SourceLine line)
{
    uint64_t weight = 0;
    foreach_path (path, result) {
        bool has_line = false;
        foreach_frame_from (at, path_leaf(&result->unfolded, path), TOWARDS_CALLERS, &result->unfolded)
            has_line |= frame_has_line(result->profile, at.frame, line);
        weight += has_line ? path_weight(result, path) : 0;
    }
    return weight;
}

static void check_dsos_and_lines(const Result *result, const Count *count)
{
    DsoCosts dsos = {0};
    uint64_t by_dso = 0, by_line = 0, with_lines = 0;
    dso_costs(result, &dsos);
    vec_foreach (dso, &dsos.dsos)
        by_dso += dso->self->weight;
    for (uint32_t source = 0; source < result->profile->sources.count; source++) {
        LineCosts lines = {0};
        lines_of_source(result, source, &lines);
        for (uint32_t i = 0; i < lines.outer_count; i++) {
            const LineCost *line = &lines.lines.items[i];
            by_line += line->self->weight;
            assert_int_equal(line->total->weight, weight_of_line(result, frame_line(result->profile, line->frame)));
        }
        line_costs_free(&lines);
    }
    foreach_path (path, result)
        if (frame_file(result->profile, path_leaf(&result->paths, path).frame))
            with_lines += path_weight(result, path);
    assert_int_equal(by_dso, *count->passed);
    assert_int_equal(by_line, with_lines);
    dso_costs_free(&dsos);
}

static void add_task_slices(const Tasks *tasks, const Timeline *timeline, uint32_t row, uint64_t *sums)
{
    AUTO_FREE StateWeights *slices = xcalloc(timeline->slices.count, sizeof *slices);
    timeline_add_rows(timeline, row, tasks->rows.items[row].end, slices);
    for (size_t i = 0; i < timeline->slices.count; i++)
        for (State state = 0; state < STATES; state++)
            sums[i] += slices[i].in[state];
}

/* The timeline of each function, at two widths, against those that the threads view has for the same samples. */
static void check_timelines(const Result *result, const Count *count)
{
    for (size_t width = 5; width <= 7; width += 2) {
        uint64_t of_leaves[7] = {0}, of_all[7] = {0}, of_threads[7] = {0};
        const Slices cut = slices_across(result_time(result), width);
        Timeline timeline = {0};
        assert_true(timeline_cut(&timeline, result, cut, NULL, result->paths.count));
        for (Key key = 0; key < result->key_count; key++) {
            uint64_t slices[7] = {0}, sum = 0;
            SubtreeVec all = find_key(result, key, FEW_REPEATS), leaves = find_leaves(result, key);
            AUTO_FREE bool *has_key = subtrees_mark_paths(&result->paths, subtrees_in(&all)),
                           *ends_there = subtrees_mark_paths(&result->paths, subtrees_in(&leaves));
            timeline_add_chosen(&timeline, has_key, slices);
            timeline_add_chosen(&timeline, ends_there, of_leaves);
            vec_free(&all);
            vec_free(&leaves);
            for (size_t i = 0; i < width; i++)
                sum += slices[i];
            assert_int_equal(sum, *count->total[key]);
        }
        Tasks tasks = {0};
        assert_true(tasks_find(result, width == 5, &tasks) &&
                    timeline_cut(&timeline, result, cut, tasks.row_of_thread, tasks.rows.count));
        for (uint32_t row = 0; row < tasks.rows.count; row++)
            if (!row || tasks.rows.items[row].kind == TASK_THREAD)
                add_task_slices(&tasks, &timeline, row, row ? of_threads : of_all);
        assert_memory_equal(of_leaves, of_all, sizeof of_all);
        assert_memory_equal(of_leaves, of_threads, sizeof of_threads);
        tasks_free(&tasks);
        timeline_free(&timeline);
    }
}

static LineCosts lines_of_found_key(const Result *result, Key key)
{
    SubtreeVec all = find_key(result, key, FEW_REPEATS);
    LineCosts costs = {0};
    lines_of_subtrees(result, subtrees_in(&all), &costs);
    vec_free(&all);
    return costs;
}

/* Of the function's own lines, in the source pane. */
static void check_folding_keeps_lines(const Result *folded)
{
    Query query = folded->query;
    query.fold_recursion = false;
    const Result *whole = result_new(folded->analysis, &query, &(Error){0});
    for (Key key = 0; key < whole->key_count; key++) {
        LineCosts before = lines_of_found_key(whole, key), after = lines_of_found_key(folded, key), walked = {0};
        lines_of_key(folded, key, &walked);
        assert_int_equal(walked.lines.count, before.lines.count);
        for (size_t i = 0; i < before.lines.count; i++)
            assert_int_equal(walked.lines.items[i].total->weight, before.lines.items[i].total->weight);
        line_costs_free(&walked);
        assert_int_equal(after.lines.count, before.lines.count);
        for (size_t i = 0; i < before.lines.count; i++)
            assert_int_equal(after.lines.items[i].total->weight, before.lines.items[i].total->weight);
        line_costs_free(&before);
        line_costs_free(&after);
    }
    result_free(whole);
}

/* Adds up the numbers that follow `mark`, or that end a line. Empties the text. */
static double sum_in(Buffer *text, const char *mark)
{
    double sum = 0;
    for (char *rest = buffer_string(text), *line; (line = text_next_line(&rest));)
        if (*line != '#')
            sum += strtod(!mark ? strrchr(line, ' ') : strstr(line, mark) + strlen(mark), NULL);
    text->count = 0;
    return sum;
}

static void check_text(const Result *result, const Count *count)
{
    Output output = {.fd = -1};
    export_folded(result, WEIGHT_PERIOD, &output);
    assert_int_equal(sum_in(&output.text, NULL), count->passed[0]);
    report_print(result, &(Options){.chain_style = CHAINS_NONE}, &output);
    double expected = 0;
    for (Key key = 0; key < result->key_count; key++)
        expected +=
            percent_of((result->query.sort == SORT_TOTAL ? count->total : count->self)[key][0], result->all->weight);
    assert_true(fabs(sum_in(&output.text, "") - expected) <= 0.005 * result->key_count);
    vec_free(&output.text);
}

static void check_script(Analysis *analysis, Query query, const Count *count)
{
    query.keeps_repeats = true;
    query.fold_recursion = false;
    query.group_by = GROUP_FUNCTION;
    const Result *result = result_new(analysis, &query, &(Error){0});
    Output output = {.fd = file_open_temporary()};
    script_print(result, &(Options){.json = true, .load.workers = 2}, &output);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", output.fd);
    assert_true(file_read_whole(path, UINT32_MAX, &output.text));
    assert_int_equal(sum_in(&output.text, "\"period\":"), count->passed[0]);
    output_abandon(&output);
    result_free(result);
}

TEST(all_orders_views_and_commands_agree_on_every_total)
{
    size_t with_samples = 0;
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        Query query = random_query(&seed);
        const Profile *profile = random_profile(round, SAMPLES);
        if (round % 4 == 0) /* every other diff is of one program with itself */
            profile = profile_compare(random_profile(round / 8 * 8, SAMPLES / 2), profile, query.event,
                                      &(SearchOptions){0}, &(Error){0});
        Analysis *analysis = analysis_new(profile, &search, round % 51 ? 1 : 3);
        analysis->least_part = round % 3 ? analysis->least_part : 1 + round % 7; /* as if the profile were large */
        const Result *result = result_new(analysis, &query, &(Error){0});
        AUTO_FREE Count *count = oracle_count(result);
        check_entries(result, count);
        check_tree_of_paths(result, TOWARDS_CALLERS, count);
        check_tree_of_paths(result, TOWARDS_CALLEES, count);
        check_functions_and_neighbours(result, count);
        check_dsos_and_lines(result, count);
        if (query.fold_recursion)
            check_folding_keeps_lines(result);
        if (!result->series.is_diff) {
            check_timelines(result, count);
            check_text(result, count);
            check_script(analysis, query, count);
        }
        with_samples += *count->passed > 0;
        result_free(result);
        analysis_free(analysis);
        profile_free(profile);
    }
    assert_true(with_samples > ROUNDS / 2);
}

TEST(a_selection_stays_on_its_function_in_any_other_query)
{
    for (uint64_t round = 0, seed = 5; round < ROUNDS; round++) {
        const Profile *profile = random_profile(round, SAMPLES);
        Query first = {.order = random_below(&seed, 2), .no_inline = random_below(&seed, 2)},
              second = random_query(&seed);
        second.order = random_below(&seed, 2);
        Analysis *analysis = analysis_new(profile, &search, 2);
        const Result *before = result_new(analysis, &first, &(Error){0}),
                     *after = result_new(analysis, &second, &(Error){0});
        Tree *old = tree_new(before), *new = tree_new(after);
        for (NodeId id = 1; id < MIN(old->nodes.count, 60); id++) {
            Key key = tree_open(old, id)->key;
            Selection selection = selection_of_node(old, id);
            assert_true(key_is_marker(key) || selection_reveal(&selection, old) == id);
            NodeId found = selection_reveal(&selection, new);
            assert_int_equal(found == NONE ? NONE : tree_node(new, found)->key, result_key_for(after, selection.frame));
        }
        tree_free(old);
        tree_free(new);
        result_free(before);
        result_free(after);
        analysis_free(analysis);
        profile_free(profile);
    }
}

TEST(a_function_is_revealed_from_the_roots_where_most_of_its_self_is)
{
    size_t checked = 0;
    for (uint64_t round = 0, seed = 6; round < 100; round++) {
        const Profile *profile = random_profile(round, SAMPLES);
        Analysis *analysis = analysis_new(profile, &search, 1);
        analysis->least_part = 1 + round % 20;
        const Query query = random_query(&seed);
        const Result *result = result_new(analysis, &query, &(Error){0});
        Tree *tree = tree_of_paths(result, TOWARDS_CALLEES);
        uint64_t most[MOST_KEYS] = {0};
        for (NodeId id = 1; id < tree->nodes.count; id++) {
            const Node *node = tree_open(tree, id);
            if (!key_is_marker(node->key))
                most[node->key] = MAX(most[node->key], node->self->weight);
        }
        for (Key key = 0; key < result->key_count; key++) {
            const Selection selection = {result->entries[key].frame, .stack = NONE};
            /* Self that is scattered goes by another rule. */
            if (!most[key] || most[key] < key_self(result, key)->weight / 4 ||
                result_key_for(result, selection.frame) != key)
                continue;
            assert_int_equal(tree_node(tree, selection_reveal(&selection, tree))->self->weight, most[key]);
            checked++;
        }
        tree_free(tree);
        result_free(result);
        analysis_free(analysis);
        profile_free(profile);
    }
    assert_true(checked > 100);
}

TEST(searching_visits_every_match_once_and_backwards_too)
{
    const Profile *profile = random_profile(6, SAMPLES);
    Analysis *analysis = analysis_new(profile, &search, 2);
    const Result *result = result_new(analysis, &(Query){.order = ORDER_CALLER}, &(Error){0});
    Pattern *pattern = pattern_compile("twin", false, &(PatternError){0});
    AUTO_FREE bool *matches = keys_matching(result, pattern);
    Tree *tree = tree_new(result);
    size_t visited = 0, existing = 0;
    NodeId first = node_search(tree, TREE_ROOT, &(RowSearch){pattern, true, .is_first = true}), id = first;
    do {
        NodeId next = node_search(tree, id, &(RowSearch){pattern, true, .is_first = true});
        assert_int_equal(node_search(tree, next, &(RowSearch){pattern, false, .is_first = true}), id);
        id = next;
        visited++;
    } while (id != first);
    for (id = 1; id < tree->nodes.count; id++)
        existing += !key_is_marker(tree_open(tree, id)->key) && matches[tree_node(tree, id)->key];
    assert_true(existing > 10);
    assert_int_equal(visited, existing);
    tree_free(tree);
    pattern_free(pattern);
    result_free(result);
    analysis_free(analysis);
    profile_free(profile);
}

/* A walk takes a few hundred paths at a time. */
TEST(totals_hold_over_many_paths_without_inlines)
{
    for (uint64_t round = 0, seed = 4; round < 20; round++) {
        const Profile *profile = random_profile(round, 3000);
        Analysis *analysis = analysis_new(profile, &search, 1);
        Query query = round ? random_query(&seed) : (Query){0};
        query.no_inline = true;
        const Result *result = result_new(analysis, &query, &(Error){0});
        AUTO_FREE Count *count = oracle_count(result);
        check_entries(result, count);
        check_dsos_and_lines(result, count);
        result_free(result);
        analysis_free(analysis);
        profile_free(profile);
    }
}

TEST(the_lines_of_all_keys_at_once_are_those_of_each_alone)
{
    for (uint64_t round = 0, seed = 5; round < 100; round++) {
        const Profile *profile = random_profile(round, SAMPLES);
        Analysis *analysis = analysis_new(profile, &search, 1);
        Query query = random_query(&seed);
        query.group_by = round % 2 ? GROUP_LINE : GROUP_FUNCTION;
        const Result *result = result_new(analysis, &query, &(Error){0});
        Tree *tree = tree_of_functions(result, true);
        for (NodeId id = 1; id <= tree_node(tree, TREE_ROOT)->child_count; id++) {
            SubtreeVec all = find_key(result, tree_node(tree, id)->key, ALL_REPEATS);
            const PathFrame alone = witness_of_subtrees(result, subtrees_in(&all), OWN_LINE);
            assert_memory_equal((PathFrame[]){tree_witness(tree, id)}, &alone, sizeof alone);
            assert_true(source_line_equal(frame_line(result->profile, tree_line_frame(tree, id)),
                                          frame_line(result->profile, alone.frame)));
            vec_free(&all);
        }
        tree_free(tree);
        result_free(result);
        analysis_free(analysis);
        profile_free(profile);
    }
}

RUN(CASE(all_orders_views_and_commands_agree_on_every_total), CASE(totals_hold_over_many_paths_without_inlines),
    CASE(the_lines_of_all_keys_at_once_are_those_of_each_alone),
    CASE(a_selection_stays_on_its_function_in_any_other_query),
    CASE(a_function_is_revealed_from_the_roots_where_most_of_its_self_is),
    CASE(searching_visits_every_match_once_and_backwards_too))
