#include "readers/jfr/event_type.h"

#include "base/text.h"

static uint32_t field_of_type(const JfrType *type, const char *name, const char *type_name)
{
    const uint32_t field = jfr_field_named(type, name);
    return field != NONE && text_equal(type->items[field].type->name, type_name) ? field : NONE;
}

static uint32_t field_with(const JfrType *type, const char *name, JfrContent content)
{
    const uint32_t field = jfr_field_named(type, name);
    return field != NONE && type->items[field].content == content ? field : NONE;
}

static uint32_t timespan_field(const JfrType *type, const char *name)
{
    return MIN(field_with(type, name, JFR_TICKS_SPAN), field_with(type, name, JFR_TIMESPAN));
}

/* An object that starts a thread's new buffer stands for all that the buffer will hold. Other events have sizes too,
 * so the vaguer names count only where the type's name speaks of allocating, and it is no stall. */
static void find_allocated_bytes(const JfrType *type, EventType *found)
{
    static const char *const names[] = {"tlabSize", "allocationSize", "weight", "size"};
    const size_t count = ARRAY_LENGTH(names) - (strcasestr(type->name, "alloc") && found->duration == NONE ? 0 : 2);
    for (size_t i = 0; i < count && found->weight == NONE; i++)
        found->weight = field_with(type, names[i], JFR_BYTES);
    if (found->weight != NONE)
        found->other_weight = field_with(type, "allocationSize", JFR_BYTES);
}

EventType jfr_event_type_describe(const JfrType *type)
{
    EventType found = {.time = jfr_field_named(type, "startTime"),
                       .thread = field_of_type(type, "sampledThread", "java.lang.Thread"),
                       .stack = field_of_type(type, "stackTrace", "jdk.types.StackTrace"),
                       .duration = timespan_field(type, "duration"),
                       .weight = NONE,
                       .other_weight = NONE,
                       .repeats = jfr_field_named(type, "samples"),
                       .state = jfr_field_named(type, "state"),
                       .sampler = jfr_sampler_named(type->name)};
    if (found.thread == NONE)
        found.thread = field_of_type(type, "eventThread", "java.lang.Thread");
    while (found.first_value < type->count && !event_type_has_value(&found, found.first_value))
        found.first_value++;
    found.is_wait = found.duration != NONE &&
                    list_contains("jdk.JavaMonitorEnter,jdk.JavaMonitorWait,jdk.ThreadPark,jdk.ThreadSleep,"
                                  "jdk.SocketRead,jdk.SocketWrite,jdk.FileRead,jdk.FileWrite,jdk.FileForce",
                                  type->name);

    find_allocated_bytes(type, &found);
    found.unit = found.weight == NONE ? UNIT_NANOSECONDS : UNIT_BYTES;
    if (found.weight == NONE)
        found.weight = timespan_field(type, "samplingPeriod");
    /* Old objects were picked by their bytes, so each stands for as many. Their duration is that of the dump. */
    if (found.weight == NONE && !text_equal(type->name, "jdk.OldObjectSample"))
        found.weight = found.duration;
    found.weighing = found.sampler < SAMPLERS ? BY_PERIOD : found.weight != NONE ? BY_FIELD : BY_COUNT;
    found.unit = found.weighing == BY_COUNT ? UNIT_COUNT : found.unit;
    return found;
}
