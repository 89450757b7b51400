/* A flame graph that needs nothing but a web browser. A click zooms and / searches; without scripts it is still a
 * picture. */
#include "ui/export/export.h"

#include "base/text.h"
#include "ui/text/diff_columns.h"
#include "ui/text/diff_words.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum { WIDTH = 1200, ROW = 17, HEADER = 46, CHARACTER = 7, ELLIPSIS = 0x2026 };

enum { MOST_BOXES = 20000 };
static const double thinnest_box = 0.1, widest_left_out = 10;

static const char script[] =
    "<script>//<![CDATA[\n"
    "const boxes = [...document.querySelectorAll('g')], width = +document.documentElement.getAttribute('width');\n"
    "for (const chosen of boxes) chosen.onclick = () => {\n"
    "  for (const box of boxes) {\n"
    "    const place = x => Math.min(Math.max((x - chosen.dataset.x) / chosen.dataset.w, 0), 1) * width;\n"
    "    const left = place(+box.dataset.x), size = place(+box.dataset.x + +box.dataset.w) - left;\n"
    "    const [, rect, text] = box.children, room = Math.floor((size - 4) / 7);\n"
    "    rect.setAttribute('x', left); rect.setAttribute('width', size); text.setAttribute('x', left + 2);\n"
    "    const name = [...box.dataset.name];\n"
    "    text.textContent = room < 2 ? '' : name.length > room ? name.slice(0, room - 1).join('') + '\\u2026'\n"
    "                                                          : box.dataset.name;\n"
    "  }\n"
    "};\n"
    "const link = document.getElementById('search'), prompted = link.textContent;\n"
    "function search(text) {\n"
    "  let pattern = null, covered = 0, end = 0, most = 0;\n"
    "  try { pattern = RegExp(text, text == text.toLowerCase() ? 'i' : ''); } catch (notAPattern) {}\n"
    "  const has = name => name.includes(text) || pattern && pattern.test(name);\n"
    "  const found = boxes.filter((box, index) => box.classList.toggle('found', Boolean(index && text &&\n"
    "    (has(box.dataset.name) || has(box.firstChild.textContent.replace(/ \\([^(]*$/, ''))))));\n"
    "  for (const {dataset: {x, w, total}} of found.sort((a, b) => a.dataset.x - b.dataset.x)) {\n"
    "    covered += Math.max(+x + +w - Math.max(x, end), 0);\n"
    "    end = Math.max(end, +x + +w);\n"
    "    most = Math.max(most, covered, total);\n"
    "  }\n"
    "  const share = `${(100 * most / width).toFixed(1)}% of the width${link.dataset.more}`;\n"
    "  link.textContent = text ? `${text}: ${share}` : prompted;\n"
    "}\n"
    "link.onclick = () => search(prompt('Search for a name or a regular expression') || '');\n"
    "addEventListener('keydown', event => {\n"
    "  if (event.key == 'Escape') search('');\n"
    "  if (event.key == '/' || event.key == 'f' && (event.ctrlKey || event.metaKey)) {\n"
    "    event.preventDefault();\n"
    "    link.onclick();\n"
    "  }\n"
    "});\n"
    "addEventListener('load', () => boxes[0].scrollIntoView(false));\n"
    "//]]></script>\n";

typedef struct {
    NodeId node;
    double start;
} SvgBox;

/* In a diff both sides count, so that what has vanished still has a box. */
static double size_of(const Result *result, const Cost *cost, WeightKind weight)
{
    return result->series.is_diff ? weight_of_both_sides(&result->series, cost) : (double)export_value(cost, weight);
}

static double width_of_a_unit(const Result *result, WeightKind weight)
{
    double all = size_of(result, result->passed, weight);
    return WIDTH / (all > 0 ? all : 1);
}

static void add_xml(Buffer *text, const char *raw, size_t most_characters)
{
    AUTO_BUFFER safe = {0};
    buffer_add_safe(&safe, raw);
    for (const char *at = buffer_string(&safe); *at && most_characters; most_characters--) {
        int32_t character = utf8_next(&at);
        if (most_characters == 1 && *at)
            buffer_add_utf8(text, ELLIPSIS);
        else if (character < 0x80 && strchr("<>&\"", character))
            buffer_add(text, character == '<'   ? "&lt;"
                             : character == '>' ? "&gt;"
                             : character == '&' ? "&amp;"
                                                : "&quot;");
        else
            buffer_add_utf8(text, (character | 1) == 0xffff ? 0xfffd : (uint32_t)character);
    }
}

static bool is_kernel_code(const Dso *dso)
{
    return dso_is_kernel(dso) && !dso_is_unmapped(dso);
}

/* Red for growth and blue for gains, the deeper the more of the box has changed, and grey for noise. */
static void add_change_colour(const Result *result, const Cost *cost, Buffer *text)
{
    Trend trend = cost_trend(result, cost);
    if (trend == TREND_NOISE) {
        buffer_add(text, "#dcdcdc");
        return;
    }
    double changed = fabs(cost_change(&result->series, cost)) / weight_of_both_sides(&result->series, cost);
    unsigned pale = (unsigned)(215 - 115 * sqrt(changed));
    if (trend == TREND_WORSE)
        buffer_printf(text, "#ff%02x%02x", pale, pale);
    else
        buffer_printf(text, "#%02x%02xff", pale, (pale + 230) / 2);
}

/* Orange for the kernel, teal for inlined frames, grey for markers, else red to yellow by name. */
static void add_colour(const Result *result, const Node *node, const char *name, Buffer *text)
{
    unsigned shade = (unsigned)(hash_bytes(name, MIN(strlen(name), 7)) % 40);
    if (result->series.is_diff)
        add_change_colour(result, node->total, text);
    else if (key_is_marker(node->key))
        buffer_add(text, "#c8c8c8");
    else if (node->marks & MARK_INLINED)
        buffer_printf(text, "#%02xd0%02x", 110 + shade, 190 + shade);
    else if (is_kernel_code(frame_dso(result->profile, result->entries[node->key].frame)))
        buffer_printf(text, "#f0%02x40", 140 + shade);
    else
        buffer_printf(text, "#f8%02x%02x", 130 + 2 * shade, 110 + shade / 2);
}

/* The script finds a title's name by cutting it at its last parenthesis, so this has none. */
static void add_numbers(const Result *result, const Cost *cost, WeightKind weight, Buffer *title)
{
    uint64_t value = export_value(cost, weight);
    size_t start = title->count;
    if (result->series.is_diff)
        add_change(result, cost, title);
    else
        buffer_printf(title, "%s %s, %.2f%%", exact_weight(result->series.items, value).text,
                      weight == WEIGHT_SAMPLES                  ? "samples"
                      : weight == WEIGHT_FIELD                  ? query_weight_field(&result->query)
                      : export_unit(result) == UNIT_BYTES       ? "bytes"
                      : export_unit(result) == UNIT_NANOSECONDS ? "ns"
                                                                : "events",
                      percent_of(value, export_value(result_whole(result), weight)));
    for (char *at = title->items + start; at < title->items + title->count; at++)
        if (*at == '(' || *at == ')')
            *at = (char)(*at == '(' ? '[' : ']');
}

static void add_box(const Tree *tree, const SvgBox *box, WeightKind weight, uint32_t rows, Buffer *text)
{
    const Result *result = tree->result;
    const Node *node = tree_node(tree, box->node);
    double scale = width_of_a_unit(result, weight), x = box->start * scale,
           width = size_of(result, node->total, weight) * scale;
    Trend trend = cost_trend(result, node->total);
    uint32_t y = HEADER + (rows - 1 - node->depth) * ROW;
    AUTO_BUFFER label = {0};
    AUTO_BUFFER title = {0};
    buffer_add(&label, trend == TREND_WORSE ? "+" : trend == TREND_BETTER ? "-" : "");
    add_frame_marks(node->marks, &label);
    if (box->node == TREE_ROOT) {
        buffer_add(&label, "all");
        buffer_add(&title, "all");
        /* A tall picture opens at its bottom, with the heading out of sight. */
        if (result->series.is_diff) {
            buffer_add(&label, " ");
            add_change(result, node->total, &label);
        }
    } else {
        add_key_title(result, node->key, false, &label);
        add_key_title(result, node->key, true, &title);
    }
    add_marks_in_words(node->marks, &title);
    buffer_add(&title, " (");
    add_numbers(result, node->total, weight, &title);
    buffer_add(&title, ")");
    /* With its function's Total, a search also counts the calls that are too thin to be drawn. */
    const double total = key_is_marker(node->key) ? 0 : size_of(result, key_total(result, node->key), weight) * scale;
    buffer_printf(text, "<g data-x=\"%.4f\" data-w=\"%.4f\" data-total=\"%.2f\" data-name=\"", x, width, total);
    add_xml(text, buffer_string(&label), SIZE_MAX);
    buffer_add(text, "\"><title>");
    add_xml(text, buffer_string(&title), SIZE_MAX);
    buffer_printf(text, "</title><rect x=\"%.2f\" y=\"%" PRIu32 "\" width=\"%.2f\" height=\"%d\" fill=\"", x, y, width,
                  ROW - 1);
    add_colour(result, node, buffer_string(&label), text);
    buffer_printf(text, "\"/><text x=\"%.2f\" y=\"%" PRIu32 "\">", x + 2, y + ROW - 5);
    add_xml(text, buffer_string(&label), width < 4 + 2 * CHARACTER ? 0 : (size_t)((width - 4) / CHARACTER));
    buffer_add(text, "</text></g>\n");
}

typedef VEC(SvgBox) Boxes;

/* Lists the boxes of at least that width, level by level. False, having listed some, if they are too many. */
static bool list_boxes(Tree *tree, WeightKind weight, double thinnest, Boxes *boxes)
{
    boxes->count = 0;
    vec_push(boxes, (SvgBox){TREE_ROOT, 0});
    for (size_t i = 0; i < boxes->count; i++) {
        const Node *node = tree_open(tree, boxes->items[i].node);
        double start = boxes->items[i].start;
        for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++) {
            double value = size_of(tree->result, tree_node(tree, child)->total, weight);
            if (boxes->count == MOST_BOXES)
                return false;
            if (value * width_of_a_unit(tree->result, weight) >= thinnest)
                vec_push(boxes, (SvgBox){child, start});
            start += value;
        }
    }
    return true;
}

/* Says what it has left out, if that is more than is too thin to see. */
static void choose_boxes(Tree *tree, WeightKind weight, Boxes *boxes, Buffer *note)
{
    double thinnest = thinnest_box;
    bool is_whole;
    while (!(is_whole = list_boxes(tree, weight, thinnest, boxes)) && thinnest < widest_left_out)
        thinnest *= 2;
    if (thinnest > thinnest_box)
        buffer_printf(note, "To stay within %d boxes, those under %.2g%% of the width are left out", MOST_BOXES,
                      100 * thinnest / WIDTH);
    if (!is_whole)
        buffer_printf(note, ", and so are those deeper than %" PRIu32 " frames",
                      tree_node(tree, vec_last(boxes).node)->depth - 1);
    buffer_add(note, note->count ? ". Their cost is still in their callers. Try --fold-recursion or --focus." : "");
}

static void add_subject(const Result *result, Buffer *heading)
{
    if (!result->series.is_diff) {
        buffer_printf(heading, "%s, %s of %s samples | ", result_event(result)->name,
                      samples_text(&result->series, result->passed, 0).text,
                      samples_text(&result->series, result->all, 0).text);
        return;
    }
    add_change(result, result->passed, heading);
    buffer_printf(heading, " %s, ", result_event(result)->name);
    add_sides(result, heading);
    buffer_add(heading, " | ");
}

void export_svg(const Result *result, WeightKind weight, Output *output)
{
    Tree *tree = tree_of_paths(result, TOWARDS_CALLEES);
    Boxes boxes = {0};
    AUTO_BUFFER note = {0};
    choose_boxes(tree, weight, &boxes, &note);
    uint32_t rows = tree_node(tree, vec_last(&boxes).node)->depth + 1 + (note.count > 0);
    Buffer *text = &output->text;
    AUTO_BUFFER heading = {0};
    add_subject(result, &heading);
    Query drawn = result->query;
    drawn.order = ORDER_CALLER;
    drawn.depth = 0;
    drawn.percent_limit = 0;
    query_describe(&drawn, false, &heading);
    buffer_printf(
        text,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
        "height=\"%" PRIu32 "\">\n"
        "<style>svg{background:white}text{font:11.5px "
        "monospace;pointer-events:none}rect{stroke:white;stroke-width:.5}g{cursor:pointer}"
        ".found rect{fill:#e650e6}#search{pointer-events:all;cursor:pointer;text-anchor:end;fill:#00c}</style>\n"
        "<text x=\"2\" y=\"18\">",
        WIDTH, HEADER + rows * ROW);
    add_xml(text, buffer_string(&heading), SIZE_MAX);
    buffer_printf(text,
                  "</text>\n<text x=\"2\" y=\"35\">Click a box to zoom, and the bottom one to zoom out. ~ marks an "
                  "inline frame, ^ a tail call%s.%s</text>\n",
                  result->profile->is_stitched ? ", and ? one that --stitch inferred" : "",
                  result->series.is_diff ? " Red + grew, blue - shrank, grey is noise; widths add both sides." : "");
    size_t children = 0;
    vec_foreach (box, &boxes)
        children += tree_node(tree, box->node)->child_count;
    buffer_printf(text, "<text id=\"search\" x=\"%d\" y=\"35\" data-more=\"%s\">Search (/)</text>\n", WIDTH - 2,
                  children < boxes.count ? "" : " or more");
    if (note.count)
        buffer_printf(text, "<text x=\"2\" y=\"%d\">%s</text>\n", HEADER + ROW - 5, buffer_string(&note));
    for (size_t i = 0; i < boxes.count && output_drain(output); i++)
        add_box(tree, &boxes.items[i], weight, rows, text);
    buffer_printf(text, "%s</svg>\n", script);
    vec_free(&boxes);
    tree_free(tree);
}
