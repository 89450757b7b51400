#include "perfdata/blocked_threads.h"

#include "perfdata/switches.h"

/* The kernel's chain follows, and then the dump. */
typedef struct {
    uint64_t time, pc, sp;
    int32_t pid, tid;
    uint16_t register_abi, chain_length;
    uint32_t dump_size;
} Head;

void blocked_thread_encode(const BlockedThread *thread, Buffer *records)
{
    size_t frames = MIN(thread->kernel_frames.count, MOST_BLOCKED_KERNEL_FRAMES);
    size_t dump_size = MIN(thread->dump.count, MOST_BLOCKED_DUMP), padding = -dump_size % sizeof(uint64_t);
    Head head = {.time = thread->time,
                 .pc = thread->pc,
                 .sp = thread->sp,
                 .pid = thread->pid,
                 .tid = thread->tid,
                 .register_abi = thread->is_32_bit ? REGS_ABI_32 : REGS_ABI_64,
                 .chain_length = (uint16_t)frames,
                 .dump_size = (uint32_t)dump_size};
    AUTO_BUFFER note = {0};
    vec_append(&note, &head, sizeof head);
    for (size_t i = 0; i < frames; i++) {
        uint64_t address = thread->kernel_frames.items[i] - !i; /* the first of a chain is read as exact */
        vec_append(&note, &address, sizeof address);
    }
    vec_append(&note, thread->dump.items, dump_size);
    buffer_repeat(&note, 0, padding);
    note_add(records, NOTE_BLOCKED_THREAD, note.items, note.count);
}

static uint32_t event_of_switches(const Events *events)
{
    vec_foreach (attr, &events->attrs)
        if (event_role(attr) == ROLE_SWITCH && !attr->excludes_kernel && attr->clock == EVENT_CLOCK_MONOTONIC)
            return (uint32_t)(attr - events->attrs.items);
    return NONE;
}

bool blocked_thread_decode(const Events *events, const Record *record, EventAttr *attr, RawSample *sample)
{
    Cursor body = note_contents(record);
    *sample = (RawSample){attr, event_of_switches(events), body.big_endian, .cpu = -1};
    sample->time = cursor_u64(&body);
    sample->registers = (RawArray){cursor_take_array(&body, 2, sizeof(uint64_t)), 2};
    sample->pid = (int32_t)cursor_u32(&body);
    sample->tid = (int32_t)cursor_u32(&body);
    sample->register_abi = (uint8_t)cursor_u16(&body);
    sample->chain.count = cursor_u16(&body);
    sample->dump.count = cursor_u32(&body);
    sample->chain.bytes = cursor_take_array(&body, sample->chain.count, sizeof(uint64_t));
    sample->dump.bytes = cursor_take(&body, sample->dump.count);
    if (body.overrun || sample->event == NONE || !sample->time || sample->time >= TIME_MADE_UP)
        return false;
    sample->mode = sample->chain.count ? MISC_KERNEL : MISC_USER;
    sample->ip = sample_word(sample, sample->chain.count ? sample->chain : sample->registers, 0);
    *attr = events->attrs.items[sample->event];
    attr->sample_type = SAMPLE_TID | SAMPLE_TIME | SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER;
    attr->is_of_blocked_thread = true;
    return true;
}
