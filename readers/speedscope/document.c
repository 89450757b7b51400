#include "readers/speedscope/document.h"

#include "base/text.h"
#include "readers/file_url.h"
#include "readers/json.h"

typedef struct {
    Document *document;
    JsonWalk walk;
    Map children;   /* from a node and a frame; but not the many that come right after their parents */
    WordVec frames; /* of the sample that is being read */
    IndexVec path;  /* the nodes of the one before it */
} SpeedscopeParser;

static const char *keep(const SpeedscopeParser *parser, const char *text)
{
    return intern_name(&parser->walk.job->draft->strings, text);
}

static const char *take_text(SpeedscopeParser *parser)
{
    return keep(parser, json_take_text(&parser->walk));
}

static uint32_t child_of(SpeedscopeParser *parser, uint32_t parent, int64_t frame)
{
    CallTree *tree = &parser->document->tree;
    if (frame < 0 || frame >= NONE) {
        json_refuse(&parser->walk, "the index of a frame");
        return parent;
    }
    const uint32_t next = parent + 1, fresh = vec_next_index(&tree->nodes);
    const bool is_next =
        next == fresh || (tree->nodes.items[next].parent == parent && tree->nodes.items[next].location == frame);
    const uint32_t node = is_next ? next : map_intern(&parser->children, parent, (uint32_t)frame, fresh);
    if (node == tree->nodes.count)
        vec_push(&tree->nodes, (CallNode){parent, (uint32_t)frame, NONE});
    return node;
}

/* Most of a sample's frames are those of the one before, and need no search. */
static void read_sample(SpeedscopeParser *parser, ThreadProfile *profile)
{
    WordVec *frames = &parser->frames;
    IndexVec *path = &parser->path;
    frames->count = 0;
    if (!json_take_integers(&parser->walk, frames))
        return;
    const CallNode *nodes = parser->document->tree.nodes.items;
    size_t depth = 0;
    while (depth < MIN(path->count, frames->count) && nodes[path->items[depth]].location == frames->items[depth])
        depth++;
    for (path->count = depth; depth < frames->count && json_is_walking(&parser->walk); depth++)
        vec_push(path, child_of(parser, depth ? vec_last(path) : NONE, (int64_t)frames->items[depth]));
    vec_push(&profile->nodes, depth ? vec_last(path) : NONE);
}

static void read_weight(SpeedscopeParser *parser, ThreadProfile *profile)
{
    Decimal weight;
    if (json_take_decimal(&parser->walk, &weight))
        vec_push(&profile->values, weight);
    else
        json_refuse(&parser->walk, "a weight from 0 to 2^63-1");
}

static bool is_earlier(Decimal time, Decimal other)
{
    return time.whole < other.whole || (time.whole == other.whole && time.fraction < other.fraction);
}

static Decimal take_bound(SpeedscopeParser *parser)
{
    Decimal bound;
    return json_take_decimal(&parser->walk, &bound) ? bound : (Decimal){0};
}

static void read_event(SpeedscopeParser *parser, ThreadProfile *profile)
{
    JsonWalk *walk = &parser->walk;
    bool opens = false, closes = false, has_time = false;
    int64_t frame = -1;
    Decimal time = {0};
    json_enter_object(walk);
    for (const char *key; (key = json_next_key(walk));) {
        if (text_equal(key, "type")) {
            const char *type = json_take_text(walk);
            opens = text_equal(type, "O");
            closes = text_equal(type, "C");
        } else if (text_equal(key, "frame")) {
            json_take_integer(walk, &frame);
        } else if (text_equal(key, "at")) {
            has_time = json_take_decimal(walk, &time);
        } else {
            json_skip(walk);
        }
    }
    const uint32_t open = profile->nodes.count ? vec_last(&profile->nodes) : NONE;
    const CallNode *nodes = parser->document->tree.nodes.items;
    const Decimal last = profile->values.count ? vec_last(&profile->values) : (Decimal){0};
    if (!json_is_walking(walk) || !has_time || (!opens && !closes))
        json_refuse(walk, "an event with a type O or C and a time from 0 to 2^63-1");
    else if (is_earlier(time, last))
        json_refuse(&parser->walk, "events in the order of their times");
    else if (closes && (open == NONE || nodes[open].location != frame))
        json_refuse(&parser->walk, "the frame that was opened last to be closed");
    else {
        vec_push(&profile->nodes, closes ? nodes[open].parent : child_of(parser, open, frame));
        vec_push(&profile->values, time);
    }
}

static const ValueUnit *take_unit(SpeedscopeParser *parser)
{
    static const ValueUnit units[] = {{"none", UNIT_COUNT, 0},
                                      {"bytes", UNIT_BYTES, 0},
                                      {"nanoseconds", UNIT_NANOSECONDS, 0},
                                      {"microseconds", UNIT_NANOSECONDS, 3},
                                      {"milliseconds", UNIT_NANOSECONDS, 6},
                                      {"seconds", UNIT_NANOSECONDS, 9}};
    const char *name = take_text(parser);
    for (size_t i = 0; name && i < ARRAY_LENGTH(units); i++)
        if (strcasecmp(name, units[i].name) == 0)
            return &units[i];
    json_refuse(&parser->walk, "the unit none, bytes, nanoseconds, microseconds, milliseconds or seconds");
    return NULL;
}

static void read_items(SpeedscopeParser *parser, ThreadProfile *profile,
                       void (*read_item)(SpeedscopeParser *, ThreadProfile *))
{
    for (json_enter_array(&parser->walk); json_next_item(&parser->walk);)
        read_item(parser, profile);
}

/* Frames that are still open last until the profile's end. */
static void close_frames(ThreadProfile *profile, Decimal end)
{
    if (profile->nodes.count && is_earlier(vec_last(&profile->values), end) && vec_last(&profile->nodes) != NONE) {
        vec_push(&profile->nodes, NONE);
        vec_push(&profile->values, end);
    }
}

static void read_profile(SpeedscopeParser *parser)
{
    JsonWalk *walk = &parser->walk;
    ThreadProfile profile = {0};
    Decimal end = {0};
    bool is_sampled = false;
    json_enter_object(walk);
    for (const char *key; (key = json_next_key(walk));) {
        bool is_of_samples = text_equal(key, "samples") || text_equal(key, "weights");
        is_sampled |= is_of_samples;
        profile.is_evented |= text_equal(key, "events");
        if (is_sampled && profile.is_evented)
            json_refuse(walk, "a profile with either samples or events");
        else if (is_of_samples)
            read_items(parser, &profile, text_equal(key, "samples") ? read_sample : read_weight);
        else if (text_equal(key, "events"))
            read_items(parser, &profile, read_event);
        else if (text_equal(key, "name"))
            profile.name = take_text(parser);
        else if (text_equal(key, "unit"))
            profile.unit = take_unit(parser);
        else if (text_equal(key, "startValue"))
            profile.start = take_bound(parser);
        else if (text_equal(key, "endValue"))
            end = take_bound(parser);
        else
            json_skip(walk);
    }
    if (profile.nodes.count != profile.values.count)
        json_refuse(walk, "as many weights as samples");
    if (!is_sampled && !walk->is_cut)
        close_frames(&profile, end);
    if (!profile.unit)
        json_refuse(walk, "a profile with a unit");
    vec_push(&parser->document->profiles, profile);
}

static void read_frame(SpeedscopeParser *parser)
{
    JsonWalk *walk = &parser->walk;
    const char *name = NULL, *url = NULL;
    uint32_t line = 0, column = 0;
    json_enter_object(walk);
    for (const char *key; (key = json_next_key(walk));) {
        if (text_equal(key, "name"))
            name = take_text(parser);
        else if (text_equal(key, "file"))
            url = take_text(parser);
        else if (text_equal(key, "line"))
            line = json_position(json_take_integer_or(walk, 0), 1);
        else if (text_equal(key, "col"))
            column = json_position(json_take_integer_or(walk, 0), 1);
        else
            json_skip(walk);
    }
    AUTO_FREE char *file = path_of_url(url);
    if (name && json_is_walking(walk))
        vec_push(&parser->document->frames, (SharedFrame){name, keep(parser, file), line, column});
    else
        json_refuse(walk, "a frame with a name");
}

static void read_shared(SpeedscopeParser *parser)
{
    json_enter_object(&parser->walk);
    for (const char *key; (key = json_next_key(&parser->walk));) {
        if (text_equal(key, "frames"))
            for (json_enter_array(&parser->walk); json_next_item(&parser->walk);)
                read_frame(parser);
        else
            json_skip(&parser->walk);
    }
}

bool document_read(Document *document, const ReadJob *job, Error *error)
{
    SpeedscopeParser parser = {document, .walk = json_walk_start(job)};
    JsonWalk *walk = &parser.walk;
    json_enter_object(walk);
    for (const char *key; (key = json_next_key(walk));) {
        if (text_equal(key, "profiles"))
            for (json_enter_array(walk); json_next_item(walk);)
                read_profile(&parser);
        else if (text_equal(key, "shared"))
            read_shared(&parser);
        else if (text_equal(key, "name"))
            document->name = take_text(&parser);
        else if (text_equal(key, "exporter"))
            document->exporter = take_text(&parser);
        else
            json_skip(walk);
    }
    map_free(&parser.children);
    vec_free(&parser.frames);
    vec_free(&parser.path);
    document->is_cut = walk->is_cut;
    return json_walk_finish(walk, error);
}

void document_free(Document *document)
{
    vec_foreach (profile, &document->profiles) {
        vec_free(&profile->nodes);
        vec_free(&profile->values);
    }
    vec_free(&document->profiles);
    vec_free(&document->frames);
    vec_free(&document->tree.nodes);
}
