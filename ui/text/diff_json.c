#include "ui/text/diff_json.h"

#include "ui/text/diff_words.h"
#include "ui/text/json.h"
#include "ui/text/outline.h"
#include "ui/text/report_json.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"

#include <inttypes.h>

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

/* JSON has no infinity. */
static void add_number(const char *lead, double value, unsigned decimals, Buffer *text)
{
    buffer_add(text, lead);
    if (!isfinite(value))
        buffer_add(text, "null");
    else
        buffer_printf(text, "%.*f", value == round(value) ? 0 : 3 + (int)decimals, value);
}

static void add_comparison(const Result *result, const char *name, const Cost *cost, Buffer *text)
{
    const SeriesList *series = &result->series;
    buffer_printf(text, ",\"%s\":", name);
    add_number("{\"old\":", side_value(series, cost, SERIES_OLD), series->items->decimals, text);
    add_number(",\"new\":", side_value(series, cost, SERIES_NEW), series->items->decimals, text);
    add_number(",\"change\":", change_value(series, cost), series->items->decimals, text);
    add_number(",\"percent\":", change_percent(series, cost, cost), 0, text);
    buffer_printf(text, ",\"noise\":%s}", truth(change_is_noise(&result->noise, cost)));
}

static void add_inputs(const Result *result, uint32_t side, Buffer *text)
{
    const Series *series = &result->series.items[side];
    buffer_printf(text, ",\"%s\":{\"runs\":[", side == SERIES_OLD ? "old" : "new");
    for (uint32_t i = 0; i < series->run_count; i++) {
        buffer_add(text, i ? "," : "");
        json_add_string(text, result->profile->runs.items[series->first_run + i].name);
    }
    buffer_printf(text, "],\"samples\":%s,\"scale\":%.9g", samples_json(&result->series, result->passed, side).text,
                  result->series.scales[side]);
    if (result->series.compares_spans) {
        const Cost unsampled[SIDES] = {[SERIES_OLD] = {.weight = result->filter.time.rest.unsampled},
                                       [SERIES_NEW] = {.weight = result->filter.time.kept.unsampled}};
        buffer_printf(text, ",\"spans\":%zu", result->filter.time.span_counts[side]);
        add_number(",\"unsampled\":", side_value(&result->series, unsampled, side), series->decimals, text);
    }
    buffer_add(text, "}");
}

/* Leaves the object open. */
static void add_function(Tree *functions, NodeId id, Buffer *text)
{
    buffer_add(text, "\n{");
    json_add_function(functions, id, text);
    add_comparison(functions->result, "self", tree_node(functions, id)->self, text);
    add_comparison(functions->result, "total", tree_node(functions, id)->total, text);
}

static void add_paths(const Result *result, Key key, Buffer *text)
{
    Tree *callers = tree_of_key(result, key, TOWARDS_CALLERS);
    IndexVec ends = regression_paths(callers);
    buffer_add(text, ",\"paths\":[");
    vec_foreach (end, &ends) {
        const Node *last = tree_node(callers, *end);
        buffer_add(text, end == ends.items ? "{\"frames\":[" : ",{\"frames\":[");
        for (const Node *node = last; node->depth; node = tree_node(callers, node->parent)) {
            buffer_add(text, node == last ? "" : ",");
            json_add_string(text, key_name(result, node->key, true));
        }
        buffer_printf(text, "],\"has_more_callers\":%s", truth(last->has_children));
        add_comparison(result, "total", last->total, text);
        buffer_add(text, "}");
    }
    buffer_add(text, "]");
    vec_free(&ends);
    tree_free(callers);
}

static void add_keys(Tree *functions, const char *name, const IndexVec *keys, bool has_paths, Buffer *text)
{
    buffer_printf(text, ",\"%s\":[", name);
    vec_foreach (key, keys) {
        buffer_add(text, key == keys->items ? "" : ",");
        add_function(functions, tree_find_child(functions, TREE_ROOT, *key), text);
        if (has_paths)
            add_paths(functions->result, *key, text);
        buffer_add(text, "}");
    }
    buffer_add(text, "]");
}

static void add_growths(Tree *functions, const Regressions *regressions, Buffer *text)
{
    buffer_printf(text, ",\"whole\":%s", truth(regressions->whole_grew));
    add_keys(functions, "functions", &regressions->causes, true, text);
    add_keys(functions, "others", &regressions->followers, false, text);
}

static void add_gate(Tree *functions, const Regressions *regressions, double limit, Buffer *text)
{
    static const char *const verdicts[] = {
        [GATE_PASSED] = "passed", [GATE_UNDECIDED] = "undecided", [GATE_FAILED] = "failed"};
    bool has_failed = regressions->verdict == GATE_FAILED;
    buffer_printf(text, ",\n\"gate\":{\"limit\":%.9g,\"failed\":%s,\"verdict\":\"%s\"", limit, truth(has_failed),
                  verdicts[regressions->verdict]);
    add_growths(functions, has_failed ? regressions : &(Regressions){0}, text);
    if (regressions->verdict == GATE_UNDECIDED) {
        buffer_printf(
            text, regressions->runs_to_decide ? ",\"undecided\":{\"runs\":%" PRIu32 : ",\"undecided\":{\"runs\":null",
            regressions->runs_to_decide);
        add_growths(functions, regressions, text);
        buffer_add(text, "}");
    }
    buffer_add(text, "}");
}

void diff_json_print(const Result *result, const Options *options, const Regressions *regressions, Output *output)
{
    Buffer *text = &output->text;
    Tree *functions = tree_of_functions(result, query_ranks_by_total(&result->query));
    buffer_add(text, "{");
    json_add_event(result, SERIES_NEW, text);
    add_comparison(result, "whole", result->passed, text);
    add_inputs(result, SERIES_OLD, text);
    add_inputs(result, SERIES_NEW, text);
    if (result->series.compares_spans) {
        const Key cause = result->noise.main_cause;
        buffer_add(text, ",\"cause\":");
        json_add_string(text, cause == NONE ? NULL : key_name(result, cause, true));
    }
    if (options->has_gate)
        add_gate(functions, regressions, options->fail_above, text);
    buffer_add(text, ",\n\"functions\":[");
    for (NodeId id = 1, listed = 0; id <= tree_node(functions, TREE_ROOT)->child_count && output_drain(output); id++) {
        if (node_is_shown(functions, tree_node(functions, id), 0)) {
            buffer_add(text, listed++ ? "," : "");
            add_function(functions, id, text);
            buffer_add(text, "}");
        }
    }
    buffer_add(text, "\n]}\n");
    tree_free(functions);
}
