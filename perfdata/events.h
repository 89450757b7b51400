/* The recorded events: how each lays out its records, and which one a record belongs to. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

/* Where a sample has its fields of fixed size, in bytes from its start; NO_FIELD if it lacks one. */
typedef struct {
    uint8_t id, ip, task, time, cpu, period, end;
} FieldPlaces;

enum { NO_FIELD = UINT8_MAX };

typedef enum { EVENT_CLOCK_PERF, EVENT_CLOCK_MONOTONIC, EVENT_CLOCK_OTHER } EventClock;

typedef struct {
    char *name;
    char *tracepoint, *format; /* "system:name" whatever the event is called, and its fields; both or neither */
    uint32_t type;
    uint64_t config, config1;
    uint64_t period; /* or the frequency */
    uint64_t sample_type, read_format, branch_sample_type, register_mask;
    uint32_t dump_size;
    EventClock clock;
    uint16_t max_stack;
    FieldPlaces places;
    uint8_t register_count, long_size;
    bool is_frequency, inherit, has_trailer, is_off_cpu;
    bool excludes_user, excludes_kernel;
    bool starts_at_exec, records_switches;
    bool was_sampled;          /* known after the second pass, if the log of switches is wanted */
    bool is_of_blocked_thread; /* only in the copy that blocked_thread_decode makes */
    bool is_named;             /* by the recording; otherwise its name is derived */
} EventAttr;

typedef struct {
    VEC(EventAttr) attrs;
    Map by_id, places; /* lead from an id to its event, and to where it stands in that event's list */
    Map buffers;       /* by id, and empty like the next unless the recording has an index of ids */
    Map sampled_cpus;
} Events;

/* `attr` holds one attribute of any size, and `ids` its 64-bit ids. */
bool events_add(Events *events, Cursor attr, Cursor ids, Error *error);

/* The size that an attribute states for itself. */
uint32_t attr_stated_size(Cursor attr);

/* `text` ends at its first zero byte, or with the cursor. */
void events_set_name(Events *events, uint32_t event, Cursor text);

/* Makes up the names that the recording does not give, and tells equal ones apart. A stream calls it again. */
void events_finish(Events *events);

/* These return an index into attrs, or NONE. */
static inline uint32_t events_find_id(const Events *events, uint64_t id)
{
    if (!events->attrs.count)
        return NONE;
    return events->attrs.count == 1 || id == 0 ? 0 : map_get(&events->by_id, id, 0);
}

/* Layouts may differ between events, but all have the id in the same place. */
static inline uint32_t events_of_sample(const Events *events, Cursor body)
{
    size_t place = events->attrs.count > 1 ? events->attrs.items[0].places.id : NO_FIELD;
    bool has_id = place != NO_FIELD && place + sizeof(uint64_t) <= cursor_left(&body);
    return events_find_id(events, has_id ? load_u64(body.at + place, body.big_endian) : 0);
}

/* Takes the body of an ID_INDEX record. */
void events_read_id_index(Events *events, Cursor body);

/* Where the trailer that ends a record has its fields, in bytes before the end; 0 if it lacks one. */
typedef struct {
    uint8_t id, cpu, time, task;
} TrailerPlaces;

/* All zeros if the record has no room for them. */
TrailerPlaces events_trailer_places(const Events *events, Cursor body);

static inline uint64_t trailer_field(Cursor body, uint8_t place, uint64_t absent)
{
    return place ? load_u64(body.end - place, body.big_endian) : absent;
}

/* The time in the trailer of a record that is no sample, or 0. */
uint64_t events_trailer_time(const Events *events, Cursor body);

/* Whether samples and the records around them all have times to be ordered by. */
bool events_are_timed(const Events *events);
void events_free(Events *events);
