#include "perfdata/events.h"

#include "base/intern.h"
#include "base/limits.h"
#include "base/text.h"
#include "perfdata/format.h"

#include <inttypes.h>

enum { SMALLEST_ATTR = 64 };
enum {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_USER = 4,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_ENABLE_ON_EXEC = 12,
    FLAG_TRAILER = 18
};
enum { FLAG_OWN_CLOCK = 25, FLAG_SWITCHES = 26, LINUX_CLOCK_MONOTONIC = 1 };

/* The flags are C bit fields, which a big-endian compiler fills from the top. */
static bool has_flag(uint64_t flags, int flag, bool big_endian)
{
    return flags >> (big_endian ? 63 - flag : flag) & 1;
}

uint32_t attr_stated_size(Cursor attr)
{
    cursor_u32(&attr);
    uint32_t size = cursor_u32(&attr);
    return size ? size : SMALLEST_ATTR;
}

static size_t field_bytes(uint64_t sample_type, uint64_t fields)
{
    return 8 * (size_t)__builtin_popcountll(sample_type & fields);
}

static FieldPlaces place_fields(uint64_t sample_type)
{
    FieldPlaces places = {0};
    uint8_t unread;
    const struct {
        uint64_t bit;
        uint8_t *place;
    } in_order[] = {{SAMPLE_IDENTIFIER, &unread}, {SAMPLE_IP, &places.ip},   {SAMPLE_TID, &places.task},
                    {SAMPLE_TIME, &places.time},  {SAMPLE_ADDR, &unread},    {SAMPLE_ID, &places.id},
                    {SAMPLE_STREAM_ID, &unread},  {SAMPLE_CPU, &places.cpu}, {SAMPLE_PERIOD, &places.period}};
    for (size_t i = 0; i < ARRAY_LENGTH(in_order); i++) {
        *in_order[i].place = sample_type & in_order[i].bit ? places.end : NO_FIELD;
        places.end = (uint8_t)(places.end + field_bytes(sample_type, in_order[i].bit));
    }
    places.id = sample_type & SAMPLE_IDENTIFIER ? 0 : places.id;
    return places;
}

/* Fields that an older writer lacks read as zero. */
static EventAttr decode_attr(Cursor bytes)
{
    EventAttr attr = {.type = cursor_u32(&bytes)};
    cursor_u32(&bytes);
    attr.config = cursor_u64(&bytes);
    attr.period = cursor_u64(&bytes);
    attr.sample_type = cursor_u64(&bytes);
    attr.read_format = cursor_u64(&bytes);
    uint64_t flags = cursor_u64(&bytes);
    attr.inherit = has_flag(flags, FLAG_INHERIT, bytes.big_endian);
    attr.excludes_user = has_flag(flags, FLAG_EXCLUDE_USER, bytes.big_endian);
    attr.excludes_kernel = has_flag(flags, FLAG_EXCLUDE_KERNEL, bytes.big_endian);
    attr.is_frequency = has_flag(flags, FLAG_FREQUENCY, bytes.big_endian);
    attr.starts_at_exec = has_flag(flags, FLAG_ENABLE_ON_EXEC, bytes.big_endian);
    attr.records_switches = has_flag(flags, FLAG_SWITCHES, bytes.big_endian);
    attr.has_trailer = has_flag(flags, FLAG_TRAILER, bytes.big_endian);
    cursor_take(&bytes, 8); /* wake-up, breakpoint type */
    attr.config1 = cursor_u64(&bytes);
    cursor_take(&bytes, 8); /* config2 */
    attr.branch_sample_type = cursor_u64(&bytes);
    attr.register_mask = cursor_u64(&bytes);
    attr.dump_size = cursor_u32(&bytes);
    bool is_monotonic = cursor_u32(&bytes) == LINUX_CLOCK_MONOTONIC;
    if (has_flag(flags, FLAG_OWN_CLOCK, bytes.big_endian))
        attr.clock = is_monotonic ? EVENT_CLOCK_MONOTONIC : EVENT_CLOCK_OTHER;
    cursor_take(&bytes, 12); /* interrupt registers, AUX watermark */
    attr.max_stack = cursor_u16(&bytes);
    attr.places = place_fields(attr.sample_type);
    attr.register_count = (uint8_t)__builtin_popcountll(attr.register_mask);
    return attr;
}

bool events_add(Events *events, Cursor attr, Cursor ids, Error *error)
{
    if (cursor_left(&attr) < SMALLEST_ATTR)
        return fail(error, "an event description is cut short");
    if (events->attrs.count == LIMIT_EVENTS)
        return fail(error, "more than the limit of %d events", LIMIT_EVENTS);
    for (uint32_t place = 0; cursor_left(&ids) >= 8; place++) {
        uint64_t id = cursor_u64(&ids);
        map_set(&events->by_id, id, 0, vec_next_index(&events->attrs));
        map_set(&events->places, id, 0, place);
    }
    vec_push(&events->attrs, decode_attr(attr));
    return true;
}

void events_set_name(Events *events, uint32_t event, Cursor text)
{
    if (event >= events->attrs.count || !cursor_left(&text) || !*text.at)
        return;
    EventAttr *attr = &events->attrs.items[event];
    free(attr->name);
    attr->is_named = true;
    attr->name = xstrndup((const char *)text.at, MIN(cursor_left(&text), LIMIT_NAME_READ));
}

static char *derive_name(const EventAttr *attr)
{
    static const char *const hardware[] = {
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    static const char *const software[] = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                           "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                           "emulation-faults", "dummy",        "bpf-output"};
    const char *modifier = attr->excludes_user == attr->excludes_kernel ? "" : attr->excludes_user ? ":k" : ":u";
    uint32_t config = (uint32_t)attr->config; /* hybrid CPUs put the PMU in the upper half */
    if (attr->type == EVENT_HARDWARE && config < ARRAY_LENGTH(hardware))
        return xprintf("%s%s", hardware[config], modifier);
    if (attr->type == EVENT_SOFTWARE && config < ARRAY_LENGTH(software))
        return xprintf("%s%s", software[config], modifier);
    if (attr->type == EVENT_TRACEPOINT)
        return attr->tracepoint ? xstrdup(attr->tracepoint) : xprintf("tracepoint-%" PRIu64, attr->config);
    if (attr->type == EVENT_RAW)
        return xprintf("r%" PRIx64 "%s", attr->config, modifier);
    return xprintf("type%" PRIu32 "-%#" PRIx64 "%s", attr->type, attr->config, modifier);
}

void events_finish(Events *events)
{
    Interner taken = {0};
    vec_foreach (attr, &events->attrs) {
        if (!attr->is_named) {
            free(attr->name);
            attr->name = derive_name(attr);
        }
        attr->is_off_cpu = starts_with(attr->name, "offcpu-time");
        if (intern_find(&taken, attr->name, strlen(attr->name)) != NONE) {
            AUTO_FREE char *shared = attr->name;
            attr->name = xprintf("%s#%td", shared, attr - events->attrs.items + 1);
        }
        intern_string(&taken, attr->name);
    }
    interner_free(&taken);
}

/* Newer perf opens its dummy event on all CPUs, whichever it was asked for. */
void events_read_id_index(Events *events, Cursor body)
{
    enum { DUMMY = 9 };
    for (uint64_t left = cursor_u64(&body); left; left--) {
        uint64_t id = cursor_u64(&body), buffer = cursor_u64(&body), cpu = cursor_u64(&body);
        cursor_u64(&body);
        if (body.overrun)
            return;
        map_set(&events->buffers, id, 0, (uint32_t)MIN(buffer, INT32_MAX));
        uint32_t event = map_get(&events->by_id, id, 0);
        const EventAttr *attr = event == NONE ? NULL : &events->attrs.items[event];
        if (attr && cpu <= INT32_MAX && (attr->type != EVENT_SOFTWARE || attr->config != DUMMY))
            map_set(&events->sampled_cpus, cpu, 0, true);
    }
}

TrailerPlaces events_trailer_places(const Events *events, Cursor body)
{
    uint64_t type = events->attrs.count && events->attrs.items[0].has_trailer ? events->attrs.items[0].sample_type : 0;
    if ((type & SAMPLE_IDENTIFIER) && cursor_left(&body) >= 8) {
        uint32_t event = events_find_id(events, trailer_field(body, 8, 0));
        type = event == NONE ? type : events->attrs.items[event].sample_type | SAMPLE_IDENTIFIER;
    }
    const size_t identifier = field_bytes(type, SAMPLE_IDENTIFIER), cpu = identifier + field_bytes(type, SAMPLE_CPU),
                 id = cpu + field_bytes(type, SAMPLE_STREAM_ID) + field_bytes(type, SAMPLE_ID),
                 time = id + field_bytes(type, SAMPLE_TIME), task = time + field_bytes(type, SAMPLE_TID);
    if (task > cursor_left(&body))
        return (TrailerPlaces){0};
    return (TrailerPlaces){(uint8_t)(type & SAMPLE_ID ? id : identifier), (uint8_t)(type & SAMPLE_CPU ? cpu : 0),
                           (uint8_t)(type & SAMPLE_TIME ? time : 0), (uint8_t)(type & SAMPLE_TID ? task : 0)};
}

uint64_t events_trailer_time(const Events *events, Cursor body)
{
    uint64_t time = trailer_field(body, events_trailer_places(events, body).time, 0);
    return time == UINT64_MAX ? 0 : time;
}

bool events_are_timed(const Events *events)
{
    vec_foreach (attr, &events->attrs)
        if (attr->has_trailer && (attr->sample_type & SAMPLE_TIME))
            return true;
    return false;
}

void events_free(Events *events)
{
    vec_foreach (attr, &events->attrs) {
        free(attr->name);
        free(attr->tracepoint);
        free(attr->format);
    }
    vec_free(&events->attrs);
    map_free(&events->by_id);
    map_free(&events->places);
    map_free(&events->buffers);
    map_free(&events->sampled_cpus);
}
