#include "readers/jfr/settings.h"

#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>

/* What one chunk says. async-profiler's settings are as its user gave them, so 0 stands for the default. */
typedef struct {
    JfrSettings *settings;
    const JfrChunk *chunk;
    Periods periods[SAMPLERS];
    Buffer async_event;
    bool has_interval, has_wall;
    uint64_t interval, wall;
} ChunkSettings;

Sampler jfr_sampler_named(const char *event)
{
    static const char *const names[SAMPLERS] = {"jdk.ExecutionSample", "jdk.NativeMethodSample",
                                                "profiler.WallClockSample"};
    Sampler sampler = 0;
    while (sampler < SAMPLERS && !text_equal(event, names[sampler]))
        sampler++;
    return sampler;
}

/* As in "20 ms". 0 if it is none, as "everyChunk" is. */
static uint64_t parse_timespan(const char *text)
{
    static const struct {
        const char *name;
        uint64_t nanoseconds;
    } units[] = {{"ns", 1},          {"us", 1000},         {"ms", 1000000},      {"s", 1000000000},
                 {"m", 60000000000}, {"h", 3600000000000}, {"d", 86400000000000}};
    char *unit;
    uint64_t number = strtoull(text, &unit, 10), nanoseconds;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < ARRAY_LENGTH(units) && isdigit((unsigned char)*text); i++)
        if (text_equal(unit, units[i].name) && !__builtin_mul_overflow(number, units[i].nanoseconds, &nanoseconds))
            return nanoseconds;
    return 0;
}

static int64_t number_in(const ChunkSettings *told, JfrValue event, const char *field)
{
    return jfr_number(told->chunk, jfr_member(told->chunk, event, field), false);
}

static const char *string_in(const ChunkSettings *told, JfrValue event, const char *field, Buffer *text)
{
    text->count = 0;
    jfr_add_string(told->chunk, jfr_member(told->chunk, event, field), text);
    return buffer_string(text);
}

static void read_setting(ChunkSettings *told, JfrValue event)
{
    const JfrType *subject = jfr_type_with_id(&told->chunk->metadata, (uint64_t)number_in(told, event, "id"));
    const Sampler sampler = subject ? jfr_sampler_named(subject->name) : SAMPLERS;
    if (sampler == SAMPLERS && !(subject && text_equal(subject->name, "jdk.ActiveRecording")))
        return;
    AUTO_BUFFER name_text = {0}, value_text = {0};
    const char *name = string_in(told, event, "name", &name_text),
               *value = string_in(told, event, "value", &value_text);
    const Period period = {jfr_time(told->chunk, (uint64_t)number_in(told, event, "startTime")), parse_timespan(value)};
    if (text_equal(name, "period") && sampler < SAMPLERS && period.nanoseconds)
        vec_push(&told->periods[sampler], period);
    else if (text_equal(name, "interval"))
        told->has_interval = parse_unsigned(value, INT64_MAX, &told->interval);
    else if (text_equal(name, "wall"))
        told->has_wall = parse_unsigned(value, INT64_MAX, &told->wall);
    else if (text_equal(name, "event"))
        string_in(told, event, "value", &told->async_event);
}

static void read_jvm(ChunkSettings *told, JfrValue event)
{
    told->settings->pid = (int32_t)number_in(told, event, "pid");
    string_in(told, event, "javaArguments", &told->settings->command);
}

static void read_lost_samples(ChunkSettings *told, JfrValue event)
{
    told->settings->lost_samples += (uint32_t)number_in(told, event, "lostSamples");
}

static void read_lost_bytes(ChunkSettings *told, JfrValue event)
{
    told->settings->lost_bytes += (uint64_t)number_in(told, event, "amount");
}

static void add_async_profiler_periods(ChunkSettings *told)
{
    enum { USUAL_INTERVAL = 10000000, USUAL_WALL_INTERVAL = 50000000 };
    const char *event = buffer_string(&told->async_event);
    const bool is_wall = text_equal(event, "wall");
    const bool is_time = !*event || list_contains("cpu,itimer,ctimer,wall,cpu-clock,task-clock", event);
    const uint64_t interval = told->interval ? told->interval : is_time ? USUAL_INTERVAL : 1;
    const uint64_t given_wall = told->has_wall ? told->wall : told->interval;
    const uint64_t wall = given_wall ? given_wall : USUAL_WALL_INTERVAL;
    told->settings->counts_events = !is_time;
    told->settings->mixes_wall_samples = told->has_wall && *event && !is_wall;
    vec_push(&told->periods[SAMPLER_JAVA], (Period){0, is_wall || (told->has_wall && !*event) ? wall : interval});
    vec_push(&told->periods[SAMPLER_WALL], (Period){0, wall});
}

typedef void EventReader(ChunkSettings *told, JfrValue event);

static EventReader *reader_of(const JfrType *type)
{
    return text_equal(type->name, "jdk.ActiveSetting")        ? read_setting
           : text_equal(type->name, "jdk.JVMInformation")     ? read_jvm
           : text_equal(type->name, "jdk.CPUTimeSamplesLost") ? read_lost_samples
           : text_equal(type->name, "jdk.DataLoss")           ? read_lost_bytes
                                                              : NULL;
}

void jfr_settings_read(JfrSettings *settings, const JfrChunk *chunk)
{
    ChunkSettings told = {settings, .chunk = chunk};
    const JfrType *type = NULL;
    EventReader *read = NULL;
    Cursor events = chunk->events, body;
    for (uint64_t id, last_id = 0; jfr_take_event(&events, &id, &body); last_id = id) {
        if (id != last_id) {
            type = jfr_event_type(chunk, id);
            read = type ? reader_of(type) : NULL;
        }
        if (read)
            read(&told, (JfrValue){type, body.at, NULL});
    }
    if (told.has_interval || told.has_wall)
        add_async_profiler_periods(&told);
    for (Sampler sampler = 0; sampler < SAMPLERS; sampler++) {
        Periods *now = &told.periods[sampler], *kept = &settings->periods[sampler];
        if (now->count) {
            sort_by_leading_key(now->items, now->count, sizeof(Period));
            vec_free(kept);
            *kept = *now;
        }
    }
    vec_free(&told.async_event);
}

void jfr_settings_free(JfrSettings *settings)
{
    vec_free(&settings->command);
    for (Sampler sampler = 0; sampler < SAMPLERS; sampler++)
        vec_free(&settings->periods[sampler]);
}
