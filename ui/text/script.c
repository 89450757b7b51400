#include "ui/text/script.h"
#include "model/query/filter/passing.h"

#include "base/text.h"
#include "ui/output_parts.h"
#include "ui/text/json.h"

#include <inttypes.h>

/* All of a frame's text but its runtime address is the same in every sample, so it is made once. */
typedef struct {
    size_t start, length;
    uint64_t address; /* of a frame, before any bias */
} Snippet;

/* One thread's. */
typedef struct {
    char apart[CACHE_LINE];
    const Result *result;
    const Profile *profile;
    const Options *options;
    AddressKind address;
    const IndexVec *samples;
    Snippet *snippets;        /* two for each frame: the second is for an inferred one */
    Snippet *thread_snippets; /* two for each: the second is for a sample on one line */
    Buffer snippet_text;
    PathFrames frames; /* of the sample */
    uint32_t depth;    /* of its stack */
} Printer;

static const char *event_name(const Printer *printer, const Sample *sample)
{
    const Event *event = &printer->profile->events.items[sample->event];
    return event->derivation ? result_event(printer->result)->name : event->name;
}

static const char *file_of_address(const Profile *profile, uint32_t frame)
{
    return frame_at(profile, frame)->line_is_from_name ? NULL : frame_file(profile, frame);
}

const char *script_frame_name(const Profile *profile, uint32_t frame)
{
    if (frame_at(profile, frame)->name)
        return frame_at(profile, frame)->name;
    if (dso_is_unmapped(frame_dso(profile, frame)))
        return "[unknown]";
    return frame_function(profile, location_plain_frame(frame_location(profile, frame)))->name;
}

void add_thread_name(const Thread *thread, Buffer *text)
{
    if (thread->comm && *thread->comm)
        buffer_add(text, thread->comm);
    else
        buffer_printf(text, ":%" PRId32, thread->tid);
}

void add_thread_title(const Profile *profile, const Thread *thread, Buffer *text)
{
    add_thread_name(thread, text);
    if (thread->pid != NO_THREAD) {
        buffer_add(text, " ");
        add_task_number(task_number(profile, thread_session(profile, thread), thread->tid), text);
    }
    buffer_add(text, thread_is_baseline(profile, thread) ? " old" : "");
}

static void make_text_snippet(const Printer *printer, uint32_t index, bool is_inferred, Buffer *text)
{
    const Profile *profile = printer->profile;
    const Frame *frame = frame_at(profile, index);
    const Location *location = frame_location(profile, index);
    const Dso *dso = frame_dso(profile, index);
    buffer_add(text, " ");
    buffer_add_safe(text, script_frame_name(profile, index));
    if (!dso_is_unmapped(dso) && !dso_kind_is_guest(dso->kind)) /* a guest's frame is named by its address */
        buffer_printf(text, "+0x%" PRIx64, location->address - location->start);
    buffer_add(text, " (");
    buffer_add_safe(text, frame->is_inlined ? "inlined" : dso->path);
    buffer_add(text, is_inferred ? ") (inferred)\n" : ")\n");
    if (!printer->options->srcline)
        return;
    const char *file = file_of_address(profile, index);
    buffer_add(text, "  ");
    buffer_add_safe(text, file ? file : "??");
    buffer_printf(text, ":%" PRIu32 "\n", frame_costly_line(profile, index));
}

static void make_json_snippet(const Printer *printer, uint32_t index, bool is_inferred, Buffer *text)
{
    const Profile *profile = printer->profile;
    const Frame *frame = frame_at(profile, index);
    const Location *location = frame_location(profile, index);
    const Dso *dso = frame_dso(profile, index);
    buffer_printf(text,
                  dso->has_file && !location_is_in_padding(location) ? "\",\"elf_address\":\"0x%" PRIx64 "\",\"dso\":"
                                                                     : "\",\"elf_address\":null,\"dso\":",
                  location->address);
    json_add_string(text, dso_is_unmapped(dso) ? NULL : dso->path);
    buffer_add(text, ",\"symbol\":");
    json_add_string(text, frame->name);
    buffer_printf(text, location->symbol ? ",\"offset\":%" PRIu64 : ",\"offset\":null",
                  location->address - location->start);
    buffer_printf(text, ",\"inlined\":%s,\"file\":", frame->is_inlined ? "true" : "false");
    const char *file = file_of_address(profile, index);
    json_add_string(text, file);
    buffer_printf(text, file ? ",\"line\":%" PRIu32 : ",\"line\":null", frame_line(profile, index).number);
    buffer_add(text, location->is_tail_call ? ",\"tail_call\":true" : "");
    buffer_add(text, is_inferred ? ",\"inferred\":true}" : "}");
}

static Snippet make_snippet(Printer *printer, uint32_t frame, bool is_inferred)
{
    const Location *location = frame_location(printer->profile, frame);
    const size_t start = printer->snippet_text.count;
    (printer->options->json ? make_json_snippet : make_text_snippet)(printer, frame, is_inferred,
                                                                     &printer->snippet_text);
    const bool is_offset =
        printer->address != ADDRESS_RUNTIME && (printer->address != ADDRESS_ELF || location_is_in_padding(location));
    return (Snippet){start, printer->snippet_text.count - start, is_offset ? location->file_offset : location->address};
}

static inline Snippet *snippet_at(const Printer *printer, PathFrame at)
{
    return &printer->snippets[2 * (size_t)at.frame + path_frame_is_inferred(&printer->result->paths, at)];
}

static void add_frame(Printer *printer, const Sample *sample, size_t index, Buffer *text)
{
    const PathFrame at = printer->frames.items[index];
    Snippet *snippet = snippet_at(printer, at);
    if (!snippet->length)
        *snippet = make_snippet(printer, at.frame, path_frame_is_inferred(&printer->result->paths, at));
    const uint64_t bias =
        printer->address != ADDRESS_RUNTIME || frame_is_made_up(printer->result, at.frame)
            ? 0
            : layout_bias(printer->profile, sample->layout, printer->depth - 1 - position_level(at.position));
    buffer_add_hex(text, snippet->address + bias, printer->options->json ? 0 : 16);
    vec_append(text, printer->snippet_text.items + snippet->start, snippet->length);
}

static void add_json_value(const EventField *field, Cursor bytes, Buffer *text)
{
    if (bytes.overrun) {
        buffer_add(text, "null");
    } else if (field->kind == VALUE_TEXT) {
        AUTO_FREE char *value = xstrndup((const char *)bytes.at, cursor_left(&bytes));
        json_add_string(text, value);
    } else if (field->kind == VALUE_ARRAY) {
        buffer_add(text, "[");
        field_add_numbers(field, bytes, text);
        buffer_add(text, "]");
    } else {
        field_add_numbers(field, bytes, text);
    }
}

static void add_json_fields(const Format *format, const RawData *data, Buffer *text)
{
    buffer_add(text, ",\"fields\":{");
    vec_foreach (field, format) {
        buffer_add(text, field == format->items ? "" : ",");
        json_add_string(text, field->name);
        buffer_add(text, ":");
        add_json_value(field, field_bytes(format, field, data), text);
    }
    buffer_add(text, "}");
}

static void add_json_wait(const Profile *profile, const Sample *sample, Buffer *text)
{
    buffer_printf(text, ",\"state\":\"%s\"", state_names[sample_state(sample)]);
    if (profile->events.items[sample->event].derivation == DERIVED_WOKEN_BY)
        buffer_printf(text, ",\"waiter\":%" PRId32, profile->threads.items[sample->wait->thread].tid);
}

static void add_json_sample(Printer *printer, const Sample *sample, Buffer *text)
{
    const Thread *thread = &printer->profile->threads.items[sample->thread];
    buffer_add(text, "{\"comm\":");
    json_add_string(text, thread->comm);
    buffer_printf(text, ",\"pid\":%" PRId32 ",\"tid\":%" PRId32, thread->pid, thread->tid);
    buffer_printf(text, sample->cpu == NO_CPU ? ",\"cpu\":null" : ",\"cpu\":%d", sample->cpu);
    if (printer->profile->runs.count > 1) {
        buffer_add(text, ",\"run\":");
        json_add_string(text, printer->profile->runs.items[thread->run].name);
    }
    uint64_t time = sample_recorded_time(printer->profile, sample);
    buffer_printf(text, time ? ",\"time\":%" PRIu64 ",\"event\":" : ",\"time\":null,\"event\":", time);
    json_add_string(text, event_name(printer, sample));
    buffer_printf(text, ",\"period\":%" PRIu64 ",\"end\":\"%s\",\"frames\":[", sample->weight,
                  stack_end_name(printer->result->paths.items[printer->frames.items->path].end));
    for (size_t index = 0; index < printer->frames.count; index++) {
        buffer_add(text, index ? ",{\"address\":\"0x" : "{\"address\":\"0x");
        add_frame(printer, sample, index, text);
    }
    buffer_add(text, "]");
    const RawData *data = sample_raw_data(printer->profile, sample);
    if (data)
        add_json_fields(&printer->profile->formats.items[data->format], data, text);
    if (printer->profile->events.items[sample->event].derivation)
        add_json_wait(printer->profile, sample, text);
    buffer_add(text, "}\n");
}

static void add_text_heading(Printer *printer, const Sample *sample, bool is_one_line, Buffer *text)
{
    enum { COMM_WIDTH = 16 };
    const Thread *thread = &printer->profile->threads.items[sample->thread];
    Snippet *snippet = &printer->thread_snippets[2 * (size_t)sample->thread + is_one_line];
    Buffer *snippets = &printer->snippet_text;
    if (!snippet->length) {
        AUTO_BUFFER comm = {0};
        add_thread_name(thread, &comm);
        snippet->start = snippets->count;
        buffer_repeat(snippets, ' ', is_one_line ? COMM_WIDTH - MIN(comm.count, COMM_WIDTH) : 0);
        buffer_add_safe(snippets, buffer_string(&comm));
        buffer_printf(snippets, " %5" PRId32 " ", thread->tid);
        snippet->length = snippets->count - snippet->start;
    }
    vec_append(text, snippets->items + snippet->start, snippet->length);
    if (sample->cpu != NO_CPU)
        buffer_printf(text, "[%03d] ", sample->cpu);
    uint64_t time = sample_recorded_time(printer->profile, sample);
    buffer_add_decimal(text, time / 1000000000, 5);
    /* The leading 1 keeps the zeros, and then becomes the point. */
    buffer_add_decimal(text, 1000000 + time / 1000 % 1000000, 0);
    text->items[text->count - 7] = '.';
    buffer_add(text, ": ");
    buffer_add_decimal(text, sample->weight, 10);
    buffer_add(text, " ");
    buffer_add_safe(text, event_name(printer, sample));
    buffer_add(text, is_one_line ? ": " : ": \n");
}

/* As in perf, a sample with no call graph takes one line, and so has no room for inline frames. */
static void add_text_sample(Printer *printer, const Sample *sample, Buffer *text)
{
    bool is_one_line = printer->profile->events.items[sample->event].call_graph == CALL_GRAPH_NONE &&
                       !printer->options->srcline && !printer->result->query.split_by;
    add_text_heading(printer, sample, is_one_line, text);
    if (is_one_line) {
        buffer_add(text, " ");
        add_frame(printer, sample, printer->frames.count - 1, text);
        return;
    }
    for (size_t i = 0; i < printer->frames.count; i++) {
        vec_push(text, '\t');
        add_frame(printer, sample, printer->result->query.order == ORDER_CALLEE ? i : printer->frames.count - 1 - i,
                  text);
    }
    buffer_add(text, "\n");
}

/* Even with long names, a part is then short enough to be finished before its turn. */
enum { PART_SAMPLES = STACKS_IN_STEP, MOST_PRINTERS = 4 };

static void print_part(void *context, OutputPart *part, size_t worker)
{
    Printer *printer = (Printer *)context + worker;
    size_t first = part->index * PART_SAMPLES, end = MIN(first + PART_SAMPLES, printer->samples->count);
    for (size_t i = first; i < end && output_part_drain(part); i++) {
        PassingSamples at = passing_in_turn(printer->result, printer->samples, i);
        path_list(&printer->result->paths, at.path, &printer->frames);
        vec_foreach (frame, &printer->frames)
            __builtin_prefetch(snippet_at(printer, *frame));
        printer->depth = path_stack(printer->result, at.path)->depth;
        at.sample.event = at.sample.wait ? (uint16_t)printer->result->filter.event : at.sample.event;
        (printer->options->json ? add_json_sample : add_text_sample)(printer, &at.sample, &part->text);
    }
}

/* More threads than a few would only wait for the one that writes. */
void script_print(const Result *result, const Options *options, Output *output)
{
    const Profile *profile = result->profile;
    size_t count = MIN(options->load.workers, MOST_PRINTERS);
    IndexVec samples = {0};
    foreach_passing (at, result)
        vec_push(&samples, at.number);
    Printer printers[MOST_PRINTERS];
    for (size_t i = 0; i < count; i++)
        printers[i] = (Printer){.result = result,
                                .profile = profile,
                                .options = options,
                                .address = options->json ? ADDRESS_RUNTIME : options->address,
                                .samples = &samples,
                                .snippets = xcalloc(2 * profile->frames.count, sizeof(Snippet)),
                                .thread_snippets = xcalloc(2 * profile->threads.count, sizeof(Snippet))};
    output_in_parts(output, count, (samples.count + PART_SAMPLES - 1) / PART_SAMPLES, print_part, printers);
    vec_free(&samples);
    for (size_t i = 0; i < count; i++) {
        free(printers[i].snippets);
        free(printers[i].thread_snippets);
        vec_free(&printers[i].snippet_text);
        vec_free(&printers[i].frames);
    }
}
