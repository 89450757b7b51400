#include "ui/text/report_json.h"

#include "model/health/fp_chains.h"
#include "ui/text/json.h"
#include "ui/text/outline.h"
#include "ui/text/states.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"

#include <inttypes.h>

void json_add_event(const Result *result, uint32_t series, Buffer *text)
{
    buffer_add(text, "\"event\":");
    json_add_string(text, series_event(result, series)->name);
    buffer_printf(text, ",\"unit\":\"%s\"", unit_name(result->series.items[series].unit));
}

void json_add_function(Tree *tree, NodeId id, Buffer *text)
{
    const Result *result = tree->result;
    const Profile *profile = result->profile;
    const Node *node = tree_node(tree, id);
    uint32_t frame = tree_line_frame(tree, id);
    const Dso *dso = frame_dso(profile, frame);
    const char *file = frame_file(profile, frame);
    uint32_t line = file ? frame_line(profile, frame).number : 0;
    buffer_add(text, "\"name\":");
    json_add_string(text, key_name(result, node->key, true));
    buffer_add(text, ",\"dso\":");
    json_add_string(text, dso_is_unmapped(dso) || dso->is_made_up ? NULL : dso->path);
    buffer_add(text, ",\"file\":");
    json_add_string(text, file);
    buffer_printf(text, line ? ",\"line\":%" PRIu32 : ",\"line\":null", line);
    if (result->query.group_by == GROUP_ADDRESS)
        buffer_printf(text, dso->is_made_up ? ",\"address\":null" : ",\"address\":\"0x%" PRIx64 "\"",
                      frame_location(profile, frame)->address);
    buffer_printf(text, ",\"inlined\":%s", node->marks & MARK_INLINED ? "true" : "false");
    buffer_add(text, node->marks & MARK_TAIL_CALL ? ",\"tail_call\":true" : "");
}

/* What a cost has besides its weights, if anything. The members' names start with `prefix`. */
static void add_states_and_ratio(const SeriesList *series, const char *prefix, const Cost *cost, Buffer *text)
{
    if (series->has_states) {
        buffer_printf(text, ",\"%sstates\":{", prefix);
        for (State state = 0; state < STATES; state++)
            buffer_printf(text, "%s\"%s\":%" PRIu64, state ? "," : "", state_word(state),
                          cost_in_state(series, cost, state));
        buffer_add(text, "}");
    }
    if (series->ratio.is_set) {
        double ratio = cost_ratio(series, cost);
        buffer_printf(text, ratio < 0 ? ",\"%sratio\":null" : ",\"%sratio\":%.9g", prefix, ratio);
    }
}

static void add_self_and_total(const SeriesList *list, const Node *node, uint32_t series, Buffer *text)
{
    buffer_printf(text, "\"self\":%s,\"total\":%s,\"self_samples\":%s,\"total_samples\":%s",
                  exact_weight(&list->items[series], node->self[series].weight).text,
                  exact_weight(&list->items[series], node->total[series].weight).text,
                  samples_json(list, node->self, series).text, samples_json(list, node->total, series).text);
}

static void add_row(Tree *tree, NodeId id, Buffer *text)
{
    const SeriesList *series = &tree->result->series;
    const Node *node = tree_node(tree, id);
    uint32_t events = series_event_count(series);
    buffer_add(text, "{");
    json_add_function(tree, id, text);
    buffer_add(text, ",");
    add_self_and_total(series, node, 0, text);
    add_states_and_ratio(series, "self_", node->self, text);
    add_states_and_ratio(series, "total_", node->total, text);
    for (uint32_t i = 0; events > 1 && i < events; i++) {
        buffer_add(text, i ? "{" : ",\"events\":[{");
        add_self_and_total(series, node, i, text);
        buffer_add(text, i + 1 < events ? "}," : "}]");
    }
    buffer_add(text, "}");
}

static void add_whole(const Result *result, uint32_t series, Buffer *text)
{
    const SeriesList *list = &result->series;
    const Cost *whole = result_whole(result), *passed = result->passed;
    json_add_event(result, series, text);
    buffer_printf(text, ",\"total\":%s,\"samples\":%s,\"passed\":%s,\"passed_samples\":%s",
                  exact_weight(&list->items[series], whole[series].weight).text, samples_json(list, whole, series).text,
                  exact_weight(&list->items[series], passed[series].weight).text,
                  samples_json(list, passed, series).text);
}

static void add_summary(const Result *result, Buffer *text)
{
    uint32_t events = series_event_count(&result->series);
    add_whole(result, 0, text);
    add_states_and_ratio(&result->series, "", result->passed, text);
    for (uint32_t i = 0; events > 1 && i < events; i++) {
        buffer_add(text, i ? "{" : ",\"events\":[{");
        add_whole(result, i, text);
        buffer_add(text, i + 1 < events ? "}," : "}]");
    }
    buffer_printf(text, ",\"truncated\":%s,\"stitched\":%s,\"lost_samples\":%" PRIu64,
                  exact_weight(result->series.items, result->truncated->weight + chains_stopping_early(result)).text,
                  exact_weight(result->series.items, result->stitched->weight).text,
                  profile_side(result->profile, false).lost);
}

static void add_idle(const Result *result, Buffer *text)
{
    const IdleThreads *idle = result->query.no_idle ? analysis_idle(result->analysis) : NULL;
    if (!idle)
        return;
    buffer_add(text, ",\"hidden_as_idle\":[");
    vec_foreach (place, &idle->places) {
        buffer_add(text, place == idle->places.items ? "{\"name\":" : ",{\"name\":");
        json_add_string(text, place->name);
        buffer_printf(text, ",\"threads\":%" PRIu32 "}", place->thread_count);
    }
    buffer_add(text, "]");
}

void report_print_json(const Result *result, Output *output)
{
    Buffer *text = &output->text;
    Tree *tree = tree_of_functions(result, query_ranks_by_total(&result->query));
    buffer_add(text, "{");
    add_summary(result, text);
    add_idle(result, text);
    buffer_add(text, ",\"functions\":[");
    for (NodeId id = 1, listed = 0; id <= tree_node(tree, TREE_ROOT)->child_count && output_drain(output); id++) {
        if (node_is_shown(tree, tree_node(tree, id), 0)) {
            buffer_add(text, listed++ ? ",\n" : "\n");
            add_row(tree, id, text);
        }
    }
    buffer_add(text, "\n]}\n");
    tree_free(tree);
}
