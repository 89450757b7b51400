/* pprof's Profile message, gzipped. Ids count from 1, and strings are numbers in a table that starts with "".
 * The rows of its tables may be mixed, so each is written when it is first needed. */
#include "ui/export/export.h"

#include "base/compress.h"
#include "base/decimal.h"
#include "base/pprof_schema.h"
#include "base/text.h"
#include "base/workers.h"
#include "model/query/keys.h"
#include "model/query/totals/dso_costs.h"

enum { ENOUGH_TO_COMPRESS = 1 << 20 };

/* The lowest and the highest location of a DSO that samples use, or NULL. */
typedef struct {
    const Location *first, *last;
} Extent;

/* A row of the encoder's locations. */
typedef struct {
    const uint32_t *run;
    uint32_t length, id;
} KnownRun;

typedef struct {
    const Result *result;
    Output *output;
    GzipWriter *gzip;
    Buffer message; /* the latest fields */
    Buffer earlier; /* those that are being compressed meanwhile */
    ThreadPaths samples;
    size_t next_sample;
    Interner strings, locations;
    KnownRun *latest_runs; /* for each frame, the last that started with it */
    Map functions;
    Interner labels;      /* the fields of a sample that hold them */
    Map labels_of_thread; /* and a StackEnd */
    PathFrames frames;    /* these four only save allocations */
    IndexVec run;
    Buffer sample, part;
    Extent *extents; /* for each DSO */
} Encoder;

static void put_number(Buffer *message, unsigned field, uint64_t value)
{
    buffer_add_varint(message, field << 3 | WIRE_NUMBER);
    buffer_add_varint(message, value);
}

static void put_bytes(Buffer *message, unsigned field, const void *bytes, size_t size)
{
    buffer_add_varint(message, field << 3 | WIRE_BYTES);
    buffer_add_varint(message, size);
    vec_append(message, bytes, size);
}

/* Empties `part`, for its next use. */
static void put_part(Buffer *message, unsigned field, Buffer *part)
{
    put_bytes(message, field, part->items, part->count);
    part->count = 0;
}

static void put_string(Encoder *encoder, Buffer *message, unsigned field, const char *text)
{
    AUTO_BUFFER valid = {0};
    buffer_add_safe(&valid, text ? text : "");
    uint32_t fresh = vec_next_index(&encoder->strings.entries),
             number = intern(&encoder->strings, valid.items, valid.count);
    if (number == fresh)
        put_bytes(&encoder->message, PROFILE_STRING, valid.items, valid.count);
    put_number(message, field, number);
}

static void put_type(Encoder *encoder, unsigned field, const char *name, const char *unit)
{
    AUTO_BUFFER type = {0};
    put_string(encoder, &type, TYPE_NAME, name);
    put_string(encoder, &type, TYPE_UNIT, unit);
    put_part(&encoder->message, field, &type);
}

/* pprof keeps the file with the function, so a function with lines in two files is two there. */
static uint32_t function_id(Encoder *encoder, uint32_t frame, bool is_inferred)
{
    const Profile *profile = encoder->result->profile;
    uint32_t fresh = (uint32_t)encoder->functions.count + 1;
    const Query *query = &encoder->result->query;
    bool goes_by_row = query->joins_instances || !query_rows_are_functions(query);
    Key key = goes_by_row ? encoder->result->key_of_frame[frame] : frame_at(profile, frame)->function;
    uint32_t id = map_intern(&encoder->functions, 2ULL * key + is_inferred, frame_line(profile, frame).source, fresh);
    if (id == fresh) {
        AUTO_BUFFER function = {0};
        AUTO_FREE char *name =
            xprintf("%s%s", goes_by_row ? key_name(encoder->result, key, true) : frame_function(profile, frame)->name,
                    is_inferred ? PPROF_INFERRED_MARK : "");
        put_number(&function, FUNCTION_ID, id);
        put_string(encoder, &function, FUNCTION_NAME, name);
        put_string(encoder, &function, FUNCTION_FILE, frame_file(profile, frame));
        if (query_rows_are_functions(query))
            put_number(&function, FUNCTION_START_LINE, frame_start_line(profile, frame));
        put_part(&encoder->message, PROFILE_FUNCTION, &function);
    }
    return id;
}

/* `run` is whether it is inferred, and then the frames of one inline chain. */
static uint32_t location_id(Encoder *encoder, const IndexVec *run)
{
    const Profile *profile = encoder->result->profile;
    uint32_t fresh = vec_next_index(&encoder->locations.entries),
             id = intern(&encoder->locations, run->items, run->count * sizeof(uint32_t));
    if (id != fresh)
        return id + 1;
    AUTO_BUFFER location = {0};
    AUTO_BUFFER line = {0};
    const Location *place = frame_location(profile, run->items[1]);
    uint32_t mapping = encoder->result->profile->dsos.items[place->dso].family;
    Extent *extent = &encoder->extents[mapping];
    extent->first = extent->first && extent->first->address <= place->address ? extent->first : place;
    extent->last = extent->last && extent->last->address >= place->address ? extent->last : place;
    put_number(&location, LOCATION_ID, id + 1);
    put_number(&location, LOCATION_MAPPING, mapping + 1);
    put_number(&location, LOCATION_ADDRESS, place->address);
    for (size_t i = 1; i < run->count; i++) {
        put_number(&line, LINE_FUNCTION, function_id(encoder, run->items[i], run->items[0]));
        put_number(&line, LINE_NUMBER, frame_costly_line(profile, run->items[i]));
        put_part(&location, LOCATION_LINE, &line);
    }
    put_part(&encoder->message, PROFILE_LOCATION, &location);
    return id + 1;
}

/* Nearly always, a frame starts the same run as it did last time. */
static uint32_t known_location_id(Encoder *encoder, const IndexVec *run)
{
    KnownRun *known = &encoder->latest_runs[run->items[1]];
    size_t same = 0;
    while (same < run->count && known->length == run->count && known->run[same] == run->items[same])
        same++;
    if (same < run->count) {
        const uint32_t id = location_id(encoder, run);
        *known = (KnownRun){interned(&encoder->locations, id - 1), vec_next_index(run), id};
    }
    return known->id;
}

static void add_location_ids(Encoder *encoder, uint32_t path, Buffer *ids)
{
    const Result *result = encoder->result;
    IndexVec *run = &encoder->run;
    PathFrames *frames = &encoder->frames;
    path_list(&result->paths, path, frames);
    vec_foreach (at, frames) {
        uint32_t frame = at->frame, next = at < &vec_last(frames) ? at[1].frame : NONE;
        if (!run->count)
            vec_push(run, path_frame_is_inferred(&result->paths, *at));
        vec_push(run, frame);
        if (next == NONE || next <= frame ||
            frame_at(result->profile, next)->location != frame_at(result->profile, frame)->location) {
            buffer_add_varint(ids, known_location_id(encoder, run));
            run->count = 0;
        }
    }
}

/* The format has only whole numbers, and none for what is unknown. */
static uint64_t count_samples(const SeriesList *series, const ThreadPath *spent)
{
    return series->values == VALUES_ARE_PERIODS ? 0
           : series->values                     ? fixed_convert(spent->weight, series->items->decimals, 0)
                                                : spent->count;
}

static uint32_t add_labels(Encoder *encoder, const Thread *thread, StackEnd end)
{
    AUTO_BUFFER sample = {0};
    AUTO_BUFFER part = {0};
    const Profile *profile = encoder->result->profile;
    const Run *run = &profile->runs.items[thread->run];
    const char *const labels[][2] = {{"comm", thread->comm}, {"end", stack_end_name(end)}, {"run", run->name}};
    for (size_t i = !run_has(run, RUN_THREADS); i < ARRAY_LENGTH(labels) - (profile->runs.count == 1); i++) {
        put_string(encoder, &part, LABEL_KEY, labels[i][0]);
        put_string(encoder, &part, LABEL_TEXT, labels[i][1]);
        put_part(&sample, SAMPLE_LABEL, &part);
    }
    for (int is_tid = 0; is_tid <= 1 && run_has(run, RUN_THREADS); is_tid++) {
        put_string(encoder, &part, LABEL_KEY, is_tid ? "tid" : "pid");
        put_number(&part, LABEL_NUMBER, (uint64_t)(int64_t)(is_tid ? thread->tid : thread->pid));
        put_part(&sample, SAMPLE_LABEL, &part);
    }
    return intern(&encoder->labels, sample.items, sample.count);
}

static void put_sample(Encoder *encoder, const ThreadPath *spent)
{
    const Result *result = encoder->result;
    Buffer *sample = &encoder->sample, *part = &encoder->part;
    add_location_ids(encoder, (uint32_t)spent->path, part);
    put_part(sample, SAMPLE_LOCATIONS, part);
    buffer_add_varint(part, count_samples(&result->series, spent));
    buffer_add_varint(part, spent->weight);
    put_part(sample, SAMPLE_VALUES, part);
    const StackEnd end = result->paths.items[spent->path].end;
    uint32_t labels = map_get(&encoder->labels_of_thread, spent->thread, end);
    if (labels == NONE) {
        labels = add_labels(encoder, &result->profile->threads.items[spent->thread], end);
        map_set(&encoder->labels_of_thread, spent->thread, end, labels);
    }
    vec_append(sample, interned(&encoder->labels, labels), encoder->labels.entries.items[labels].size);
    put_part(&encoder->message, PROFILE_SAMPLE, sample);
}

/* One mapping serves all processes, so it is in the file's own addresses. */
static void put_mapping(Encoder *encoder, uint32_t index)
{
    const Dso *dso = &encoder->result->profile->dsos.items[index];
    const Location *first = encoder->extents[index].first, *last = encoder->extents[index].last;
    if (!first) /* all its frames were folded away */
        return;
    uint64_t into_page = MIN(first->file_offset % 4096, first->address);
    AUTO_BUFFER mapping = {0};
    put_number(&mapping, MAPPING_ID, index + 1);
    put_number(&mapping, MAPPING_START, first->address - into_page);
    put_number(&mapping, MAPPING_LIMIT, MAX(last->address + 1, last->address));
    put_number(&mapping, MAPPING_OFFSET, first->file_offset - into_page);
    put_string(encoder, &mapping, MAPPING_FILE, dso->path);
    put_string(encoder, &mapping, MAPPING_BUILD_ID, build_id_text(&dso->build_id).text);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        put_number(&mapping, field, field == MAPPING_HAS_FUNCTIONS || dso->has_dwarf);
    put_part(&encoder->message, PROFILE_MAPPING, &mapping);
}

/* pprof takes the first mapping for the program, so the executable on the most stacks goes first. */
static void put_mappings(Encoder *encoder)
{
    const Profile *profile = encoder->result->profile;
    DsoCosts costs = {0};
    dso_costs(encoder->result, &costs);
    const DsoCost *program = NULL;
    vec_foreach (cost, &costs.dsos) {
        const Dso *dso = &profile->dsos.items[cost->dso];
        if (dso->kind == DSO_FILE && !strstr(dso->name, ".so") &&
            (!program || cost->total->weight > program->total->weight))
            program = cost;
    }
    if (program)
        put_mapping(encoder, program->dso);
    vec_foreach (cost, &costs.dsos)
        if (cost != program)
            put_mapping(encoder, cost->dso);
    dso_costs_free(&costs);
}

static void compress_fields(Encoder *encoder, Buffer *fields)
{
    gzip_writer_add(encoder->gzip, fields->items, fields->count, &encoder->output->text);
    fields->count = 0;
}

enum { ENCODE, COMPRESS, STAGES };

static void run_stage(void *context, size_t stage, size_t worker)
{
    (void)worker;
    Encoder *encoder = context;
    if (stage == COMPRESS)
        compress_fields(encoder, &encoder->earlier);
    while (stage == ENCODE && encoder->next_sample < encoder->samples.count &&
           encoder->message.count < ENOUGH_TO_COMPRESS)
        put_sample(encoder, &encoder->samples.items[encoder->next_sample++]);
}

/* Compressing takes as long as encoding, so each has a core. */
static void write_samples(Encoder *encoder)
{
    export_by_thread(encoder->result, &encoder->samples);
    while (encoder->next_sample < encoder->samples.count && output_drain(encoder->output)) {
        workers_run(encoder->earlier.count ? MIN(encoder->result->analysis->workers, STAGES) : 1, STAGES, run_stage,
                    encoder);
        const Buffer emptied = encoder->earlier;
        encoder->earlier = encoder->message;
        encoder->message = emptied;
    }
    compress_fields(encoder, &encoder->earlier);
}

static void encoder_free(Encoder *encoder)
{
    vec_free(&encoder->message);
    vec_free(&encoder->earlier);
    vec_free(&encoder->samples);
    interner_free(&encoder->strings);
    interner_free(&encoder->locations);
    free(encoder->latest_runs);
    map_free(&encoder->functions);
    interner_free(&encoder->labels);
    map_free(&encoder->labels_of_thread);
    vec_free(&encoder->frames);
    vec_free(&encoder->run);
    vec_free(&encoder->sample);
    vec_free(&encoder->part);
    free(encoder->extents);
}

void export_pprof(const Result *result, WeightKind weight, Output *output)
{
    const Profile *profile = result->profile;
    const char *event = weight == WEIGHT_FIELD ? query_weight_field(&result->query) : result_event(result)->name;
    unsigned decimals = result->series.items->decimals;
    AUTO_FREE char *power = decimals ? xprintf("1e-%u ", decimals) : xstrdup(""),
                   *unit = xprintf("%s%s", power, unit_name(export_unit(result)));
    Encoder encoder = {result, output, gzip_writer_new(),
                       .latest_runs = xcalloc(profile->frames.count, sizeof(KnownRun)),
                       .extents = xcalloc(profile->dsos.count, sizeof(Extent))};
    intern_string(&encoder.strings, "");
    put_bytes(&encoder.message, PROFILE_STRING, "", 0);
    put_type(&encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
    put_type(&encoder, PROFILE_SAMPLE_TYPE, event, unit);
    put_type(&encoder, PROFILE_PERIOD_TYPE, event, unit);
    put_string(&encoder, &encoder.message, PROFILE_DEFAULT_TYPE, weight == WEIGHT_SAMPLES ? "samples" : event);
    put_number(&encoder.message, PROFILE_DURATION, result_time_range(result).end - result_time_range(result).start);
    put_number(&encoder.message, PROFILE_PERIOD,
               result->series.values ? 1 : result->passed->weight / MAX(result->passed->count, 1));
    write_samples(&encoder);
    put_mappings(&encoder);
    compress_fields(&encoder, &encoder.message);
    gzip_writer_finish(encoder.gzip, &output->text);
    encoder_free(&encoder);
}
