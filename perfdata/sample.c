#include "perfdata/sample.h"

static inline Span take_span(Cursor *body, uint64_t count, size_t item_size)
{
    const uint8_t *bytes = cursor_take_array(body, count, item_size);
    return (Span){bytes, bytes ? (size_t)count : 0};
}

static size_t words_for(uint64_t read_format, uint64_t fields)
{
    return (size_t)__builtin_popcountll(read_format & fields);
}

/* Outside a group, the times lie between a counter's value and its id. */
static size_t words_before_id(uint64_t read_format)
{
    return 1 + (read_format & READ_GROUP ? 0 : words_for(read_format, READ_TIME_ENABLED | READ_TIME_RUNNING));
}

static size_t counter_words(uint64_t read_format)
{
    return words_before_id(read_format) + words_for(read_format, READ_ID | READ_LOST);
}

static Span take_counters(Cursor *body, uint64_t read_format)
{
    uint64_t count = 1;
    if (read_format & READ_GROUP) {
        count = cursor_u64(body);
        cursor_take_array(body, words_for(read_format, READ_TIME_ENABLED | READ_TIME_RUNNING), 8);
    }
    Span counters = take_span(body, count, 8 * counter_words(read_format));
    return read_format & READ_ID ? counters : (Span){0};
}

CounterReading sample_counter(const RawSample *sample, size_t index)
{
    uint64_t format = sample->attr->read_format;
    size_t first = index * counter_words(format);
    return (CounterReading){sample_word(sample, sample->counters, first + words_before_id(format)),
                            sample_word(sample, sample->counters, first)};
}

static Span take_call_stack(Cursor *body, uint64_t branch_sample_type)
{
    uint64_t count = cursor_u64(body);
    if (branch_sample_type & BRANCH_HW_INDEX)
        cursor_u64(body);
    Span branches = take_span(body, count, BRANCH_ENTRY_SIZE);
    if (branch_sample_type & BRANCH_COUNTERS)
        cursor_take_array(body, count, 8);
    return branch_sample_type & BRANCH_CALL_STACK ? branches : (Span){0};
}

static Span take_dump(Cursor *body)
{
    Span dump = take_span(body, cursor_u64(body), 1);
    uint64_t valid = dump.count ? cursor_u64(body) : 0;
    return (Span){dump.bytes, (size_t)MIN(dump.count, valid)};
}

static inline int32_t half_of(uint64_t word, bool is_high)
{
    return (int32_t)(uint32_t)(is_high ? word >> 32 : word);
}

/* Newer perf passes an off-CPU sample's real fields as raw data. */
static void adopt_off_cpu_data(Cursor raw, RawSample *sample)
{
    uint64_t task = cursor_u64(&raw), period = cursor_u64(&raw);
    Span chain = take_span(&raw, cursor_u64(&raw), 8);
    if (raw.overrun || !period)
        return;
    sample->pid = half_of(task, raw.big_endian);
    sample->tid = half_of(task, !raw.big_endian);
    sample->period = period;
    sample->chain = chain;
    sample->mode = MISC_USER;
    sample->ip = chain.count > 1 ? sample_word(sample, chain, 1) : 0;
}

/* The word of a field, or `absent`. The caller has made sure that there is room. */
static inline uint64_t next_word(const uint8_t **at, bool is_present, bool big_endian, uint64_t absent)
{
    if (!is_present)
        return absent;
    *at += 8;
    return load_u64(*at - 8, big_endian);
}

static void decode_fixed_fields(const uint8_t *at, const EventAttr *attr, bool big, RawSample *sample)
{
    uint64_t type = attr->sample_type;
    next_word(&at, type & SAMPLE_IDENTIFIER, big, 0);
    sample->ip = next_word(&at, type & SAMPLE_IP, big, 0);
    uint64_t task = next_word(&at, type & SAMPLE_TID, big, UINT64_MAX);
    sample->pid = half_of(task, big);
    sample->tid = half_of(task, !big);
    sample->time = next_word(&at, type & SAMPLE_TIME, big, 0);
    next_word(&at, type & SAMPLE_ADDR, big, 0);
    next_word(&at, type & SAMPLE_ID, big, 0);
    next_word(&at, type & SAMPLE_STREAM_ID, big, 0);
    sample->cpu = half_of(next_word(&at, type & SAMPLE_CPU, big, UINT64_MAX), big);
    sample->period = next_word(&at, type & SAMPLE_PERIOD, big, attr->period);
}

bool sample_decode(const Events *events, const Record *record, RawSample *sample)
{
    Cursor body = record->body;
    uint32_t event = events->attrs.count == 1 ? 0 : events_of_sample(events, record->body);
    if (event == NONE)
        return false;
    const EventAttr *attr = &events->attrs.items[event];
    uint64_t type = attr->sample_type;
    const uint8_t *fixed_fields = cursor_take(&body, attr->fixed_size);
    if (!fixed_fields)
        return false;
    sample->attr = attr;
    sample->event = event;
    sample->big_endian = body.big_endian;
    sample->mode = record->misc & MISC_MODE_MASK;
    sample->register_abi = 0;
    sample->counters = sample->chain = sample->call_stack = sample->registers = sample->dump = (Span){0};
    decode_fixed_fields(fixed_fields, attr, body.big_endian, sample);
    if (type & SAMPLE_READ)
        sample->counters = take_counters(&body, attr->read_format);
    if (type & SAMPLE_CALLCHAIN)
        sample->chain = take_span(&body, cursor_u64(&body), 8);
    if (type & SAMPLE_RAW) {
        Cursor raw = cursor_slice(&body, cursor_u32(&body));
        if (attr->is_off_cpu)
            adopt_off_cpu_data(raw, sample);
    }
    if (type & SAMPLE_BRANCH_STACK)
        sample->call_stack = take_call_stack(&body, attr->branch_sample_type);
    uint64_t abi = type & SAMPLE_REGS_USER ? cursor_u64(&body) : 0;
    /* An ABI from the future may add data of unknown length. */
    if (abi > REGS_ABI_64)
        return !body.overrun;
    sample->register_abi = (uint8_t)abi;
    if (abi)
        sample->registers = take_span(&body, attr->register_count, 8);
    if (type & SAMPLE_STACK_USER)
        sample->dump = take_dump(&body);
    return !body.overrun;
}
