#include "model/query/filter/event_fields.h"

#include "base/text.h"
#include "model/query/fields.h"

const Format *event_format(const Profile *profile, uint32_t event)
{
    vec_foreach (format, &profile->formats)
        if (format->event == event)
            return format;
    return NULL;
}

const EventField *event_field(const Profile *profile, uint32_t event, const char *name)
{
    vec_foreach (format, &profile->formats)
        if ((event == NONE || format->event == event) && format_field(format, name))
            return format_field(format, name);
    return NULL;
}

const EventField **fields_by_format(const Profile *profile, const char *name)
{
    const EventField **fields = (const EventField **)xcalloc(profile->formats.count, sizeof(const EventField *));
    for (size_t i = 0; i < profile->formats.count; i++)
        fields[i] = format_field(&profile->formats.items[i], name);
    return fields;
}

static bool fail_unknown(const Profile *profile, uint32_t event, const char *name, Error *error)
{
    AUTO_BUFFER known = {0};
    Map listed = {0};
    const char *holder = NULL;
    vec_foreach (format, &profile->formats) {
        holder = !holder && format_field(format, name) ? profile->events.items[format->event].name : holder;
        vec_foreach (field, format) {
            uint32_t fresh = (uint32_t)listed.count;
            if ((event == NONE || format->event == event) &&
                map_intern(&listed, (uintptr_t)field->name, 0, fresh) == fresh)
                buffer_printf(&known, "%s%s", fresh ? ", " : "", field->name);
        }
    }
    map_free(&listed);
    error_set(error, "%s has no field '%s'", event == NONE ? "the recording" : profile->events.items[event].name, name);
    if (known.count)
        error_set(error, "%s; it has: %s", error->text, buffer_string(&known));
    else if (!holder)
        error_set(error, "%s, nor any other: libtraceevent reads them from tracepoints and probes", error->text);
    return holder ? fail(error, "%s; try --event %s", error->text, holder) : false;
}

static bool check_event(const Profile *profile, uint32_t event, const Query *query, Error *error)
{
    const char *weight = query_weight_field(query), *split = query_split_field(query);
    if (split && !event_field(profile, event, split))
        return fail_unknown(profile, event, split, error);
    const EventField *field = weight ? event_field(profile, event, weight) : NULL;
    if (weight && !field)
        return fail_unknown(profile, event, weight, error);
    return !field || field_is_number(field) ||
           fail(error, "the field %s is no number, so it cannot be a weight", weight);
}

bool event_fields_check(const Profile *profile, const EventChoice *events, const Query *query, Error *error)
{
    for (uint32_t i = 1; i < events->count; i++)
        if (check_event(profile, events->items[i], query, &(Error){0}))
            return true;
    return check_event(profile, events->items[0], query, error);
}

void event_fields_choose_event(const Profile *profile, Query *query)
{
    if (query->event || query->events || query->ratio || !query_names_fields(query))
        return;
    const Event *chosen = NULL;
    vec_foreach (format, &profile->formats) {
        const Event *event = &profile->events.items[format->event];
        if ((!chosen || (event->sample_count && !chosen->sample_count)) &&
            check_event(profile, format->event, query, &(Error){0}))
            chosen = event;
    }
    query->event = chosen ? chosen->name : NULL;
}

void event_fields_drop_missing(const Profile *profile, uint32_t event, Query *query)
{
    const char *weight = query_weight_field(query), *split = query_split_field(query);
    const EventField *field = weight ? event_field(profile, event, weight) : NULL;
    if (weight && !(field && field_is_number(field)))
        query->weight = WEIGHT_PERIOD;
    if (split && !event_field(profile, event, split))
        query->split_by = SPLIT_NONE;
}

const char *event_next_split_field(const Profile *profile, uint32_t event, const char *after)
{
    const Format *format = event_format(profile, event);
    const EventField *previous = format && after ? format_field(format, after) : NULL;
    if (!format || (after && !previous))
        return NULL;
    for (const EventField *field = previous ? previous + 1 : format->items; field < format->items + format->count;
         field++)
        if (field->kind != VALUE_ADDRESS && field->kind != VALUE_ARRAY && !field_is_internal(field))
            return field->name;
    return NULL;
}
