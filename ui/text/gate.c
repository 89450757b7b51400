#include "ui/text/gate.h"

#include "base/text.h"
#include "ui/text/diff_words.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum { MOST_CALLERS = 8, MOST_FOLLOWERS = 8 };

static void end_line(const char *lead, Buffer *line, Buffer *text)
{
    buffer_add(text, lead);
    buffer_add_safe(text, buffer_string(line));
    buffer_add(text, "\n");
    line->count = 0;
}

static void add_growth(const Result *result, const Cost *cost, Buffer *line)
{
    add_change(result, cost, line);
    if (result->passed[SERIES_OLD].weight)
        buffer_printf(line, ", %+.1f%% of the old whole", change_percent(&result->series, cost, result->passed));
}

static void add_path(const Tree *callers, NodeId end, Buffer *line)
{
    const Result *result = callers->result;
    const Node *last = tree_node(callers, end);
    add_weight_change(change_value(&result->series, last->total), result->series.items->unit, line);
    Key keys[MOST_CALLERS + 1] = {0};
    for (const Node *node = last; node->depth; node = tree_node(callers, node->parent))
        if (node->depth <= ARRAY_LENGTH(keys))
            keys[node->depth - 1] = node->key;
    for (size_t i = 0; i < MIN(last->depth, ARRAY_LENGTH(keys)); i++) {
        buffer_add(line, i ? " < " : "  ");
        add_key_title(result, keys[i], false, line);
    }
    buffer_add(line, last->has_children || last->depth > ARRAY_LENGTH(keys) ? " < ..." : "");
}

static void add_cause(const Result *result, Key key, const char *lead, Buffer *text)
{
    AUTO_BUFFER line = {0};
    buffer_add(&line, "  ");
    add_key_title(result, key, true, &line);
    buffer_printf(&line, " (%s): ", frame_dso(result->profile, result->entries[key].frame)->name);
    add_growth(result, key_total(result, key), &line);
    end_line(lead, &line, text);
    Tree *callers = tree_of_key(result, key, TOWARDS_CALLERS);
    IndexVec ends = regression_paths(callers);
    vec_foreach (end, &ends) {
        buffer_add(&line, "      ");
        add_path(callers, *end, &line);
        end_line(lead, &line, text);
    }
    vec_free(&ends);
    tree_free(callers);
}

static void add_advice(const Result *result, uint32_t runs, Buffer *line)
{
    if (runs)
        buffer_printf(line, "%" PRIu32 " runs a side would decide it", runs);
    else
        buffer_printf(line, "More than %d runs a side would be needed to decide it", MOST_RUNS_ADVISED);
    buffer_add(line, sides_have_spread(&result->series) ? ", if they vary as these do" : ": give OLD... --vs NEW...");
}

void add_gate_report(const Result *result, const Regressions *regressions, double limit, const char *lead, Buffer *text)
{
    AUTO_BUFFER line = {0};
    static const char *const headings[] = {[GATE_PASSED] = "passed: nothing grew",
                                           [GATE_UNDECIDED] = "undecided: it may be noise that these grew",
                                           [GATE_FAILED] = "FAILED: these grew beyond noise"};
    buffer_printf(&line, "--fail-above %g %s by more than ", limit, headings[regressions->verdict]);
    add_weight(limit / 100 * side_value(&result->series, result->passed, SERIES_OLD), result->series.items->unit,
               &line);
    end_line(lead, &line, text);
    vec_foreach (key, &regressions->causes)
        add_cause(result, *key, lead, text);
    if (regressions->whole_grew) {
        buffer_add(&line, "  the whole: ");
        add_change(result, result->passed, &line);
        end_line(lead, &line, text);
    }
    const IndexVec *followers = &regressions->followers;
    for (size_t i = 0; i < MIN(followers->count, MOST_FOLLOWERS); i++) {
        buffer_add(&line, i ? ", " : "  and with them: ");
        add_key_title(result, followers->items[i], false, &line);
    }
    if (followers->count > MOST_FOLLOWERS)
        buffer_printf(&line, " and %zu more", followers->count - MOST_FOLLOWERS);
    if (followers->count)
        end_line(lead, &line, text);
    if (regressions->verdict == GATE_UNDECIDED) {
        add_advice(result, regressions->runs_to_decide, &line);
        end_line(lead, &line, text);
    } else if (regressions->whole_grew && !sides_have_spread(&result->series)) {
        buffer_add(&line, "One run a side cannot tell a slow machine from a slow program: give OLD... --vs NEW...");
        end_line(lead, &line, text);
    }
}

void add_gate_failure(const Result *result, const Regressions *regressions, double limit, Buffer *text)
{
    const IndexVec *causes = &regressions->causes;
    buffer_printf(text, "over --fail-above %g: ", limit);
    if (!causes->count) {
        buffer_add(text, "the whole went ");
        add_change(result, result->passed, text);
        return;
    }
    add_key_title(result, causes->items[0], false, text);
    buffer_add(text, " went ");
    add_growth(result, key_total(result, causes->items[0]), text);
    for (size_t i = 1; i < causes->count; i++) {
        buffer_add(text, i == 1 ? "; also " : ", ");
        add_key_title(result, causes->items[i], false, text);
    }
}
