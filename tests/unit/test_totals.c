/* For random profiles and queries, everything that shows a number agrees with a slow, plain count of the samples. */
#include "base/file.h"
#include "base/text.h"
#include "model/query/activity.h"
#include "model/query/dso_costs.h"
#include "model/query/lines.h"
#include "model/query/selection.h"
#include "model/query/tree_search.h"
#include "ui/export/export.h"
#include "ui/text/report.h"
#include "ui/text/script.h"

#include "tests/unit/support/unit.h"

enum { ROUNDS = 300, SAMPLES = 150, MOST_FUNCTIONS = 64 };

static Query random_query(uint64_t *seed)
{
    static const char *const patterns[] = {
        NULL, NULL, "program", "!program", "libc++.so.1", "[kernel.kallsyms]", "![kernel.kallsyms]"};
    return (Query){
        .event = random_below(seed, 4) ? NULL : "faults",
        .tid = random_below(seed, 4) ? NULL : "11-13",
        .dso = patterns[random_below(seed, ARRAY_LENGTH(patterns))],
        .dso_mode = random_below(seed, 3),
        .no_kernel = !random_below(seed, 4),
        .max_stack = random_below(seed, 2) * random_below(seed, 6),
        .no_inline = random_below(seed, 2),
        .fold_recursion = !random_below(seed, 3),
        .sort = random_below(seed, 3),
    };
}

typedef struct {
    uint64_t passed, self[MOST_FUNCTIONS], total[MOST_FUNCTIONS];
} Count;

static bool is_in_pattern(const Profile *profile, const Query *query, uint32_t location)
{
    return text_equal(profile->dsos.items[profile->locations.items[location].dso].name,
                      query->dso + (*query->dso == '!'));
}

static bool passes(const Profile *profile, const Query *query, const Sample *sample)
{
    const Stack *stack = &profile->stacks.items[sample->stack];
    int32_t tid = profile->threads.items[sample->thread].tid;
    if (sample->event != (query->event != NULL) || (query->tid && (tid < 11 || tid > 13)))
        return false;
    if (!query->dso)
        return true;
    bool any = false;
    for (uint32_t i = 0; i < (query->dso_mode == DSO_MODE_LEAF ? 1 : stack->depth); i++)
        any |= is_in_pattern(profile, query, stack->locations[i]);
    return profile->locations.items[stack->locations[0]].dso != 0 &&
           (query->dso_mode == DSO_MODE_FRAMES || any != (*query->dso == '!'));
}

static void count_sample(const Profile *profile, const Query *query, const Sample *sample, Count *count)
{
    const Stack *stack = &profile->stacks.items[sample->stack];
    bool seen[MOST_FUNCTIONS] = {0}, has_leaf = false;
    for (uint32_t i = 0, kept = 0; i < stack->depth && (!query->max_stack || kept < query->max_stack); i++) {
        const Location *location = &profile->locations.items[stack->locations[i]];
        if ((query->no_kernel && location->dso == 1) ||
            (query->dso && query->dso_mode == DSO_MODE_FRAMES &&
             is_in_pattern(profile, query, stack->locations[i]) == (*query->dso == '!')))
            continue;
        kept++;
        for (uint32_t frame = query->no_inline ? location_host_frame(location) : location->first_frame;
             frame < location_plain_frame(location); frame++) {
            uint32_t function = frame_at(profile, frame)->function;
            count->self[function] += has_leaf ? 0 : sample->period;
            count->total[function] += seen[function] ? 0 : sample->period;
            has_leaf = seen[function] = true;
        }
    }
    count->passed += has_leaf ? sample->period : 0;
}

static void check_entries(Result *result, const Count *count)
{
    assert_int_equal(result->passed.weight, count->passed);
    for (Key key = 0; key < result->key_count; key++) {
        assert_int_equal(result->entries[key].self.weight, count->self[key]);
        assert_int_equal(result->entries[key].total.weight, count->total[key]);
    }
}

static bool repeats_an_ancestor(const Tree *tree, const Node *node)
{
    for (NodeId above = node->parent; above != TREE_ROOT; above = tree_node(tree, above)->parent)
        if (tree_node(tree, above)->key == node->key)
            return true;
    return false;
}

/* The flame graph's trees in both orders, the second of which is the top-down tree. */
static void check_tree_of_paths(Result *result, Direction direction, const Count *count)
{
    Tree *tree = tree_of_paths(result, direction);
    Count found = {0};
    for (NodeId id = 1; id < tree->nodes.count; id++) {
        bool had_children = tree_node(tree, id)->has_children;
        const Node *node = tree_open(tree, id);
        uint64_t below = 0;
        for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
            below += tree_node(tree, child)->total.weight;
        assert_int_equal(had_children, node->child_count > 0);
        assert_true(direction == TOWARDS_CALLEES ? below + node->self.weight == node->total.weight
                                                 : below <= node->total.weight);
        found.passed += node->depth == 1 ? node->total.weight : 0;
        if (key_is_marker(node->key))
            continue;
        found.self[node->key] += node->self.weight;
        found.total[node->key] += repeats_an_ancestor(tree, node) ? 0 : node->total.weight;
    }
    assert_memory_equal(&found, count, sizeof found);
    tree_free(tree);
}

static void check_functions_and_neighbours(Result *result, const Count *count)
{
    Tree *tree = tree_new(result);
    for (NodeId id = 1; id <= tree_node(tree, TREE_ROOT)->child_count; id++) {
        Node node = *tree_node(tree, id);
        assert_int_equal(node.self.weight, count->self[node.key]);
        assert_int_equal(node.total.weight, count->total[node.key]);
        assert_int_equal(node.has_children, tree_open(tree, id)->child_count > 0);
        for (Direction direction = TOWARDS_CALLERS; direction <= TOWARDS_CALLEES; direction++) {
            Tree *own = tree_of_key(result, node.key, direction),
                 *neighbours = tree_of_neighbours(result, node.key, direction);
            assert_int_equal(tree_node(own, 1)->total.weight, count->total[node.key]);
            for (NodeId other = 1; other < neighbours->nodes.count; other++)
                assert_true(tree_node(neighbours, other)->total.weight <=
                            MIN(node.total.weight, count->total[tree_node(neighbours, other)->key]));
            tree_free(own);
            tree_free(neighbours);
        }
    }
    tree_free(tree);
}

static void check_other_views(const Result *result, const Count *count)
{
    DsoCosts dsos = {0};
    TaskRows tasks = {0};
    LineCosts lines = {0};
    IndexVec frames = {0};
    uint64_t by_dso = 0, by_slice = 0, by_line = 0;
    dso_costs(result, &dsos);
    vec_foreach (dso, &dsos)
        by_dso += dso->self.weight;
    activity_of_tasks(result, 7, &tasks);
    vec_foreach (task, &tasks)
        for (size_t i = 0; i < 7 && task->tid != WHOLE_PROCESS; i++)
            by_slice += task->slices[i];
    for (uint32_t source = NONE; source != result->profile->sources.count; source++)
        frames_in_source(result->profile, source, &frames);
    lines_of_frames(result, &frames, false, &lines);
    vec_foreach (line, &lines)
        by_line += line->self.weight;
    assert_int_equal(by_dso, count->passed);
    assert_int_equal(by_slice, count->passed);
    assert_int_equal(by_line, count->passed);
    vec_free(&dsos);
    tasks_free(&tasks);
    vec_free(&lines);
    vec_free(&frames);
}

/* The strip of each function, at two widths, against the slices that the threads view has for the same samples. */
static void check_strips(Result *result, const Count *count)
{
    for (size_t width = 5; width <= 7; width += 2) {
        uint64_t of_leaves[7] = {0}, of_tasks[7] = {0};
        for (Key key = 0; key < result->key_count; key++) {
            uint64_t slices[7] = {0}, sum = 0;
            activity_of_steps(result, result_occurrences(result, key), width, slices);
            activity_of_steps(result, result_leaves(result, key), width, of_leaves);
            for (size_t i = 0; i < width; i++)
                sum += slices[i];
            assert_int_equal(sum, count->total[key]);
        }
        TaskRows tasks = {0};
        activity_of_tasks(result, width, &tasks);
        vec_foreach (task, &tasks)
            for (size_t i = 0; i < width && task->tid != WHOLE_PROCESS; i++)
                of_tasks[i] += task->slices[i];
        assert_memory_equal(of_leaves, of_tasks, sizeof of_tasks);
        tasks_free(&tasks);
    }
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

static void check_text(Result *result, const Count *count)
{
    Output output = {.fd = -1};
    export_folded(result, WEIGHT_PERIOD, &output);
    assert_int_equal(sum_in(&output.text, NULL), count->passed);
    report_print(result, &(Options){.chain_style = CHAINS_NONE}, &output);
    double expected = 0;
    for (Key key = 0; key < result->key_count; key++)
        expected +=
            percent_of((result->query.sort == SORT_TOTAL ? count->total : count->self)[key], result->all.weight);
    assert_true(fabs(sum_in(&output.text, "") - expected) <= 0.005 * result->key_count);
    vec_free(&output.text);
}

static void check_script(Profile *profile, Query query, const Count *count)
{
    query.keeps_repeats = true;
    query.fold_recursion = false;

    Result *result = result_new(profile, &query, &(Error){0});
    Output output = {.fd = file_open_temporary()};
    script_print(result, &(Options){.json = true, .load.workers = 2}, &output);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", output.fd);
    assert_true(file_read_whole(path, UINT32_MAX, &output.text));
    assert_int_equal(sum_in(&output.text, "\"period\":"), count->passed);
    output_abandon(&output);
    result_free(result);
}

TEST(all_orders_views_and_commands_agree_on_every_total)
{
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        Profile *profile = random_profile(round, SAMPLES);
        Query query = random_query(&seed);
        Count count = {0};
        vec_foreach (sample, &profile->samples)
            if (passes(profile, &query, sample))
                count_sample(profile, &query, sample, &count);
        Result *result = result_new(profile, &query, &(Error){0});
        check_entries(result, &count);
        check_tree_of_paths(result, TOWARDS_CALLERS, &count);
        check_tree_of_paths(result, TOWARDS_CALLEES, &count);
        check_functions_and_neighbours(result, &count);
        check_other_views(result, &count);
        check_strips(result, &count);
        check_text(result, &count);
        check_script(profile, query, &count);
        result_free(result);
        profile_free(profile);
    }
}

TEST(a_selection_stays_on_its_function_in_any_other_query)
{
    for (uint64_t round = 0, seed = 5; round < ROUNDS; round++) {
        Profile *profile = random_profile(round, SAMPLES);
        Query first = {.order = random_below(&seed, 2), .no_inline = random_below(&seed, 2)},
              second = random_query(&seed);
        second.order = random_below(&seed, 2);
        Result *before = result_new(profile, &first, &(Error){0}), *after = result_new(profile, &second, &(Error){0});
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
        profile_free(profile);
    }
}

TEST(searching_visits_every_match_once_and_backwards_too)
{
    Profile *profile = random_profile(6, SAMPLES);
    Result *result = result_new(profile, &(Query){.order = ORDER_CALLER}, &(Error){0});
    Pattern *pattern = pattern_compile("twin", false, &(PatternError){0});
    AUTO_FREE bool *matches = keys_matching(result, pattern);
    Tree *tree = tree_new(result);
    size_t visited = 0, existing = 0;
    NodeId first = tree_search(tree, TREE_ROOT, matches, true), id = first;
    do {
        NodeId next = tree_search(tree, id, matches, true);
        assert_int_equal(tree_search(tree, next, matches, false), id);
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
    profile_free(profile);
}

RUN(CASE(all_orders_views_and_commands_agree_on_every_total),
    CASE(a_selection_stays_on_its_function_in_any_other_query),
    CASE(searching_visits_every_match_once_and_backwards_too))
