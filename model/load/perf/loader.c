#include "model/load/perf/loader.h"

#include "base/text.h"
#include "model/load/load_warnings.h"
#include "model/load/waits/waits.h"

#include <inttypes.h>

static Unit unit_of(const EventAttr *attr)
{
    return event_role(attr) == ROLE_CLOCK || attr->is_off_cpu ? UNIT_NANOSECONDS : UNIT_COUNT;
}

/* A tracepoint that only its format names can also be asked for by its number. */
static const char *name_of(const Loader *loader, const EventAttr *attr)
{
    AUTO_FREE char *by_number = xprintf("tracepoint-%" PRIu64, attr->config);
    bool is_asked = attr->type == EVENT_TRACEPOINT && !attr->is_named && text_equal(attr->name, attr->tracepoint) &&
                    text_equal(loader->options->event, by_number);
    return is_asked ? loader->options->event : attr->name;
}

void describe_recording(const Loader *loader)
{
    Recording *recording = loader->recording;
    const RecordingOrigin *origin = &recording->origin;
    const Arch *arch = loader->machine ? loader->machine->arch : NULL;
    builder_describe_first_run(
        loader->draft, (Run){.host = origin->host,
                             .kernel_release = origin->kernel_release,
                             .perf_version = origin->perf_version,
                             .arch = origin->arch || !arch ? origin->arch : arch->name,
                             .cpu = origin->cpu,
                             .command = origin->command,
                             .clock_start = origin->clock_start,
                             .aux_kind = recording->aux_kind,
                             .can_unwind = arch,
                             .has_waits = recording_has_waits(recording),
                             .last_exit = MAX(recording->last_end_time, recording->switch_log.coverage.time_range.end),
                             .lost_records = recording->lost_records,
                             .lost_samples = recording->lost_samples});
    vec_foreach (attr, &recording->events.attrs) {
        CallGraph kind = attr->sample_type & SAMPLE_STACK_USER && attr->dump_size ? CALL_GRAPH_DWARF
                         : attr->branch_sample_type & BRANCH_CALL_STACK           ? CALL_GRAPH_LBR
                         : attr->sample_type & SAMPLE_CALLCHAIN                   ? CALL_GRAPH_FP
                                                                                  : CALL_GRAPH_NONE;
        builder_add_event(loader->draft,
                          (Event){name_of(loader, attr), attr->period, attr->is_frequency, (uint8_t)kind,
                                  (uint8_t)unit_of(attr), attr->max_stack, attr->dump_size, .derivation = RECORDED});
    }
    if (loader->options->stitch)
        loader->draft->is_stitched = true;
}

/* The kernel's addresses in no mapping and the user's are one row and one filter's choice. */
static void join_unmapped(Profile *draft)
{
    for (uint32_t dso = 0, first = NONE; dso < draft->dsos.count; dso++) {
        if (dso_is_unmapped(&draft->dsos.items[dso])) {
            first = MIN(first, dso);
            draft->dsos.items[dso].family = first;
        }
    }
}

void complete_draft(Profile *draft, const LoadOptions *options)
{
    join_unmapped(draft);
    if (options->stitch)
        warn_of_futile_stitching(draft);
}
