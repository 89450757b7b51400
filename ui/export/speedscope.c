/* speedscope's own format: a sampled profile for each thread, in time order. */
#include "ui/export/export.h"

#include "base/decimal.h"
#include "base/sort.h"
#include "ui/text/json.h"
#include "ui/text/script.h"
#include "ui/text/words.h"

#include <inttypes.h>

typedef struct {
    uint64_t thread, sample;
} ThreadSample;

/* As text, with a comma after it. */
typedef struct {
    char text[11];
    uint8_t length; /* 0 until it is needed */
} FrameNumber;

typedef struct {
    const Result *result;
    WeightKind weight;
    Output *output;
    FrameNumber *numbers; /* two for each key: the second is for inferred frames */
    uint32_t frame_count;
    Buffer frames;
    IndexVec samples; /* thread by thread */
} Writer;

static FrameNumber add_frame(Writer *writer, Key key, bool is_inferred)
{
    const Result *result = writer->result;
    const uint32_t number = writer->frame_count++;
    AUTO_BUFFER name = {0};
    add_key_title(result, key, true, &name);
    buffer_add(&name, is_inferred ? " (inferred)" : "");
    buffer_add(&writer->frames, number ? ",\n{\"name\":" : "{\"name\":");
    json_add_string(&writer->frames, buffer_string(&name));
    uint32_t frame = result->entries[key].frame;
    const char *file = result->query.group_by == GROUP_DSO ? NULL : frame_file(result->profile, frame);
    buffer_add(&writer->frames, ",\"file\":");
    json_add_string(&writer->frames, file ? file : frame_dso(result->profile, frame)->path);
    bool has_one_line = file && (result->query.group_by == GROUP_LINE || result->query.group_by == GROUP_ADDRESS);
    buffer_printf(&writer->frames, has_one_line ? ",\"line\":%" PRIu32 "}" : "}",
                  frame_line(result->profile, frame).number);
    AUTO_FREE char *digits = xprintf("%" PRIu32 ",", number);
    FrameNumber spelled = {.length = (uint8_t)strlen(digits)};
    memcpy(spelled.text, digits, spelled.length);
    return spelled;
}

static void write_stack(Writer *writer, const PathFrames *frames)
{
    const Result *result = writer->result;
    Buffer *text = &writer->output->text;
    vec_reserve(text, frames->count * sizeof(FrameNumber));
    char *end = text->items + text->count;
    for (size_t depth = frames->count; depth--;) {
        const Key key = key_at(result, frames->items[depth]);
        const bool is_inferred = path_frame_is_inferred(&result->paths, frames->items[depth]);
        FrameNumber *number = &writer->numbers[2 * (size_t)key + is_inferred];
        if (!number->length)
            *number = add_frame(writer, key, is_inferred);
        end = (char *)memcpy(end, number, sizeof *number) + number->length;
    }
    end[-1] = ']';
    text->count = (size_t)(end - text->items);
}

/* Neighbouring samples with one stack become one. */
static void write_thread(Writer *writer, const Thread *thread, Range samples)
{
    const Profile *profile = writer->result->profile;
    Buffer *text = &writer->output->text;
    AUTO_BUFFER name = {0};
    const Run *run = &profile->runs.items[thread->run];
    const bool has_threads = run_has(run, RUN_THREADS);
    const Unit unit = writer->weight == WEIGHT_SAMPLES ? UNIT_COUNT : export_unit(writer->result);
    if (has_threads) {
        add_thread_name(thread, &name);
        buffer_printf(&name, " %" PRId32 "/%" PRId32, thread->pid, thread->tid);
    }
    if (!has_threads || profile->runs.count > 1)
        buffer_printf(&name, has_threads ? " (%s)" : "%s", run->name);
    buffer_add(text, "{\"type\":\"sampled\",\"name\":");
    json_add_string(text, buffer_string(&name));
    buffer_printf(text, ",\"unit\":\"%s\",\"samples\":[", unit == UNIT_COUNT ? "none" : unit_name(unit));
    WordVec weights = {0};
    PathFrames frames = {0};
    uint32_t previous = NONE;
    uint64_t total = 0;
    for (size_t i = samples.start; i < samples.end && output_drain(writer->output); i++) {
        const PassingSamples at = passing_in_turn(writer->result, &writer->samples, i);
        const uint32_t path = at.path;
        if (path != previous) {
            buffer_add(text, previous == NONE ? "[" : ",[");
            path_list(&writer->result->paths, path, &frames);
            write_stack(writer, &frames);
            vec_push(&weights, 0);
        }
        uint64_t value = writer->weight == WEIGHT_SAMPLES ? 1 : at.sample.weight;
        vec_last(&weights) += value;
        total += value;
        previous = path;
    }
    buffer_add(text, "],\"weights\":[");
    unsigned decimals = writer->result->series.items->decimals;
    for (size_t i = 0; i < weights.count && output_drain(writer->output); i++) {
        buffer_add(text, i ? "," : "");
        buffer_add_fixed(text, weights.items[i], decimals);
    }
    buffer_add(text, "],\"startValue\":0,\"endValue\":");
    buffer_add_fixed(text, total, decimals);
    buffer_add(text, "}");
    vec_free(&weights);
    vec_free(&frames);
}

void export_speedscope(const Result *result, WeightKind weight, Output *output)
{
    VEC(ThreadSample) members = {0};
    foreach_passing (at, result)
        vec_push(&members, (ThreadSample){at.sample.thread, at.number});
    sort_by_leading_key(members.items, members.count, sizeof(ThreadSample));

    AUTO_FREE FrameNumber *numbers = xcalloc(2 * (size_t)result->key_count, sizeof *numbers);
    Writer writer = {result, weight, output, .numbers = numbers};
    vec_foreach (member, &members)
        vec_push(&writer.samples, (uint32_t)member->sample);
    Buffer *text = &output->text;
    buffer_add(
        text,
        "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"cgbrowse\",\"name\":");
    json_add_string(text, result_event(result)->name);
    buffer_add(text, ",\"profiles\":[\n");
    for (size_t first = 0, end; first < members.count; first = end) {
        end = vec_count_up_to(&members, thread, members.items[first].thread);
        buffer_add(text, first ? ",\n" : "");
        write_thread(&writer, &result->profile->threads.items[members.items[first].thread], (Range){first, end});
    }
    buffer_printf(text, "],\"shared\":{\"frames\":[\n%s]}}\n", buffer_string(&writer.frames));
    vec_free(&members);
    vec_free(&writer.samples);
    vec_free(&writer.frames);
}
