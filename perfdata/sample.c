#include "perfdata/sample.h"

static inline RawArray take_array(Cursor *body, uint64_t count, size_t item_size)
{
    const uint8_t *bytes = cursor_take_array(body, count, item_size);
    return (RawArray){bytes, bytes ? (size_t)count : 0};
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

static RawArray take_counters(Cursor *body, uint64_t read_format)
{
    uint64_t count = 1;
    if (read_format & READ_GROUP) {
        count = cursor_u64(body);
        cursor_take_array(body, words_for(read_format, READ_TIME_ENABLED | READ_TIME_RUNNING), 8);
    }
    RawArray counters = take_array(body, count, 8 * counter_words(read_format));
    return read_format & READ_ID ? counters : (RawArray){0};
}

CounterReading sample_counter(const RawSample *sample, size_t index)
{
    uint64_t format = sample->attr->read_format;
    size_t first = index * counter_words(format);
    return (CounterReading){sample_word(sample, sample->counters, first + words_before_id(format)),
                            sample_word(sample, sample->counters, first)};
}

static RawArray take_call_stack(Cursor *body, uint64_t branch_sample_type)
{
    uint64_t count = cursor_u64(body);
    if (branch_sample_type & BRANCH_HW_INDEX)
        cursor_u64(body);
    RawArray branches = take_array(body, count, BRANCH_ENTRY_SIZE);
    if (branch_sample_type & BRANCH_COUNTERS)
        cursor_take_array(body, count, 8);
    return branch_sample_type & BRANCH_CALL_STACK ? branches : (RawArray){0};
}

static RawArray take_dump(Cursor *body)
{
    RawArray dump = take_array(body, cursor_u64(body), 1);
    uint64_t valid = dump.count ? cursor_u64(body) : 0;
    return (RawArray){dump.bytes, (size_t)MIN(dump.count, valid)};
}

/* perf writes an off-CPU sample's task as one number. The process is its upper half in a sample of one wait, and its
 * lower half in the summaries that end the recording, which are told by their made-up times. */
static void set_off_cpu_task(RawSample *sample, uint64_t task)
{
    bool is_summary = sample->time >> 32 == UINT32_MAX;
    sample->pid = sample_half(task, !is_summary);
    sample->tid = sample_half(task, is_summary);
}

/* Newer perf passes an off-CPU sample's real fields as raw data. */
static void adopt_off_cpu_data(Cursor raw, RawSample *sample)
{
    uint64_t task = cursor_u64(&raw), period = cursor_u64(&raw);
    RawArray chain = take_array(&raw, cursor_u64(&raw), 8);
    if (raw.overrun || !period)
        return;
    set_off_cpu_task(sample, task);
    sample->period = period;
    sample->chain = chain;
    sample->mode = MISC_USER;
    sample->ip = chain.count > 1 ? sample_word(sample, chain, 1) : 0;
}

bool sample_decode_other_fields(const uint8_t *at, const uint8_t *end, RawSample *sample)
{
    const EventAttr *attr = sample->attr;
    uint64_t type = attr->sample_type;
    Cursor body = {at, end, sample->big_endian, false};
    /* Older perf puts that number where the kernel has two of 32 bits. */
    if (attr->is_off_cpu && sample->big_endian)
        set_off_cpu_task(sample, (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->tid);
    if (type & SAMPLE_READ)
        sample->counters = take_counters(&body, attr->read_format);
    if (type & SAMPLE_CALLCHAIN)
        sample->chain = take_array(&body, cursor_u64(&body), 8);
    if (type & SAMPLE_RAW) {
        sample->raw = take_array(&body, cursor_u32(&body), 1);
        if (attr->is_off_cpu)
            adopt_off_cpu_data(cursor_over(sample->raw.bytes, sample->raw.count, sample->big_endian), sample);
    }
    if (type & SAMPLE_BRANCH_STACK)
        sample->call_stack = take_call_stack(&body, attr->branch_sample_type);
    uint64_t abi = type & SAMPLE_REGS_USER ? cursor_u64(&body) : 0;
    /* An ABI from the future may add data of unknown length. */
    if (abi > REGS_ABI_64)
        return !body.overrun;
    sample->register_abi = (uint8_t)abi;
    if (abi)
        sample->registers = take_array(&body, attr->register_count, 8);
    prefetch(sample->registers.bytes, 0, sample->registers.count * 8);
    if (type & SAMPLE_STACK_USER)
        sample->dump = take_dump(&body);
    return !body.overrun;
}
