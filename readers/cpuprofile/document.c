#include "readers/cpuprofile/document.h"

#include "base/text.h"
#include "readers/file_url.h"
#include "readers/json.h"

typedef struct {
    V8Document *document;
    NamedTables *tables;
    JsonWalk walk;
    Map node_of_id;
    bool is_nested;
    double start, end; /* in microseconds, but in the nested form in seconds */
    uint64_t all_hits;
} V8Parser;

/* A node may be named before it is described. */
static uint32_t node_of(V8Parser *parser, int64_t id)
{
    V8Document *document = parser->document;
    uint32_t node = map_intern(&parser->node_of_id, (uint64_t)id, 0, vec_next_index(&document->tree.nodes));
    if (node == document->tree.nodes.count) {
        vec_push(&document->tree.nodes, (CallNode){NONE, NONE, NONE});
        vec_push(&document->costs, (NodeCost){0});
    }
    return node;
}

static uint32_t location_of(const V8Parser *parser, const NamedFrame *frame)
{
    return named_location(parser->tables, named_dso(parser->tables, NULL, DSO_JIT), 0, frame, 1);
}

/* A line before the function's start is one of other code, which V8 had inlined. */
static void add_lines(V8Parser *parser, uint32_t node, const NamedFrame *function, json_object *ticks)
{
    V8Document *document = parser->document;
    NodeCost *cost = &document->costs.items[node];
    cost->first_line = vec_next_index(&document->lines);
    uint64_t end = 0;
    for (size_t i = 0; ticks && i < json_object_array_length(ticks); i++) {
        json_object *tick = json_object_array_get_idx(ticks, i);
        NamedFrame at = *function;
        at.start_line = function->line;
        at.line = json_position(tick, "line", 1);
        at.line_is_start = false;
        end += (uint64_t)CLAMP(json_integer(tick, "ticks", 0), 0, UINT32_MAX);
        bool is_known = at.start_line && at.line >= at.start_line;
        vec_push(&document->lines, (SampledLine){location_of(parser, is_known ? &at : function), end});
    }
    cost->line_count = end ? vec_next_index(&document->lines) - cost->first_line : 0;
}

static void take_hits(V8Parser *parser, uint32_t node, json_object *object)
{
    int64_t bytes = json_integer(object, "selfSize", -1);
    uint64_t hits = (uint64_t)MAX(bytes < 0 ? json_integer(object, "hitCount", 0) : bytes, 0);
    parser->document->is_of_heap |= bytes >= 0;
    parser->document->costs.items[node].hits = hits;
    if ((parser->all_hits += hits) > INT64_MAX)
        json_refuse(&parser->walk, "costs that add up to at most 2^63-1");
}

/* Before 2016 a node held its children and its frame's members itself, and counted lines from 1. */
static uint32_t describe_node(V8Parser *parser, json_object *object)
{
    json_object *frame = json_member(object, "callFrame", json_type_object);
    const int first = !frame;
    frame = frame ? frame : object;
    const char *name = json_text(frame, "functionName");
    if (!name && first) {
        json_refuse(&parser->walk, "a node with a callFrame");
        return NONE;
    }
    uint32_t node =
        node_of(parser, json_integer(object, "id", INT64_MIN + (int64_t)parser->document->tree.nodes.count));
    take_hits(parser, node, object);
    if (text_equal(name, "(root)"))
        return node;
    AUTO_FREE char *file = path_of_url(json_text(frame, "url"));
    const NamedFrame function = {name && *name ? name : "(anonymous)",
                                 .file = file,
                                 .line = json_position(frame, "lineNumber", first),
                                 .line_is_start = true,
                                 .is_static = true,
                                 .is_anonymous = true,
                                 .column = json_position(frame, "columnNumber", first)};
    parser->document->tree.nodes.items[node].location = location_of(parser, &function);
    add_lines(parser, node, &function, json_member(object, "positionTicks", json_type_array));
    return node;
}

/* json-c limits how deep this goes. */
static uint32_t add_node(V8Parser *parser, json_object *object) /* NOLINT(misc-no-recursion) */
{
    CallTree *tree = &parser->document->tree;
    json_object *children = json_member(object, "children", json_type_array);
    uint32_t node = describe_node(parser, object);
    if (node != NONE && json_integer(object, "parent", -1) >= 0) {
        uint32_t parent = node_of(parser, json_integer(object, "parent", 0));
        tree->nodes.items[node].parent = parent;
    }
    for (size_t i = 0; children && i < json_object_array_length(children) && json_is_walking(&parser->walk); i++) {
        json_object *item = json_object_array_get_idx(children, i);
        const int64_t id = json_as_integer(item, -1);
        uint32_t child = id < 0 ? add_node(parser, item) : node_of(parser, id);
        if (child != NONE)
            tree->nodes.items[child].parent = node;
    }
    return node;
}

static void read_member(V8Parser *parser, const char *key)
{
    V8Document *document = parser->document;
    JsonWalk *walk = &parser->walk;
    int64_t number;
    if (text_equal(key, "nodes")) {
        for (json_enter_array(walk); json_next_item(walk);)
            add_node(parser, json_take(walk));
    } else if (text_equal(key, "head")) {
        parser->is_nested = true;
        add_node(parser, json_take(walk));
    } else if (text_equal(key, "samples") && document->is_of_heap) {
        for (json_enter_array(walk); json_next_item(walk);)
            json_take(walk);
    } else if (text_equal(key, "samples")) {
        for (json_enter_array(walk); json_next_item(walk) && json_take_integer(walk, &number);)
            vec_push(&document->sampled, node_of(parser, number));
    } else if (text_equal(key, "timeDeltas") || text_equal(key, "timestamps")) {
        document->has_deltas = text_equal(key, "timeDeltas");
        json_take_integers(walk, &document->times);
    } else if (text_equal(key, "startTime")) {
        parser->start = json_object_get_double(json_take(walk));
    } else if (text_equal(key, "endTime")) {
        parser->end = json_object_get_double(json_take(walk));
    } else {
        json_take(walk);
    }
}

static uint64_t microseconds(const V8Parser *parser, double time)
{
    time *= parser->is_nested ? 1e6 : 1;
    return time > 0 && time < 0x1p53 ? (uint64_t)(time + 0.5) : 0;
}

bool v8_document_read(V8Document *document, NamedTables *tables, const ReadJob *job, Error *error)
{
    V8Parser parser = {document, tables, .walk = json_walk_start(job)};
    /* The inspector's answer to Profiler.stop has the profile inside. */
    for (size_t depth = json_enter_object(&parser.walk); depth && json_is_walking(&parser.walk);) {
        const char *key = json_next_key(&parser.walk);
        if (!key)
            depth--;
        else if (text_equal(key, "result") || text_equal(key, "profile"))
            depth += json_enter_object(&parser.walk);
        else
            read_member(&parser, key);
    }
    document->start = microseconds(&parser, parser.start);
    document->end = microseconds(&parser, parser.end);
    document->is_cut = parser.walk.is_cut;
    map_free(&parser.node_of_id);
    return json_walk_finish(&parser.walk, error);
}

void v8_document_free(V8Document *document)
{
    vec_free(&document->tree.nodes);
    vec_free(&document->costs);
    vec_free(&document->lines);
    vec_free(&document->sampled);
    vec_free(&document->times);
}
