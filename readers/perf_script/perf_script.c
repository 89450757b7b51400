#include "readers/perf_script/perf_script.h"

#include "base/text.h"
#include "model/profile/demangled_names.h"
#include "model/profile/events.h"
#include "model/profile/sample_merger.h"
#include "readers/lines.h"
#include "readers/perf_script/stacks.h"
#include "readers/perf_script/trace_text.h"

#include <inttypes.h>

static bool is_empty(const char *line)
{
    return !line[indent_of(line)];
}

static bool is_comment(const char *line)
{
    return *line == '#' && strchr(" \t", line[1]);
}

typedef enum { NO_SIGN, WEAK_SIGN, SURE_SIGN } Sign;

/* Many logs have a line with a time and a colon, and many tables a padded number, so it takes more than that. */
static Sign sign_of_perf(char *line)
{
    Heading heading;
    bool has_dso = (strstr(line, " (/") || strstr(line, " ([")) && !strstr(line, "%  ");
    bool is_padded = starts_with_padded_address(line);
    if (*line == '\t' ? is_padded || (has_dso && starts_like_frame(line)) : is_padded && has_dso)
        return SURE_SIGN;
    if (!heading_parse(line, &heading))
        return starts_like_frame(line) && has_dso ? SURE_SIGN : is_padded ? WEAK_SIGN : NO_SIGN;
    if ((heading.frame && has_dso) ||
        (heading.has_time && heading.has_thread && heading.event && !strchr(heading.details, ';')))
        return SURE_SIGN;
    return heading.frame && frame_line_parse(heading.frame).symbol ? WEAK_SIGN : NO_SIGN;
}

static bool recognizes(FileStart start)
{
    enum { FIRST_FEW = 20 };
    Lines lines = lines_of_start(start);
    size_t counts[SURE_SIGN + 1] = {0};
    for (char *line;
         counts[NO_SIGN] + counts[WEAK_SIGN] < FIRST_FEW && !counts[SURE_SIGN] && (line = lines_next(&lines));)
        if (!is_comment(line) && !is_empty(line))
            counts[sign_of_perf(line)]++;
    vec_free(&lines.bytes);
    return counts[SURE_SIGN] || (counts[WEAK_SIGN] > 1 && !counts[NO_SIGN]);
}

typedef struct {
    const ReadJob *job;
    Lines lines;
    NamedTables tables;
    ScriptStacks stacks;
    SampleFields fields;
    SampleMerger merger;
    size_t sample_count;
    Run run;
    Interner event_names;
    const char *header_event; /* serves for samples that name none, if the header has no other */
    size_t header_events;

    Buffer heading_text, bare_line; /* the latter is a heading if frames follow it */
    Heading heading;
    bool is_in_sample, is_in_record, has_frame_in_heading;
    bool has_empty_line;                /* the sample has had one */
    bool has_sure_headings, has_stacks; /* so far */
    bool has_tabs;                      /* the last new frame was indented with one, as perf does it */
    uint64_t skipped, first_skipped;
} Script;

static void read_comment(Script *script, char *line)
{
    Run *run = &script->run;
    const struct {
        const char *start, **value;
    } facts[] = {{"# hostname : ", &run->host},
                 {"# os release : ", &run->kernel_release},
                 {"# perf version : ", &run->perf_version},
                 {"# arch : ", &run->arch},
                 {"# cpudesc : ", &run->cpu},
                 {"# cmdline : ", &run->command}};
    static const char event[] = "# event : name = ";
    Interner *strings = &script->job->draft->strings;
    for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
        if (starts_with(line, facts[i].start))
            *facts[i].value = intern_name(strings, text_trim(line + strlen(facts[i].start)));
    if (starts_with(line, event) && strstr(line, ", ") && !starts_with(line + strlen(event), "dummy")) {
        *strstr(line, ", ") = '\0';
        script->header_event = script->header_events++ ? NULL : intern_name(strings, line + strlen(event));
    }
}

/* NONE if there are too many. */
static uint32_t event_of(Script *script, bool has_stack)
{
    const Heading *heading = &script->heading;
    const char *name = heading->event         ? heading->event
                       : script->header_event ? script->header_event
                       : script->job->event   ? script->job->event
                                              : SAMPLES_EVENT;
    uint32_t event = intern(&script->event_names, name, strlen(name));
    if (event >= LIMIT_EVENTS)
        return NONE;
    if (event == script->job->draft->events.count) {
        Unit unit = !heading->has_period     ? UNIT_COUNT
                    : derivation_named(name) ? UNIT_NANOSECONDS
                                             : event_unit_by_name(name);
        builder_add_event(script->job->draft,
                          (Event){name, heading->has_period ? heading->period : 1, .unit = (uint8_t)unit,
                                  .call_graph = has_stack ? CALL_GRAPH_FP : CALL_GRAPH_NONE});
    }
    return event;
}

static void note_parts(Script *script)
{
    const Heading *heading = &script->heading;
    RunParts has = (heading->has_thread || heading->comm ? RUN_THREADS : 0) | (heading->time ? RUN_TIMES : 0) |
                   (heading->cpu != NO_CPU ? RUN_CPUS : 0) | (script->stacks.has_dsos ? RUN_DSOS : 0) |
                   (script->stacks.lines.count ? RUN_ADDRESSES : 0);
    script->run.lacks &= ~has;
}

static bool finish_sample(Script *script, Error *error)
{
    if (!script->is_in_sample)
        return true;
    script->is_in_sample = false;
    const Heading *heading = &script->heading;
    uint32_t event =
        event_of(script, !script->has_frame_in_heading && (script->stacks.pending.count || script->has_empty_line));
    script->has_frame_in_heading = script->has_empty_line = false;
    if (event == NONE)
        return fail(error, "it has more than the limit of %d events", LIMIT_EVENTS);
    if (script->sample_count++ >= LIMIT_SAMPLES)
        return fail(error, "it has more than the limit of %d samples", LIMIT_SAMPLES);
    if (script->job->draft->has & NEEDS_FIELDS)
        add_trace_fields(&script->fields, heading->details);
    note_parts(script);
    const Sample sample = {MAX(heading->time, heading->has_time), /* --reltime starts at 0, which stands for none */
                           heading->has_period ? heading->period : 1,
                           script_stacks_finish(&script->stacks),
                           named_thread(&script->tables, heading->pid, heading->tid, heading->comm),
                           .raw_data = sample_fields_finish(&script->fields, event),
                           .cpu = heading->cpu,
                           .event = (uint16_t)event};
    if (script->job->draft->has & NEEDS_SINGLE_SAMPLES)
        builder_add_sample(script->job->draft, sample);
    else
        sample_merger_add(&script->merger, &script->job->draft->samples, &sample, 1);
    return true;
}

static char *copy_line(Buffer *copy, const char *line)
{
    copy->count = 0;
    buffer_add(copy, line);
    return buffer_string(copy);
}

static void skip_line(Script *script, uint64_t number)
{
    script->first_skipped = script->skipped++ ? script->first_skipped : number;
}

static void drop_bare_line(Script *script)
{
    if (script->bare_line.count)
        skip_line(script, script->lines.number - 1);
    script->bare_line.count = 0;
}

/* --show-mmap-events and its like print records that are no samples. */
static bool read_record(Script *script, const char *line)
{
    static const char loss[] = "PERF_RECORD_LOST lost ";
    const char *record = strstr(line, "PERF_RECORD_");
    if (record && starts_with(record, loss))
        script->run.lost_records += strtoull(record + strlen(loss), NULL, 10);
    return record && (record == line || record[-1] == ' ');
}

/* The heading lies in the bare line, which changes places with the last sample's. */
static bool start_sample(Script *script, const Heading *heading, Error *error)
{
    if (!finish_sample(script, error))
        return false;
    script->is_in_sample = script->has_sure_headings = true;
    script->heading = *heading;
    const Buffer text = script->bare_line;
    script->bare_line = script->heading_text;
    script->bare_line.count = 0;
    script->heading_text = text;
    script->has_frame_in_heading = script->heading.frame;
    if (script->heading.frame)
        script_stacks_add(&script->stacks, script->heading.frame, true);
    return true;
}

/* Without a time and an event, only its frames show where a sample starts. */
static void start_bare_sample(Script *script)
{
    script->is_in_sample = true;
    heading_parse_bare(copy_line(&script->heading_text, buffer_string(&script->bare_line)), &script->heading);
    script->bare_line.count = 0;
}

static void read_frame(Script *script, const char *line)
{
    if (!script->is_in_sample && !script->has_sure_headings)
        start_bare_sample(script);
    if (!script->is_in_sample) {
        skip_line(script, script->lines.number);
        return;
    }
    script->has_stacks = true;
    script->has_tabs = *line == '\t';
    script_stacks_add(&script->stacks, line, true);
}

/* A sample without a stack has its command padded on the left, as frames are. */
static bool is_heading(Script *script, const char *line, Heading *heading)
{
    bool is_sure = *line != '\t' && heading_parse(copy_line(&script->bare_line, line), heading);
    script->bare_line.count = 0;
    return is_sure;
}

/* It ends a sample, unless it is in a tracepoint's text: a write or a printk may hold line ends, and its stack follows.
 */
static bool read_empty_line(Script *script, Error *error)
{
    script->has_empty_line = script->is_in_sample;
    return (script->is_in_sample && !script->stacks.pending.count && !is_empty(script->heading.details)) ||
           finish_sample(script, error);
}

static bool read_line(Script *script, char *line, Error *error)
{
    if (*line == '\t' && script->has_frame_in_heading) { /* so that was the address of the data */
        script->has_frame_in_heading = false;
        script->stacks.pending.count = 0;
    }
    if ((*line == '\t' || (*line == ' ' && !script->has_frame_in_heading)) && script->is_in_sample &&
        script_stacks_add_known(&script->stacks, line, script->lines.length))
        return true;
    if (!script->has_sure_headings && script->bare_line.count && starts_like_frame(line) && !strstr(line, ": ")) {
        read_frame(script, line);
        return true;
    }
    drop_bare_line(script);
    script->is_in_record &= *line == '\t';
    if (script->is_in_record)
        return true;
    if (is_empty(line))
        return read_empty_line(script, error);
    if (is_comment(line)) {
        read_comment(script, line);
        return true;
    }
    script->is_in_record = read_record(script, line);
    if (script->is_in_record || is_appendix(line))
        return finish_sample(script, error);
    /* With nothing but frames, those of stacks have a tab, and any other is a sample. */
    if (*line == ' ' && !script->is_in_sample && !script->has_sure_headings && starts_with_padded_address(line)) {
        start_bare_sample(script);
        script_stacks_add(&script->stacks, line, true);
        script->has_frame_in_heading = true;
        return finish_sample(script, error);
    }
    Heading heading;
    if (is_heading(script, line, &heading))
        return start_sample(script, &heading, error);
    const StackLine *last = script_stacks_last(&script->stacks);
    /* Other numbers than addresses may stand by themselves: a period above a stack, or a physical address below. */
    if (*line == ' ' && last && script->has_tabs && starts_like_frame(line) && !strchr(line, '('))
        return finish_sample(script, error);
    if (starts_like_frame(line) && (*line == '\t' || script->is_in_sample || script->has_sure_headings))
        read_frame(script, line);
    else if (last && last->is_frame && starts_like_srcline(line))
        script_stacks_add(&script->stacks, line, false);
    else if (script->has_sure_headings)
        skip_line(script, script->lines.number);
    else
        copy_line(&script->bare_line, line);
    return !script->bare_line.count || finish_sample(script, error);
}

/* perf ends each stack with an empty line, but editors drop the last one. */
static bool finish_last_sample(Script *script, Error *error)
{
    Warnings *warnings = &script->job->draft->warnings;
    const StackLine *last = script_stacks_last(&script->stacks);
    bool is_line_cut =
        script->lines.lacks_end && script->stacks.has_dsos && (last ? last->is_frame && !last->frame.is_whole : true);
    if (!script->is_in_sample || progress_cancelled(script->job->progress))
        return true;
    if (is_line_cut || (!last && script->has_stacks && !script->has_empty_line) ||
        (script->job->input->is_cut && (script->has_stacks || script->lines.lacks_end))) {
        warnings_add(warnings, "the text is cut off in its last sample, which is left out");
        return true;
    }
    if (script->has_stacks && last && !last->is_root)
        warnings_add(warnings, "no empty line follows the last stack, so the text may be cut off there");
    return finish_sample(script, error);
}

static bool read_script(ReadJob *job, Error *error)
{
    Script script = {job, lines_of_input(job), named_start(job->draft, (Run){0}), .fields.draft = job->draft,
                     .run.lacks = RUN_THREADS | RUN_TIMES | RUN_CPUS | RUN_DSOS | RUN_ADDRESSES};
    script.stacks.tables = &script.tables;
    bool good = true;
    for (char *line; good && (line = lines_next(&script.lines));)
        good = read_line(&script, line, error);
    good = lines_finish(&script.lines, good && finish_last_sample(&script, error), error);
    if (script.skipped)
        warnings_add(&job->draft->warnings,
                     "left out %" PRIu64 " line%s that %s neither a sample nor a frame, from line %" PRIu64 " on",
                     script.skipped, script.skipped == 1 ? "" : "s", script.skipped == 1 ? "is" : "are",
                     script.first_skipped);
    builder_describe_first_run(job->draft, script.run);
    if (good) {
        script_stacks_join_functions(&script.stacks);
        demangle_names_from(job->draft, 0, NULL); /* a perf without a demangler prints names as they are */
    }
    named_free(&script.tables);
    script_stacks_free(&script.stacks);
    sample_merger_free(&script.merger);
    sample_fields_free(&script.fields);
    interner_free(&script.event_names);
    vec_free(&script.heading_text);
    vec_free(&script.bare_line);
    return good;
}

const Reader perf_script_reader = {"perf script text", recognizes, recognizes, read_script};
