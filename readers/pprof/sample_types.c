#include "readers/pprof/sample_types.h"

#include "base/decimal.h"
#include "base/text.h"

#include <ctype.h>

static const struct {
    const char *names;
    Unit unit;
    uint64_t scale;
} units[] = {
    {"nanoseconds,nanosecond,ns", UNIT_NANOSECONDS, 1},
    {"microseconds,microsecond,us", UNIT_NANOSECONDS, 1000},
    {"milliseconds,millisecond,ms", UNIT_NANOSECONDS, 1000000},
    {"seconds,second,sec,s", UNIT_NANOSECONDS, 1000000000},
    {"bytes,byte,b", UNIT_BYTES, 1},
    {"kilobytes,kilobyte,kb", UNIT_BYTES, 1 << 10},
    {"megabytes,megabyte,mb", UNIT_BYTES, 1 << 20},
    {"gigabytes,gigabyte,gb", UNIT_BYTES, 1 << 30},
};

/* The export writes fractions as whole numbers of a unit such as "1e-3 count". */
static void take_unit(SampleType *type, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    char *name = copy;
    uint64_t decimals;
    if (starts_with(copy, "1e-") && strchr(copy, ' ') &&
        parse_unsigned(strsep(&name, " ") + strlen("1e-"), MOST_DECIMALS, &decimals))
        type->event.decimals = (uint8_t)decimals;
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        if (list_contains(units[i].names, name)) {
            type->event.unit = (uint8_t)units[i].unit;
            type->scale = units[i].scale;
        }
    }
}

/* Unless the profile names one, it is the last. */
static size_t default_type(const PprofMessage *message)
{
    const char *name = message->default_type ? pprof_string(message, message->default_type) : NULL;
    for (size_t i = 0; name && i < message->types.count; i++)
        if (text_equal(pprof_string(message, message->types.items[i].name), name))
            return i;
    return message->types.count - 1;
}

/* --event needs names that differ. */
static const char *distinct_name(const SampleTypes *types, const char *name, size_t value, Interner *strings)
{
    name = name && *name ? intern_name(strings, name) : NULL;
    bool is_taken = !name;
    vec_foreach (type, types)
        is_taken |= type->event.name == name;
    AUTO_FREE char *numbered = xprintf("%s-%zu", name ? name : "value", value + 1);
    return is_taken ? intern_name(strings, numbered) : name;
}

bool sample_types_list(const PprofMessage *message, Interner *strings, SampleTypes *types)
{
    bool is_whole = true;
    for (size_t i = 0, first = default_type(message); i < message->types.count; i++) {
        size_t value = !i ? first : i - (i <= first);
        const PprofType *own = &message->types.items[value];
        const char *name = pprof_string(message, own->name), *unit = pprof_string(message, own->unit);
        SampleType type = {
            {distinct_name(types, name, value, strings), 1, .call_graph = CALL_GRAPH_FP}, value, .scale = 1};
        take_unit(&type, unit ? unit : "");
        if (name && text_equal(name, pprof_string(message, message->period_type.name)) &&
            text_equal(unit, pprof_string(message, message->period_type.unit)) &&
            message->period - 1 < INT64_MAX / type.scale)
            type.event.period = message->period * type.scale;
        is_whole &= name && unit;
        vec_push(types, type);
    }
    return is_whole;
}

static const char *flaw_of(const SampleType *type)
{
    return type->has_negative ? "has negative values, as the difference of two profiles does"
           : type->is_too_big ? "adds up to more than 2^63-1"
                              : NULL;
}

bool sample_types_keep_sound(const SampleTypes *types, const ReadJob *job, Error *error)
{
    AUTO_FREE bool *is_sound = xcalloc(types->count, sizeof *is_sound);
    AUTO_BUFFER sound = {0};
    const SampleType *shown = job->event ? NULL : types->items;
    bool has_flaw = false;
    vec_foreach (type, types) {
        shown = text_equal(type->event.name, job->event) ? type : shown;
        has_flaw |= flaw_of(type) != NULL;
        if ((is_sound[type - types->items] = !flaw_of(type)))
            buffer_printf(&sound, "%s%s", sound.count ? ", " : "; --event can show ", type->event.name);
        else
            warnings_add(&job->draft->warnings, "%s is left out: it %s", type->event.name, flaw_of(type));
    }
    shown = sound.count ? shown : types->items;
    if (shown && flaw_of(shown))
        return fail(error, "%s %s%s%s", shown->event.name, flaw_of(shown),
                    shown->has_negative ? "; give those two to `cgbrowse diff`" : "", buffer_string(&sound));
    if (has_flaw)
        builder_keep_events(job->draft, is_sound);
    return true;
}
