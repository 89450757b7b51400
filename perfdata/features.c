#include "perfdata/features.h"

#include "base/limits.h"
#include "perfdata/perf_options.h"
#include "perfdata/tracing_data.h"

static Cursor take_string(Cursor *bytes)
{
    return cursor_slice(bytes, cursor_u32(bytes));
}

static const char *keep(Recording *recording, Cursor text)
{
    if (!cursor_left(&text) || !*text.at)
        return NULL;
    return arena_strndup(&recording->arena, (const char *)text.at, MIN(cursor_left(&text), LIMIT_NAME_READ));
}

static void read_command(Recording *recording, Cursor bytes)
{
    AUTO_BUFFER command = {0};
    for (uint32_t left = cursor_u32(&bytes); left && !bytes.overrun && command.count < LIMIT_NAME_READ; left--) {
        Cursor word = take_string(&bytes);
        perf_command_add_word(&command, (const char *)word.at, cursor_left(&word));
    }
    recording->origin.command = keep(recording, cursor_over(command.items, command.count, false));
}

static void read_event_names(Recording *recording, Cursor bytes)
{
    uint32_t count = cursor_u32(&bytes), attr_size = cursor_u32(&bytes);
    for (uint32_t i = 0; i < count && !bytes.overrun; i++) {
        cursor_take(&bytes, attr_size);
        uint32_t id_count = cursor_u32(&bytes);
        Cursor name = take_string(&bytes), ids = cursor_slice(&bytes, 8 * (uint64_t)id_count);
        uint32_t event = map_get(&recording->events.by_id, cursor_u64(&ids), 0);
        events_set_name(&recording->events, event == NONE ? i : event, name);
    }
}

void feature_read_build_id(Recording *recording, const Record *record)
{
    Cursor body = record->body;
    cursor_u32(&body);
    const uint8_t *id = cursor_take(&body, 24);
    const char *path = keep(recording, body);
    int mode = record->misc & MISC_MODE_MASK;
    if (!id || !path || mode == MISC_GUEST_KERNEL || mode == MISC_GUEST_USER)
        return;
    size_t size = record->misc & MISC_BUILD_ID_SIZE ? MIN(id[BUILD_ID_BYTES], BUILD_ID_BYTES) : BUILD_ID_BYTES;
    vec_push(&recording->build_ids, (RecordedBuildId){path, build_id_from(id, size), mode == MISC_KERNEL});
}

void feature_read_event_type(Recording *recording, Cursor entry)
{
    uint64_t config = cursor_u64(&entry);
    for (uint32_t event = 0; event < recording->events.attrs.count; event++) {
        const EventAttr *attr = &recording->events.attrs.items[event];
        if (attr->type == EVENT_TRACEPOINT && attr->config == config && !attr->is_named)
            events_set_name(&recording->events, event, entry);
    }
}

/* After a version and the clock's id comes one moment, first as Unix time and then by that clock. */
static void read_clock_start(RecordingOrigin *origin, Cursor bytes)
{
    cursor_take(&bytes, 8);
    const uint64_t unix_time = cursor_u64(&bytes), own = cursor_u64(&bytes);
    origin->clock_start = bytes.overrun || own > unix_time / 2 ? 0 : unix_time - own;
}

bool feature_is_used(uint64_t feature)
{
    return (feature >= FEATURE_TRACING_DATA && feature <= FEATURE_EVENT_NAMES) || feature == FEATURE_CLOCK_DATA;
}

void feature_read(Recording *recording, uint64_t feature, Cursor bytes)
{
    RecordingOrigin *origin = &recording->origin;
    const char **const strings[] = {
        [FEATURE_HOSTNAME] = &origin->host,        [FEATURE_OS_RELEASE] = &origin->kernel_release,
        [FEATURE_VERSION] = &origin->perf_version, [FEATURE_ARCH] = &origin->arch,
        [FEATURE_CPU_DESCRIPTION] = &origin->cpu,
    };
    if (feature < ARRAY_LENGTH(strings) && strings[feature])
        *strings[feature] = keep(recording, take_string(&bytes));
    else if (feature == FEATURE_TRACING_DATA)
        tracing_data_read(&recording->events, bytes, recording->warnings);
    else if (feature == FEATURE_CPU_COUNTS && cursor_u32(&bytes))
        recording->switch_log.coverage.online_cpus = cursor_u32(&bytes);
    else if (feature == FEATURE_COMMAND)
        read_command(recording, bytes);
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(recording, bytes);
    else if (feature == FEATURE_CLOCK_DATA)
        read_clock_start(origin, bytes);
    else if (feature == FEATURE_BUILD_ID)
        for (Record record; record_take(&bytes, &record);)
            feature_read_build_id(recording, &record);
}
