#include "readers/pprof/labels.h"

#include "base/text.h"

#include <inttypes.h>

enum { ROLE_UNKNOWN, ROLE_PID, ROLE_TID, ROLE_COMM, ROLE_END, ROLE_NONE };
static const char *const keys_of_role[ROLE_NONE] = {[ROLE_PID] = "pid,process_id",
                                                    [ROLE_TID] = "tid,thread_id,thread id,thread.id",
                                                    [ROLE_COMM] =
                                                        "comm,thread,thread_name,thread name,thread.name,thread_comm",
                                                    [ROLE_END] = "end"};

static uint8_t role_of(PprofLabels *labels, uint64_t key)
{
    const PprofMessage *message = labels->message;
    if (key >= message->strings.count)
        return ROLE_NONE;
    if (!labels->roles)
        labels->roles = xcalloc(message->strings.count, 1);
    uint8_t *role = &labels->roles[key];
    if (*role == ROLE_UNKNOWN)
        for (*role = ROLE_PID; *role < ROLE_NONE && !list_contains(keys_of_role[*role], message->strings.items[key]);)
            ++*role;
    return *role;
}

/* An id may come as text. One that is too long for a thread's, as the address of a pthread is, is hashed. */
static int32_t id_of(const PprofLabel *label, const char *text)
{
    uint64_t number = label->number;
    if (text && !parse_unsigned(text, UINT64_MAX, &number))
        number = hash_text(text);
    return number <= INT32_MAX || number >= (uint64_t)NO_THREAD ? (int32_t)number
                                                                : (int32_t)(hash_mix(number) & INT32_MAX);
}

static LabelFacts find_facts(PprofLabels *labels)
{
    LabelFacts facts = {.end = END_RECORDED};
    int32_t ids[ROLE_COMM] = {0};
    const char *comm = NULL;
    bool has_tid = false;
    vec_foreach (label, &labels->key) {
        const char *text = label->text ? pprof_string(labels->message, label->text) : NULL;
        uint8_t role = role_of(labels, label->key);
        if (role < ROLE_COMM)
            ids[role] = id_of(label, text);
        else if (role == ROLE_COMM)
            comm = text;
        for (StackEnd end = 0; role == ROLE_END && end < END_KINDS; end++)
            facts.end = text_equal(text, stack_end_name(end)) ? end : facts.end;
        has_tid |= role == ROLE_TID;
        labels->has_threads |= role != ROLE_END;
    }
    /* Threads that have only names are numbered. */
    int32_t tid = has_tid ? ids[ROLE_TID] : ids[ROLE_PID] || !comm ? ids[ROLE_PID] : id_of(&(PprofLabel){0}, comm);
    facts.thread = named_thread(labels->tables, ids[ROLE_PID], tid, comm);
    return facts;
}

LabelFacts pprof_label_facts(PprofLabels *labels, const PprofSample *sample)
{
    labels->key.count = 0;
    vec_reserve(&labels->key, 1);
    vec_foreach (label, &sample->labels)
        if (role_of(labels, label->key) != ROLE_NONE)
            vec_push(&labels->key, *label);
    uint32_t id = intern(&labels->known, labels->key.items, labels->key.count * sizeof(PprofLabel));
    if (id == labels->facts.count)
        vec_push(&labels->facts, find_facts(labels));
    return labels->facts.items[id];
}

/* Returns the label after those of this one's key. Several values become one text. */
static const PprofLabel *add_field(PprofLabels *labels, const PprofLabel *first, const PprofLabel *end)
{
    const PprofLabel *next = first;
    labels->joined.count = 0;
    for (; next < end && next->key == first->key; next++) {
        const char *text = pprof_string(labels->message, next->text);
        buffer_add(&labels->joined, next > first ? "," : "");
        if (next->text)
            buffer_add(&labels->joined, text ? text : "?");
        else if (next > first || (next + 1 < end && next[1].key == first->key))
            buffer_printf(&labels->joined, "%" PRId64, (int64_t)next->number);
        labels->joined.count = MIN(labels->joined.count, LIMIT_NAME_LENGTH);
    }
    const char *name = pprof_string(labels->message, first->key);
    if (name && *name && labels->joined.count)
        sample_fields_add_text(&labels->fields, name, buffer_string(&labels->joined));
    else if (name && *name)
        sample_fields_add_number(&labels->fields, name, (int64_t)first->number);
    return next;
}

uint32_t pprof_label_fields(PprofLabels *labels, const PprofSample *sample, uint32_t event)
{
    if (!sample->labels.count || !(labels->fields.draft->has & NEEDS_FIELDS))
        return 0;
    for (const PprofLabel *label = sample->labels.items, *end = label + sample->labels.count; label < end;)
        label = add_field(labels, label, end);
    return sample_fields_finish(&labels->fields, event);
}

void pprof_labels_free(PprofLabels *labels)
{
    sample_fields_free(&labels->fields);
    free(labels->roles);
    vec_free(&labels->joined);
    interner_free(&labels->known);
    vec_free(&labels->facts);
    vec_free(&labels->key);
}
