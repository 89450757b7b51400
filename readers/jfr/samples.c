#include "readers/jfr/samples.h"

#include "base/limits.h"
#include "base/text.h"
#include "readers/jfr/waits.h"

/* A type of event in one chunk. */
typedef struct {
    const JfrType *type;
    EventType roles;
    uint32_t event;
    bool is_named; /* by the user, who then gets it even without stacks */
    bool is_thread_dump;
    bool is_shown_alone;
    Cursor last_values; /* neighbours often have the same */
    uint32_t last_raw_data;
    uint32_t unread; /* events that were only counted */
} EventPlan;

/* One event. */
typedef struct {
    const JfrChunk *chunk;
    EventPlan *plan;
    const uint8_t *starts[LIMIT_JFR_FIELDS], *end;
} EventValues;

static inline __attribute__((always_inline)) JfrValue value_in(const EventValues *record, uint32_t field)
{
    return jfr_found_value(record->chunk, record->plan->type, record->starts, field);
}

static inline uint64_t amount_in(const EventValues *record, uint32_t field)
{
    const int64_t amount =
        field == NONE ? 0 : jfr_quantity(record->chunk, &record->plan->type->items[field], record->starts[field]);
    return (uint64_t)MAX(amount, 0);
}

static const char *text_of(JfrSamples *samples, const JfrChunk *chunk, JfrValue value)
{
    if (value.constant && value.constant->text)
        return value.constant->text;
    samples->text.count = 0;
    jfr_add_text(chunk, value, &samples->text);
    const char *text = buffer_string(&samples->text);
    return value.constant ? value.constant->text = intern_name(&samples->job->draft->strings, text) : text;
}

/* A virtual thread has only Java's id, which is moved out of the way of the system's. */
static uint32_t thread_of(JfrSamples *samples, const JfrChunk *chunk, JfrValue thread)
{
    enum { FIRST_VIRTUAL_TID = 1000000000 };
    if (thread.constant && thread.constant->id < samples->job->draft->threads.count)
        return thread.constant->id;
    const uint64_t java_id = (uint64_t)jfr_number(chunk, jfr_member(chunk, thread, "javaThreadId"), true);
    const bool is_virtual = jfr_number(chunk, jfr_member(chunk, thread, "virtual"), false);
    uint64_t tid = (uint64_t)jfr_number(chunk, jfr_member(chunk, thread, "osThreadId"), true);
    if (is_virtual || (!tid && java_id))
        tid = FIRST_VIRTUAL_TID + java_id % FIRST_VIRTUAL_TID;
    const char *name = text_of(samples, chunk, thread);
    const uint32_t id = named_thread(&samples->tables, samples->settings.pid, (int32_t)(tid & INT32_MAX),
                                     *name        ? name
                                     : is_virtual ? "virtual"
                                                  : NULL);
    if (thread.constant)
        thread.constant->id = id;
    return id;
}

static void add_field(JfrSamples *samples, const EventValues *record, uint32_t index)
{
    const JfrField *field = &record->plan->type->items[index];
    if (field->is_array)
        return;
    if (field->content == JFR_ADDRESS)
        sample_fields_add_address(&samples->fields, field->name,
                                  (uint64_t)jfr_number(record->chunk, value_in(record, index), true));
    else if (field->type->kind <= JFR_BYTE && field->type->kind != JFR_CHAR)
        sample_fields_add_number(&samples->fields, field->name,
                                 jfr_quantity(record->chunk, field, record->starts[index]));
    else
        sample_fields_add_text(&samples->fields, field->name, text_of(samples, record->chunk, value_in(record, index)));
}

static uint32_t fields_of(JfrSamples *samples, const EventValues *record)
{
    EventPlan *plan = record->plan;
    if (plan->roles.first_value == plan->type->count)
        return 0;
    const uint8_t *values = record->starts[plan->roles.first_value];
    const size_t size = (size_t)(record->end - values);
    if (size == cursor_left(&plan->last_values) && memcmp(values, plan->last_values.at, size) == 0)
        return plan->last_raw_data;
    for (uint32_t i = plan->roles.first_value; i < plan->type->count; i++)
        if (event_type_has_value(&plan->roles, i))
            add_field(samples, record, i);
    plan->last_values = cursor_over(values, size, true);
    return plan->last_raw_data = sample_fields_finish(&samples->fields, plan->event);
}

typedef struct {
    uint32_t event;
    uint64_t weight;
} Weight;

static bool set_weight(void *context, Sample *sample)
{
    const Weight *weight = context;
    if (sample->event == weight->event)
        sample->weight = weight->weight * (1 + (uint64_t)sample->merged);
    return true;
}

static bool tells_state(JfrSamples *samples, const EventValues *record)
{
    const char *state = text_of(samples, record->chunk, value_in(record, record->plan->roles.state));
    return *state && strcmp(state, "STATE_DEFAULT") != 0;
}

static uint64_t period_of(JfrSamples *samples, const EventValues *record, uint64_t time)
{
    const JfrSettings *settings = &samples->settings;
    const EventType *roles = &record->plan->roles;
    const bool is_wall = settings->mixes_wall_samples && roles->sampler == SAMPLER_JAVA && tells_state(samples, record);
    const uint64_t period = jfr_period(settings, is_wall ? SAMPLER_WALL : roles->sampler, time);
    JfrEvent *known = &samples->events.items[record->plan->event];
    if (period && !known->event.period) { /* earlier chunks did not tell it */
        samples_edit(&samples->job->draft->samples, set_weight, &(Weight){record->plan->event, period});
        known->event.period = jfr_period(settings, roles->sampler, time);
        known->event.unit = settings->counts_events && roles->sampler == SAMPLER_JAVA ? UNIT_COUNT : UNIT_NANOSECONDS;
    }
    return period;
}

/* 0 if it is not known. */
static uint64_t weight_of(JfrSamples *samples, const EventValues *record, uint64_t time)
{
    const EventType *roles = &record->plan->roles;
    if (roles->weighing == BY_PERIOD) {
        const uint64_t repeats = amount_in(record, roles->repeats);
        return period_of(samples, record, time) * MAX(repeats, 1);
    }
    const uint64_t weight = amount_in(record, roles->weight);
    return weight ? weight : amount_in(record, roles->other_weight);
}

static void add_wait(JfrSamples *samples, const Sample *sample, uint64_t duration)
{
    samples->has_waits = true;
    if (samples->job->draft->has & NEEDS_DERIVED_EVENTS)
        builder_add_wait(samples->job->draft, (Interval){sample->time, duration, sample->stack, sample->thread,
                                                         .cpu = NO_CPU, .state = STATE_BLOCKED});
}

static void keep_thread_dump(JfrSamples *samples, const EventValues *record, Sample sample)
{
    samples->text.count = 0;
    jfr_add_string(record->chunk, value_in(record, jfr_field_named(record->plan->type, "result")), &samples->text);
    vec_push(&samples->dumps, (ThreadDump){sample, xstrdup(buffer_string(&samples->text))});
}

static void add_row(JfrSamples *samples, Sample sample)
{
    Profile *draft = samples->job->draft;
    if (draft->has & NEEDS_SINGLE_SAMPLES)
        builder_add_sample(draft, sample);
    else
        sample_merger_add(&samples->merger, &draft->samples, &sample, 1);
}

static void add_sample(JfrSamples *samples, const EventValues *record)
{
    Profile *draft = samples->job->draft;
    const Needs needs = draft->has;
    const JfrChunk *chunk = record->chunk;
    const EventType *roles = &record->plan->roles;
    Sample sample = {jfr_time(chunk, (uint64_t)jfr_number(chunk, value_in(record, roles->time), true)),
                     .stack = jfr_stack(&samples->stacks, chunk, value_in(record, roles->stack)),
                     .thread = thread_of(samples, chunk, value_in(record, roles->thread)), .cpu = NO_CPU,
                     .event = (uint16_t)record->plan->event};
    sample.weight = record->plan->is_thread_dump ? 0 : weight_of(samples, record, sample.time);
    samples->events.items[sample.event].has_weight |= sample.weight > 0;
    samples->events.items[sample.event].is_wanted |= sample.stack != NONE || record->plan->is_named;
    if (record->plan->is_thread_dump) {
        keep_thread_dump(samples, record, sample);
        return;
    }
    if (sample.stack == NONE)
        sample.stack = named_stack(&samples->tables, NULL, 0, END_RECORDED);
    if (roles->is_wait)
        add_wait(samples, &sample, amount_in(record, roles->duration));
    if (needs & NEEDS_FIELDS)
        sample.raw_data = fields_of(samples, record);
    add_row(samples, sample);
    if (record->plan->is_shown_alone && samples->events.items[sample.event].is_wanted)
        samples->shown = sample.event;
}

/* Once the event to be shown has a sample, no other can take its place. */
static bool is_only_counted(const JfrSamples *samples, uint32_t event)
{
    return samples->shown != NONE && event != samples->shown && samples->events.items[event].is_wanted;
}

static void add_unread(JfrSamples *samples, const EventPlan *plan)
{
    add_row(samples, (Sample){.stack = named_stack(&samples->tables, NULL, 0, END_RECORDED),
                              .thread = named_thread(&samples->tables, samples->settings.pid, 0, NULL),
                              .merged = plan->unread - 1,
                              .cpu = NO_CPU,
                              .event = (uint16_t)plan->event});
}

/* NONE past the limit. */
static uint32_t event_named(JfrSamples *samples, const char *name)
{
    Profile *draft = samples->job->draft;
    name = intern_name(&draft->strings, name);
    uint32_t event = map_get(&samples->events_by_name, (uintptr_t)name, 0);
    if (event == NONE && samples->events.count < LIMIT_EVENTS - 1) {
        vec_push(&samples->events, (JfrEvent){.event = {name, .call_graph = CALL_GRAPH_FP}});
        event = builder_add_event(draft, vec_last(&samples->events).event);
        map_set(&samples->events_by_name, (uintptr_t)name, 0, event);
    }
    return event;
}

static void make_plan(JfrSamples *samples, const JfrType *type, EventPlan *plan)
{
    *plan = (EventPlan){type, jfr_event_type_describe(type), .event = NONE};
    plan->is_named = text_equal(type->name, samples->job->event) || text_equal(type->name, samples->job->span_event);
    plan->is_thread_dump = text_equal(type->name, JFR_THREAD_DUMP);
    if (plan->roles.stack != NONE || plan->is_named)
        plan->event = event_named(samples, type->name);
    plan->is_shown_alone = samples->job->shows_one_event &&
                           (samples->job->event ? text_equal(type->name, samples->job->event) : plan->event == 0);
    if (plan->event != NONE && plan->roles.weighing != BY_PERIOD)
        samples->events.items[plan->event].event.unit = (uint8_t)plan->roles.unit;
}

bool jfr_samples_add_chunk(JfrSamples *samples, const JfrChunk *chunk, Error *error)
{
    jfr_settings_read(&samples->settings, chunk);
    if (samples->settings.pid) /* the launcher's thread runs no Java, but the process goes by its name */
        named_thread(&samples->tables, samples->settings.pid, samples->settings.pid, "java");
    jfr_stacks_start_chunk(&samples->stacks);
    AUTO_FREE EventPlan *plans = xcalloc(chunk->metadata.types.count, sizeof *plans);
    EventValues record = {chunk, .plan = NULL};
    Cursor events = chunk->events, body;
    for (uint64_t id; !progress_cancelled(samples->job->progress) && jfr_take_event(&events, &id, &body);) {
        const JfrType *type = jfr_event_type(chunk, id);
        samples->unreadable += !type && id > JFR_CHECKPOINT;
        if (!type)
            continue;
        record.plan = &plans[type->index];
        if (!record.plan->type)
            make_plan(samples, type, record.plan);
        if (record.plan->roles.stack == NONE && !record.plan->is_named)
            continue;
        if (record.plan->event == NONE)
            return fail(error, "it has more than %d types of event, which is the limit", LIMIT_EVENTS - 1);
        if (samples->count++ >= LIMIT_SAMPLES / 2)
            return fail(error, "it has more than %d events, which is the limit", LIMIT_SAMPLES / 2);
        if (is_only_counted(samples, record.plan->event)) {
            record.plan->unread++;
            continue;
        }
        jfr_find_fields(&body, type, record.starts);
        record.end = body.at;
        if (body.overrun)
            samples->unreadable++;
        else
            add_sample(samples, &record);
    }
    for (size_t i = 0; i < chunk->metadata.types.count; i++)
        if (plans[i].unread)
            add_unread(samples, &plans[i]);
    return true;
}

void jfr_samples_start(JfrSamples *samples, ReadJob *job, Run run)
{
    /* The first that a recording has is its default. */
    static const char *const first_events[] = {
        "jdk.ExecutionSample",           "jdk.CPUTimeSample", "profiler.WallClockSample", "jdk.ObjectAllocationSample",
        "jdk.ObjectAllocationInNewTLAB", "profiler.Malloc",   "jdk.JavaMonitorEnter"};
    *samples = (JfrSamples){job, named_start(job->draft, run), .stacks.methods.tables = &samples->tables,
                            .fields.draft = job->draft, .shown = NONE};
    for (size_t i = 0; i < ARRAY_LENGTH(first_events); i++)
        event_named(samples, first_events[i]);
}

/* Many types have a duration that is always 0, and a period is not always told. Those events are counted. */
static bool count_if_weightless(void *context, Sample *sample)
{
    const JfrSamples *samples = context;
    if (!samples->events.items[sample->event].has_weight)
        sample->weight = 1 + (uint64_t)sample->merged;
    return true;
}

void jfr_samples_finish(JfrSamples *samples)
{
    Profile *draft = samples->job->draft;
    bool is_kept[LIMIT_EVENTS] = {false}, has_any = false;
    thread_dumps_add_samples(&samples->dumps, &samples->stacks, samples->settings.pid);
    samples_edit(&draft->samples, count_if_weightless, samples);
    for (uint32_t i = 0; i < samples->events.count; i++) {
        const JfrEvent *known = &samples->events.items[i];
        Event *event = &draft->events.items[i];
        event->period = MAX(known->event.period, 1);
        event->unit = known->has_weight ? known->event.unit : UNIT_COUNT;
        has_any |= is_kept[i] = known->is_wanted;
    }
    is_kept[0] |= !has_any;
    if (draft->waits.count) {
        is_kept[draft->events.count] = true;
        jfr_add_off_cpu(draft);
    }
    builder_keep_events(draft, is_kept);
}

void jfr_samples_free(JfrSamples *samples)
{
    named_free(&samples->tables);
    jfr_settings_free(&samples->settings);
    jfr_stacks_free(&samples->stacks);
    thread_dumps_free(&samples->dumps);
    sample_merger_free(&samples->merger);
    sample_fields_free(&samples->fields);
    vec_free(&samples->events);
    map_free(&samples->events_by_name);
    vec_free(&samples->text);
}
