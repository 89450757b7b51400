#include "model/profile/archive.h"

#include "base/compress.h"
#include "base/file.h"
#include "base/limits.h"
#include "model/profile/archive_coder.h"
#include "model/profile/events.h"
#include "model/profile/stack_batch.h"

#include <inttypes.h>

static const char magic[8] = {'\x89', 'C', 'G', 'B', '\r', '\n', '\x1a', '\n'};

_Static_assert(
    END_JFR_DEPTH == 12 && END_KINDS == 13 && DSO_KINDS == 10 && DSO_REFUSED == 4 && CALL_GRAPH_LBR == 3,
    "these numbers are part of the format in docs/internals/archive-layout.md: a change needs a new version");

void code_origin(Coder *coder, Run *run)
{
    const char **const texts[] = {&run->host, &run->kernel_release, &run->perf_version, &run->arch,
                                  &run->cpu,  &run->command,        &run->aux_kind};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        code_string(coder, texts[i]);
    NUMBER(run->can_unwind);
    run->is_archive = true;
}

static void code_summary(Coder *coder)
{
    Run run = *profile_run(coder->profile);
    code_origin(coder, &run);
    IN_PLACE(is_partial, 2);
    IN_PLACE(is_stitched, 2);
    NUMBER(run.lost_records);
    NUMBER(run.lost_samples);
    if (is_read(coder))
        builder_describe_first_run(coder->draft, run);
}

static void code_warning(Coder *coder, const char *warning, size_t index)
{
    (void)index;
    Cursor text = code_bytes(coder, warning, warning ? strlen(warning) : 0);
    AUTO_FREE char *copy = xstrndup((const char *)text.at, cursor_left(&text));
    if (is_read(coder))
        vec_push(&coder->draft->warnings, xstrdup(copy));
}

static void code_event(Coder *coder, Event event, size_t index)
{
    require(coder, index < LIMIT_EVENTS);
    code_name(coder, &event.name);
    NUMBER(event.period);
    NUMBER(event.is_frequency);
    BELOW(event.call_graph, CALL_GRAPH_LBR + 1);
    NUMBER(event.max_stack);
    NUMBER(event.dump_size);
    if (coder->version >= 2)
        BELOW(event.unit, UNITS);
    else if (event.name)
        event.unit = (uint8_t)event_unit_by_name(event.name);
    if (is_read(coder))
        builder_add_event(coder->draft, event);
}

static void code_dso(Coder *coder, Dso dso, size_t index)
{
    (void)index;
    code_name(coder, &dso.path);
    code_name(coder, &dso.name);
    BELOW(dso.kind, DSO_KINDS);
    BELOW(dso.status, DSO_REFUSED + 1);
    NUMBER(dso.has_file);
    NUMBER(dso.has_dwarf);
    Cursor id = code_bytes(coder, dso.build_id.bytes, dso.build_id.size);
    dso.build_id = build_id_from(id.at, cursor_left(&id));
    NUMBER(dso.modified);
    code_string(coder, &dso.problem);
    code_string(coder, &dso.flaw);
    code_name(coder, &dso.tried);
    code_string(coder, &dso.debug_path);
    if (coder->version >= 2) {
        code_string(coder, &dso.problem_fix);
        code_string(coder, &dso.flaw_fix);
    }
    if (is_read(coder))
        builder_add_dso(coder->draft, dso);
}

static void code_function(Coder *coder, Function function, size_t index)
{
    (void)index;
    BELOW(function.dso, coder->profile->dsos.count);
    code_name(coder, &function.name);
    code_string(coder, &function.static_in);
    NUMBER(function.is_named);
    if (is_read(coder))
        builder_add_function(coder->draft, function);
}

static void code_source(Coder *coder, Source source, size_t index)
{
    code_name(coder, &source.path);
    BELOW(source.dso, coder->profile->dsos.count);
    Cursor checksum = code_bytes(coder, &source.checksum, source.has_checksum ? sizeof(Md5) : 0);
    source.has_checksum = cursor_left(&checksum) == sizeof(Md5);
    memmove(&source.checksum, checksum.at, source.has_checksum ? sizeof(Md5) : 0);
    source.text = NULL;
    if (coder->read_source)
        coder->read_source(coder->context, (uint32_t)index, &source);
    if (code_number(coder, source.text != NULL)) {
        NUMBER(source.modified);
        Cursor bytes = code_bytes(coder, source.text, source.size);
        require(coder, cursor_left(&bytes) <= LIMIT_SOURCE_SIZE);
        source.text = (const char *)bytes.at;
        source.size = cursor_left(&bytes);
    }
    if (is_read(coder))
        builder_add_source(coder->draft, source);
}

static void code_frame(Coder *coder, Frame *frame)
{
    BELOW(frame->function, coder->profile->functions.count);
    code_string(coder, &frame->name);
    frame->line.source = (uint32_t)code_below(coder, frame->line.source + 1U, coder->profile->sources.count + 1) - 1;
    NUMBER(frame->line.number);
    if (coder->version >= 2)
        frame->line_is_from_name = code_below(coder, frame->line_is_from_name, 2);
}

static void code_location(Coder *coder, Location location, size_t index)
{
    const Profile *profile = coder->profile;
    BELOW(location.dso, profile->dsos.count);
    location.address = code_near(coder, location.address, index ? profile->locations.items[index - 1].address : 0);
    location.file_offset = code_near(coder, location.file_offset, location.address);
    location.start = code_near(coder, location.start, location.address);
    location.end = code_near(coder, location.end, location.address);
    code_string(coder, &location.symbol);
    require(coder, BELOW(location.frame_count, LIMIT_INLINE_DEPTH + 1) > 0);
    Frame frames[LIMIT_INLINE_DEPTH + 1];
    for (uint32_t i = 0; has_row(coder, i, location.frame_count + 1); i++) {
        frames[i] = coder->output ? *frame_at(profile, location.first_frame + i) : (Frame){0};
        code_frame(coder, &frames[i]);
    }
    if (is_read(coder))
        builder_add_location(coder->draft, location, frames);
}

static void code_stacks(Coder *coder)
{
    const Profile *profile = coder->profile;
    uint32_t locations[LIMIT_STACK_DEPTH] = {0};
    StackBatch batch = {.draft = coder->draft};
    for (size_t i = 0, count = code_below(coder, profile->stacks.count, NONE); has_row(coder, i, count); i++) {
        CallChain chain = coder->output ? stack_tree_chain_in_turn(&profile->stacks, i, locations)
                                        : (CallChain){.locations = locations};
        BELOW(chain.end, END_KINDS);
        require(coder, BELOW(chain.depth, LIMIT_STACK_DEPTH + 1) > 0);
        BELOW(chain.inferred_from, chain.depth + 1ULL);
        for (uint32_t depth = 0; depth < chain.depth; depth++)
            locations[depth] =
                (uint32_t)code_below(coder, coder->output ? locations[depth] : 0, profile->locations.count);
        if (is_read(coder))
            stack_batch_add(&batch, chain);
    }
    if (!coder->output)
        coder->stacks = stack_batch_finish(&batch);
}

static void code_layout(Coder *coder, Interned layout, size_t index)
{
    VEC(Placement) placements = {0};
    uint64_t length = code_below(coder, layout.size / sizeof(Placement), LIMIT_STACK_DEPTH + 1);
    for (size_t i = 0; has_row(coder, i, length); i++) {
        vec_push(&placements, coder->output ? ((const Placement *)layout.data)[i] : (Placement){0});
        NUMBER(placements.items[i].depth);
        NUMBER(placements.items[i].bias);
    }
    if (is_read(coder))
        require(coder, builder_add_layout(coder->draft, placements.items, placements.count) == index);
    vec_free(&placements);
}

static void code_thread(Coder *coder, Thread thread, size_t index)
{
    (void)index;
    SIGNED(thread.pid);
    SIGNED(thread.tid);
    code_string(coder, &thread.comm);
    if (coder->version >= 2) {
        SIGNED(thread.parent_pid);
        NUMBER(thread.start_time);
    }
    if (is_read(coder))
        builder_add_thread(coder->draft, thread);
}

void code_samples(Coder *coder, const Samples *samples, bool are_derived)
{
    const Profile *profile = coder->profile;
    Sample previous = {0};
    for (size_t row = 0, count = code_below(coder, samples->count, NONE); has_row(coder, row, count); row++) {
        Sample sample = coder->output ? samples_get(samples, row) : (Sample){0};
        sample.time = code_near(coder, sample.time, previous.time);
        sample.weight = code_near(coder, sample.weight, previous.weight);
        sample.stack = code_stack_number(coder, sample.stack);
        BELOW(sample.thread, profile->threads.count);
        BELOW(sample.layout, profile->layouts.entries.count);
        NUMBER(sample.cpu);
        BELOW(sample.event, profile->events.count);
        Derivation derivation = is_read(coder) ? profile->events.items[sample.event].derivation : RECORDED;
        require(coder,
                coder->output || !are_derived || derivation == DERIVED_WALL_TIME || derivation == DERIVED_LATENCY);
        if (is_read(coder))
            builder_add_sample(coder->draft, sample);
        previous = sample;
    }
}

/* In rising order of their numbers. */
static const ArchiveSection *const sections[] = {&waits_section, &fields_section,     &runs_section, &fractions_section,
                                                 &lines_section, &tail_calls_section, &clock_section};

/* Its number, or 0 at the end. */
static uint64_t next_section(const Coder *coder)
{
    Cursor ahead = coder->input;
    return cursor_varint(&ahead);
}

static void code_sections(Coder *coder)
{
    for (size_t i = 0; i < ARRAY_LENGTH(sections) && coder->version >= 2; i++) {
        if (coder->output ? sections[i]->is_in(coder->profile) : next_section(coder) == sections[i]->number) {
            code_number(coder, sections[i]->number);
            sections[i]->code(coder);
        }
    }
}

static void code_profile(Coder *coder)
{
    const Profile *profile = coder->profile;
    CHECK(profile->has == NEEDS_ALL && !profile_baseline(profile));
    code_summary(coder);
    TABLE(&profile->warnings, code_warning);
    TABLE(&profile->events, code_event);
    TABLE(&profile->dsos, code_dso);
    TABLE(&profile->functions, code_function);
    TABLE(&profile->sources, code_source);
    TABLE(&profile->locations, code_location);
    code_stacks(coder);
    TABLE(&profile->layouts.entries, code_layout);
    TABLE(&profile->threads, code_thread);
    code_samples(coder, &profile->samples, false);
    code_sections(coder);
    vec_free(&coder->stacks);
    vec_free(&coder->strings);
    map_free(&coder->string_numbers);
}

static bool fail_as_senseless(Error *error)
{
    return fail(error, "the archive is damaged: its contents make no sense");
}

bool archive_decode(Cursor payload, uint32_t version, Profile *draft, Error *error)
{
    Coder coder = {.profile = draft, .version = version, .input = payload, .draft = draft};
    code_profile(&coder);
    if (coder.input.overrun || !coder.profile->events.count)
        return fail_as_senseless(error);
    if (version == ARCHIVE_VERSION && next_section(&coder) > sections[ARRAY_LENGTH(sections) - 1]->number)
        return fail(error, "a newer cgbrowse wrote the archive, with a section %" PRIu64 " that this one cannot read",
                    next_section(&coder));
    return !cursor_left(&coder.input) || fail_as_senseless(error);
}

static uint64_t largest_payload(uint64_t file_size)
{
    return CLAMP(LIMIT_ARCHIVE_RATIO * file_size, LIMIT_SOURCE_SIZE, LIMIT_INFLATED_SIZE);
}

void archive_write(const Profile *profile, SourceReader *read_source, void *context, Buffer *file)
{
    AUTO_BUFFER payload = {0};
    AUTO_BUFFER packed = {0};
    code_profile(&(Coder){.profile = profile,
                          .version = ARCHIVE_VERSION,
                          .output = &payload,
                          .read_source = read_source,
                          .context = context,
                          .input = cursor_over(NULL, 0, false)});
    compress_zstd(payload.items, payload.count, &packed);
    if (payload.count > largest_payload(packed.count)) {
        packed.count = 0;
        compress_zstd_at_most(payload.items, payload.count, LIMIT_ARCHIVE_RATIO, &packed);
    }
    const uint32_t words[] = {htole32(ARCHIVE_VERSION), htole32(checksum_crc32(packed.items, packed.count))};
    const uint64_t size = htole64(payload.count);
    vec_append(file, magic, sizeof magic);
    vec_append(file, words, sizeof words);
    vec_append(file, &size, sizeof size);
    vec_append(file, packed.items, packed.count);
}

bool archive_has_magic(const void *start, size_t size)
{
    return size >= sizeof magic && memcmp(start, magic, sizeof magic) == 0;
}

bool archive_read(int fd, Range *place, Profile *draft, Error *error)
{
    uint64_t file_size = place->end - place->start;
    if (file_size > LIMIT_INFLATED_SIZE)
        return fail(error, "the archive is bigger than the limit of %llu bytes", LIMIT_INFLATED_SIZE);
    AUTO_FREE uint8_t *bytes = xmalloc((size_t)file_size);
    ssize_t count = file_read_at(fd, bytes, (size_t)file_size, place->start);
    Cursor file = cursor_over(bytes, (size_t)MAX(count, 0), false);
    cursor_take(&file, sizeof magic);
    uint32_t version = cursor_u32(&file), checksum = cursor_u32(&file);
    uint64_t size = cursor_u64(&file);
    if (version > ARCHIVE_VERSION)
        return fail(error,
                    "the archive has format version %u, and this cgbrowse reads up to version %d: use a newer one",
                    version, ARCHIVE_VERSION);
    if (!file.overrun) {
        file = cursor_slice(&file, zstd_frame_size(file.at, cursor_left(&file)));
        file_size = (uint64_t)(file.at - bytes) + cursor_left(&file);
        place->end = place->start + file_size;
    }
    if (file.overrun || !version || checksum != checksum_crc32(file.at, cursor_left(&file)))
        return fail(error, "the archive is damaged or cut off: its checksum does not match");
    const uint64_t limit = largest_payload(file_size);
    if (size > limit)
        return fail(error, "the archive claims to unpack to more than its limit of %" PRIu64 " bytes", limit);
    AUTO_BUFFER payload = {0};
    if (!decompress(CODEC_ZSTD, file.at, cursor_left(&file), size, &payload) || payload.count != size)
        return fail_as_senseless(error);
    return archive_decode(cursor_over(payload.items, payload.count, false), version, draft, error);
}
