#include "model/load/perf/return_probes.h"

#include "perfdata/chunks.h"
#include "perfdata/tracepoints.h"

typedef struct {
    Machine *machine;
    VEC(TraceField) functions; /* by event; of size 0 for other events */
} ReturnLister;

static bool find_stack_pointer(const Arch *arch, const RawSample *sample, uint64_t *sp)
{
    size_t index = 0;
    for (unsigned bit = 0; bit < arch->bit_count && index < sample->registers.count; bit++) {
        if (!(sample->attr->register_mask >> bit & 1))
            continue;
        if (arch->slot_of_bit[bit] == arch->sp) {
            *sp = sample_word(sample, sample->registers, index);
            return true;
        }
        index++;
    }
    return false;
}

static void note_returns(void *context, size_t chunk, size_t worker, const RawSample *samples, size_t count)
{
    (void)chunk, (void)worker;
    const ReturnLister *lister = context;
    for (const RawSample *sample = samples; sample < samples + count; sample++) {
        int64_t function;
        if (sample->mode != MISC_USER || !trace_field_read(lister->functions.items[sample->event], sample, &function))
            continue;
        ProbeReturn entry = {(uint32_t)sample->tid, (uint64_t)function, sample->time, (uint64_t)function, sample->ip};
        find_stack_pointer(lister->machine->arch, sample, &entry.key);
        vec_push(&lister->machine->probe_returns, entry);
    }
}

void list_probe_returns(Recording *recording, Machine *machine)
{
    ReturnLister lister = {.machine = machine};
    bool has_probe = false, has_dumps = false;
    vec_foreach (attr, &recording->events.attrs) {
        bool is_probe = tracepoint_field(attr, "__probe_ret_ip").size;
        vec_push(&lister.functions, is_probe ? tracepoint_field(attr, "__probe_func") : (TraceField){0});
        has_probe |= is_probe;
        has_dumps |= attr->dump_size != 0;
    }
    machine->probe_returns.count = 0;
    if (has_probe && has_dumps && machine->arch) {
        bool wants_switches = recording->switch_log.is_wanted;
        recording->switch_log.is_wanted = false; /* the pass that unwinds lists them */
        recording_read_samples(recording, 1, machine->files->target.search->progress, 0, note_returns, &lister);
        recording->switch_log.is_wanted = wants_switches;
        probe_returns_sort(&machine->probe_returns);
    }
    vec_free(&lister.functions);
}
