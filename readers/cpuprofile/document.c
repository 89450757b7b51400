#include "readers/cpuprofile/document.h"

#include "base/text.h"
#include "readers/file_url.h"
#include "readers/json.h"

typedef struct {
    int64_t line, count;
} LineTicks;

/* The members of a node. Before 2016 it held its children and its frame's members itself, and counted lines from 1. */
typedef struct {
    const char *name, *url;
    int64_t id, parent, line, column, hits, bytes; /* negative if missing */
    bool has_call_frame;
    size_t first_child, first_ticks; /* the rest of the parser's are its own */
} V8Node;

typedef struct {
    V8Document *document;
    NamedTables *tables;
    JsonWalk walk;
    Map node_of_id;
    Interner texts;
    IndexVec children; /* these two of the nodes that are being read */
    VEC(LineTicks) ticks;
    bool is_nested;
    Decimal start, end; /* in microseconds, but in the nested form in seconds */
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
static void add_lines(V8Parser *parser, uint32_t node, const NamedFrame *function, size_t first_ticks)
{
    V8Document *document = parser->document;
    NodeCost *cost = &document->costs.items[node];
    cost->first_line = vec_next_index(&document->lines);
    uint64_t end = 0;
    for (size_t i = first_ticks; i < parser->ticks.count; i++) {
        NamedFrame at = *function;
        at.start_line = function->line;
        at.line = json_position(parser->ticks.items[i].line, 1);
        at.line_is_start = false;
        end += (uint64_t)CLAMP(parser->ticks.items[i].count, 0, UINT32_MAX);
        bool is_known = at.start_line && at.line >= at.start_line;
        vec_push(&document->lines, (SampledLine){location_of(parser, is_known ? &at : function), end});
    }
    cost->line_count = end ? vec_next_index(&document->lines) - cost->first_line : 0;
}

static void add_hits(V8Parser *parser, uint32_t node, const V8Node *members)
{
    uint64_t hits = (uint64_t)MAX(members->bytes < 0 ? members->hits : members->bytes, 0);
    parser->document->is_of_heap |= members->bytes >= 0;
    parser->document->costs.items[node].hits = hits;
    if ((parser->all_hits += hits) > INT64_MAX)
        json_refuse(&parser->walk, "costs that add up to at most 2^63-1");
}

static void add_function(V8Parser *parser, uint32_t node, const V8Node *members)
{
    AUTO_FREE char *file = path_of_url(members->url);
    const NamedFrame function = {members->name && *members->name ? members->name : "(anonymous)",
                                 .file = file,
                                 .line = json_position(members->line, !members->has_call_frame),
                                 .line_is_start = true,
                                 .is_static = true,
                                 .is_anonymous = true,
                                 .column = json_position(members->column, !members->has_call_frame)};
    parser->document->tree.nodes.items[node].location = location_of(parser, &function);
    add_lines(parser, node, &function, members->first_ticks);
}

static uint32_t add_node(V8Parser *parser, const V8Node *members)
{
    CallTree *tree = &parser->document->tree;
    const uint32_t node =
        node_of(parser, members->id == INT64_MIN ? INT64_MIN + (int64_t)tree->nodes.count : members->id);
    add_hits(parser, node, members);
    if (!text_equal(members->name, "(root)"))
        add_function(parser, node, members);
    if (members->parent >= 0) {
        const uint32_t parent = node_of(parser, members->parent);
        tree->nodes.items[node].parent = parent;
    }
    for (size_t i = members->first_child; i < parser->children.count; i++)
        tree->nodes.items[parser->children.items[i]].parent = node;
    return node;
}

static void read_frame_member(V8Parser *parser, const char *key, V8Node *members)
{
    JsonWalk *walk = &parser->walk;
    if (text_equal(key, "functionName"))
        members->name = intern_name(&parser->texts, json_take_text(walk));
    else if (text_equal(key, "url"))
        members->url = intern_name(&parser->texts, json_take_text(walk));
    else if (text_equal(key, "lineNumber"))
        members->line = json_take_integer_or(walk, -1);
    else if (text_equal(key, "columnNumber"))
        members->column = json_take_integer_or(walk, -1);
    else
        json_skip(walk);
}

static void read_line_ticks(V8Parser *parser)
{
    JsonWalk *walk = &parser->walk;
    LineTicks ticks = {0};
    json_enter_object(walk);
    for (const char *key; (key = json_next_key(walk));) {
        if (text_equal(key, "line"))
            ticks.line = json_take_integer_or(walk, 0);
        else if (text_equal(key, "ticks"))
            ticks.count = json_take_integer_or(walk, 0);
        else
            json_skip(walk);
    }
    vec_push(&parser->ticks, ticks);
}

static void read_node_member(V8Parser *parser, const char *key, V8Node *members)
{
    JsonWalk *walk = &parser->walk;
    int64_t *number = text_equal(key, "id")         ? &members->id
                      : text_equal(key, "parent")   ? &members->parent
                      : text_equal(key, "hitCount") ? &members->hits
                      : text_equal(key, "selfSize") ? &members->bytes
                                                    : NULL;
    if (number) {
        *number = json_take_integer_or(walk, -1);
    } else if (text_equal(key, "callFrame")) {
        members->has_call_frame = json_enter_if(walk, '{');
        while (members->has_call_frame && (key = json_next_key(walk)))
            read_frame_member(parser, key, members);
    } else if (text_equal(key, "positionTicks")) {
        for (const bool is_array = json_enter_if(walk, '['); is_array && json_next_item(walk);)
            read_line_ticks(parser);
    } else {
        read_frame_member(parser, key, members);
    }
}

/* Only a whole node is added, so this gives NONE once the walk has ended. */
static uint32_t read_node(V8Parser *parser, unsigned depth) /* NOLINT(misc-no-recursion) */
{
    JsonWalk *walk = &parser->walk;
    V8Node members = {NULL, NULL, INT64_MIN, -1, -1, -1, -1, -1, false, parser->children.count, parser->ticks.count};
    if (2 * depth >= LIMIT_JSON_DEPTH)
        json_refuse_depth(walk);
    json_enter_object(walk);
    for (const char *key; (key = json_next_key(walk));) {
        if (!text_equal(key, "children")) {
            read_node_member(parser, key, &members);
            continue;
        }
        for (const bool is_array = json_enter_if(walk, '['); is_array && json_next_item(walk);) {
            int64_t id;
            const uint32_t child = json_is_at_object(walk)        ? read_node(parser, depth + 1)
                                   : json_take_integer(walk, &id) ? node_of(parser, id)
                                                                  : NONE;
            vec_push(&parser->children, child);
        }
    }
    if (!members.name && !members.has_call_frame)
        json_refuse(walk, "a node with a callFrame");
    const uint32_t node = json_is_walking(walk) ? add_node(parser, &members) : NONE;
    parser->children.count = members.first_child;
    parser->ticks.count = members.first_ticks;
    return node;
}

static void read_member(V8Parser *parser, const char *key)
{
    V8Document *document = parser->document;
    JsonWalk *walk = &parser->walk;
    int64_t number;
    if (text_equal(key, "nodes")) {
        for (json_enter_array(walk); json_next_item(walk);)
            read_node(parser, 0);
    } else if (text_equal(key, "head")) {
        parser->is_nested = true;
        document->lacks_root = read_node(parser, 0) == NONE;
    } else if (text_equal(key, "samples") && document->is_of_heap) {
        for (json_enter_array(walk); json_next_item(walk);)
            json_skip(walk);
    } else if (text_equal(key, "samples")) {
        for (json_enter_array(walk); json_next_item(walk) && json_take_integer(walk, &number);)
            vec_push(&document->sampled, node_of(parser, number));
    } else if (text_equal(key, "timeDeltas") || text_equal(key, "timestamps")) {
        document->has_deltas = text_equal(key, "timeDeltas");
        json_take_integers(walk, &document->times);
    } else if (text_equal(key, "startTime")) {
        json_take_decimal(walk, &parser->start);
    } else if (text_equal(key, "endTime")) {
        json_take_decimal(walk, &parser->end);
    } else {
        json_skip(walk);
    }
}

static uint64_t microseconds(const V8Parser *parser, Decimal written)
{
    const double time = ((double)written.whole + (double)written.fraction / (double)power_of_ten(MOST_DECIMALS)) *
                        (parser->is_nested ? 1e6 : 1);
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
    interner_free(&parser.texts);
    vec_free(&parser.children);
    vec_free(&parser.ticks);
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
