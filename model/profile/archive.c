/* One description of the tables serves for writing and for reading, so the two cannot drift apart. */
#include "model/profile/archive.h"

#include "base/compress.h"
#include "base/file.h"
#include "model/code/sources.h"

#include <inttypes.h>

static const char magic[8] = {'\x89', 'C', 'G', 'B', '\r', '\n', '\x1a', '\n'};

enum { VERSION = 1 };

_Static_assert(END_STITCHED == 8 && END_STACK_SWITCH == 9 && DSO_BPF == 6 && DSO_REFUSED == 4 &&
                   CALL_GRAPH_BRANCHES == 3,
               "these numbers are part of the format in docs/formats.md: a change needs a new version");

typedef struct {
    Profile *profile;
    Buffer *output; /* NULL when reading */
    Cursor input;
    bool with_sources;
    StringVec strings; /* in the order of their first use */
    Map string_numbers;
} Coder;

static uint64_t code_number(Coder *coder, uint64_t value)
{
    if (!coder->output)
        return cursor_varint(&coder->input);
    buffer_add_varint(coder->output, value);
    return value;
}

static void require(Coder *coder, bool condition)
{
    if (!condition)
        cursor_take(&coder->input, UINT64_MAX);
}

static uint64_t code_below(Coder *coder, uint64_t value, uint64_t limit)
{
    value = code_number(coder, value);
    require(coder, value < limit);
    return value < limit ? value : 0;
}

#define NUMBER(field) ((field) = (__typeof__(field))code_number(coder, (uint64_t)(field)))
#define BELOW(field, limit) ((field) = (__typeof__(field))code_below(coder, field, limit))
#define SIGNED(field) ((field) = (int32_t)(uint32_t)code_number(coder, (uint32_t)(field)))

/* As a difference, folded so that small ones of either sign are short. */
static uint64_t code_near(Coder *coder, uint64_t value, uint64_t near)
{
    uint64_t difference = value - near, folded = code_number(coder, difference << 1 ^ -(difference >> 63));
    return near + (folded >> 1 ^ -(folded & 1));
}

static Cursor code_bytes(Coder *coder, const void *bytes, size_t size)
{
    size = (size_t)code_number(coder, size);
    if (!coder->output)
        return cursor_slice(&coder->input, size);
    vec_append(coder->output, bytes, size);
    return cursor_over(bytes, size, false);
}

/* 0 for NULL, else the string's number from 1. The first use of a number is followed by the text. */
static void code_string(Coder *coder, const char **text)
{
    uint32_t fresh = vec_next_index(&coder->strings) + 1;
    uint32_t number = coder->output && *text ? map_intern(&coder->string_numbers, (uintptr_t)*text, 0, fresh) : 0;
    BELOW(number, fresh + 1ULL);
    if (number == fresh) {
        Cursor bytes = code_bytes(coder, *text, coder->output && *text ? strlen(*text) : 0);
        AUTO_FREE char *copy = xstrndup((const char *)bytes.at, MIN(cursor_left(&bytes), LIMIT_NAME_READ));
        vec_push(&coder->strings, coder->output ? *text : intern_name(&coder->profile->strings, copy));
    }
    *text = number ? coder->strings.items[number - 1] : NULL;
}

static void code_name(Coder *coder, const char **text)
{
    code_string(coder, text);
    require(coder, *text);
}

/* Rows are added one by one as they are read, so a false count cannot claim memory. */
static bool has_row(const Coder *coder, size_t index, uint64_t count)
{
    return index < count && (coder->output || !coder->input.overrun);
}

#define TABLE(table, code_row)                                                                                         \
    do {                                                                                                               \
        uint64_t count = code_below(coder, (table)->count, NONE);                                                      \
        for (size_t row = 0; has_row(coder, row, count); row++) {                                                      \
            if (!coder->output)                                                                                        \
                vec_push(table, {0});                                                                                  \
            code_row(coder, &(table)->items[row], row);                                                                \
        }                                                                                                              \
    } while (0)

static void code_summary(Coder *coder, Profile *profile)
{
    Origin *origin = &profile->origin;
    const char **const texts[] = {&origin->host, &origin->kernel_release, &origin->perf_version, &origin->arch,
                                  &origin->cpu,  &origin->command,        &profile->aux_kind};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        code_string(coder, texts[i]);
    NUMBER(profile->can_unwind);
    NUMBER(profile->is_partial);
    NUMBER(profile->is_stitched);
    NUMBER(profile->lost_records);
    NUMBER(profile->lost_samples);
}

static void code_warning(Coder *coder, char **warning, size_t row)
{
    (void)row;
    Cursor text = code_bytes(coder, *warning, *warning ? strlen(*warning) : 0);
    if (!*warning)
        *warning = xstrndup((const char *)text.at, cursor_left(&text));
}

static void code_event(Coder *coder, Event *event, size_t row)
{
    require(coder, row < LIMIT_EVENTS);
    code_name(coder, &event->name);
    NUMBER(event->period);
    NUMBER(event->is_frequency);
    BELOW(event->call_graph, CALL_GRAPH_BRANCHES + 1);
    NUMBER(event->max_stack);
    NUMBER(event->dump_size);
}

static void code_dso(Coder *coder, Dso *dso, size_t row)
{
    (void)row;
    code_name(coder, &dso->path);
    code_name(coder, &dso->name);
    BELOW(dso->kind, DSO_KINDS);
    BELOW(dso->status, DSO_REFUSED + 1);
    NUMBER(dso->has_file);
    NUMBER(dso->has_dwarf);
    Cursor id = code_bytes(coder, dso->build_id.bytes, dso->build_id.size);
    dso->build_id = build_id_from(id.at, cursor_left(&id));
    NUMBER(dso->modified);
    code_string(coder, &dso->problem);
    code_string(coder, &dso->flaw);
    code_name(coder, &dso->tried);
    code_string(coder, &dso->debug_path);
}

static void code_function(Coder *coder, Function *function, size_t row)
{
    (void)row;
    BELOW(function->dso, coder->profile->dsos.count);
    code_name(coder, &function->name);
    code_string(coder, &function->static_in);
    NUMBER(function->is_named);
}

static void code_source(Coder *coder, Source *source, size_t row)
{
    code_name(coder, &source->path);
    BELOW(source->dso, coder->profile->dsos.count);
    Cursor checksum = code_bytes(coder, &source->checksum, source->has_checksum ? sizeof(Md5) : 0);
    source->has_checksum = cursor_left(&checksum) == sizeof(Md5);
    memmove(&source->checksum, checksum.at, source->has_checksum ? sizeof(Md5) : 0);

    const SourceText *text = coder->with_sources ? source_get(coder->profile, (uint32_t)row) : &(SourceText){0};
    if (!code_number(coder, source_is_found(text)))
        return;
    uint64_t modified = code_number(coder, (uint64_t)text->modified);
    Cursor bytes = code_bytes(coder, text->bytes.items, text->bytes.count);
    require(coder, cursor_left(&bytes) <= LIMIT_SOURCE_SIZE);
    if (!coder->output && !coder->input.overrun) {
        source->text = xcalloc(1, sizeof(SourceText));
        source->text->modified = (time_t)modified;
        source_text_set(source->text, bytes.at, cursor_left(&bytes));
    }
}

static void code_frame(Coder *coder, Frame *frame)
{
    BELOW(frame->function, coder->profile->functions.count);
    code_string(coder, &frame->name);
    frame->source = (uint32_t)code_below(coder, frame->source + 1U, coder->profile->sources.count + 1) - 1;
    NUMBER(frame->line);
}

static void code_location(Coder *coder, Location *location, size_t row)
{
    Profile *profile = coder->profile;
    BELOW(location->dso, profile->dsos.count);
    location->address = code_near(coder, location->address, row ? location[-1].address : 0);
    location->file_offset = code_near(coder, location->file_offset, location->address);
    location->start = code_near(coder, location->start, location->address);
    location->end = code_near(coder, location->end, location->address);
    code_string(coder, &location->symbol);
    require(coder, BELOW(location->frame_count, LIMIT_INLINE_DEPTH + 1) > 0);
    if (!coder->output)
        location->first_frame = vec_next_index(&profile->frames);
    for (uint32_t i = 0; has_row(coder, i, location->frame_count + 1); i++) {
        if (!coder->output)
            vec_push(&profile->frames, (Frame){.location = (uint32_t)row, .is_inlined = i + 1 < location->frame_count});
        Frame *frame = &profile->frames.items[location->first_frame + i];
        code_frame(coder, frame);
        frame->repeats = i && i < location->frame_count && frame[-1].function == frame->function;
    }
}

static void code_stack(Coder *coder, Stack *stack, size_t row)
{
    (void)row;
    BELOW(stack->end, END_KINDS);
    require(coder, BELOW(stack->depth, LIMIT_STACK_DEPTH + 1) > 0);
    BELOW(stack->inferred_from, stack->depth + 1ULL);
    if (!coder->output)
        stack->locations = arena_alloc(&coder->profile->stack_memory, stack->depth * sizeof(uint32_t));
    for (uint32_t i = 0, *locations = (uint32_t *)stack->locations; i < stack->depth; i++)
        BELOW(locations[i], coder->profile->locations.count);
}

static void code_layouts(Coder *coder, Interner *layouts)
{
    VEC(Placement) placements = {0};
    uint64_t count = code_below(coder, layouts->entries.count, NONE);
    for (size_t row = 0; has_row(coder, row, count); row++) {
        placements.count = 0;
        if (coder->output)
            vec_append(&placements, layouts->entries.items[row].data,
                       layouts->entries.items[row].size / sizeof(Placement));
        uint64_t length = code_below(coder, placements.count, LIMIT_STACK_DEPTH + 1);
        for (size_t i = 0; has_row(coder, i, length); i++) {
            if (!coder->output)
                vec_push(&placements, (Placement){0});
            NUMBER(placements.items[i].depth);
            NUMBER(placements.items[i].bias);
        }
        require(coder, intern(layouts, placements.items, placements.count * sizeof(Placement)) == row);
    }
    vec_free(&placements);
}

static void code_thread(Coder *coder, Thread *thread, size_t row)
{
    (void)row;
    SIGNED(thread->pid);
    SIGNED(thread->tid);
    code_string(coder, &thread->comm);
}

static void code_sample(Coder *coder, Sample *sample, size_t row)
{
    const Profile *profile = coder->profile;
    sample->time = code_near(coder, sample->time, row ? sample[-1].time : 0);
    sample->period = code_near(coder, sample->period, row ? sample[-1].period : 0);
    BELOW(sample->stack, profile->stacks.count);
    BELOW(sample->thread, profile->threads.count);
    BELOW(sample->layout, profile->layouts.entries.count);
    NUMBER(sample->cpu);
    BELOW(sample->event, profile->events.count);
}

static void code_profile(Coder *coder)
{
    Profile *profile = coder->profile;
    code_summary(coder, profile);
    TABLE(&profile->warnings, code_warning);
    TABLE(&profile->events, code_event);
    TABLE(&profile->dsos, code_dso);
    TABLE(&profile->functions, code_function);
    TABLE(&profile->sources, code_source);
    TABLE(&profile->locations, code_location);
    TABLE(&profile->stacks, code_stack);
    code_layouts(coder, &profile->layouts);
    TABLE(&profile->threads, code_thread);
    TABLE(&profile->samples, code_sample);
    vec_free(&coder->strings);
    map_free(&coder->string_numbers);
}

bool archive_decode(Cursor payload, Profile *profile)
{
    Coder coder = {.profile = profile, .input = payload};
    code_profile(&coder);
    if (coder.input.overrun || cursor_left(&coder.input) || !profile->events.count)
        return false;
    profile->is_archive = true;
    profile_summarize(profile);
    return true;
}

void archive_write(Profile *profile, bool with_sources, Buffer *file)
{
    AUTO_BUFFER payload = {0};
    AUTO_BUFFER packed = {0};
    code_profile(&(Coder){
        .profile = profile, .output = &payload, .input = cursor_over(NULL, 0, false), .with_sources = with_sources});
    compress_zstd(payload.items, payload.count, &packed);
    const uint32_t words[] = {htole32(VERSION), htole32(checksum_crc32(packed.items, packed.count))};
    const uint64_t size = htole64(payload.count);
    vec_append(file, magic, sizeof magic);
    vec_append(file, words, sizeof words);
    vec_append(file, &size, sizeof size);
    vec_append(file, packed.items, packed.count);
}

bool archive_is_in(const Input *input)
{
    char start[sizeof magic];
    return file_read_at(input->fd, start, sizeof start, 0) == sizeof start && memcmp(start, magic, sizeof magic) == 0;
}

bool archive_read(const Input *input, Profile *profile, Error *error)
{
    if (input->size > LIMIT_INFLATED_SIZE)
        return fail(error, "the archive is bigger than the limit of %llu bytes", LIMIT_INFLATED_SIZE);
    AUTO_FREE uint8_t *bytes = xmalloc((size_t)input->size);
    ssize_t count = file_read_at(input->fd, bytes, (size_t)input->size, 0);
    Cursor file = cursor_over(bytes, (size_t)MAX(count, 0), false);
    cursor_take(&file, sizeof magic);
    uint32_t version = cursor_u32(&file), checksum = cursor_u32(&file);
    uint64_t size = cursor_u64(&file);
    if (version > VERSION)
        return fail(error,
                    "the archive has format version %u, and this cgbrowse reads up to version %d: use a newer one",
                    version, VERSION);
    if (file.overrun || !version || checksum != checksum_crc32(file.at, cursor_left(&file)))
        return fail(error, "the archive is damaged or cut off: its checksum does not match");
    uint64_t limit = CLAMP(LIMIT_ARCHIVE_RATIO * input->size, LIMIT_SOURCE_SIZE, LIMIT_INFLATED_SIZE);
    if (size > limit)
        return fail(error, "the archive claims to unpack to more than its limit of %" PRIu64 " bytes", limit);
    AUTO_BUFFER payload = {0};
    if (!decompress(CODEC_ZSTD, file.at, cursor_left(&file), size, &payload) || payload.count != size ||
        !archive_decode(cursor_over(payload.items, payload.count, false), profile))
        return fail(error, "the archive is damaged: its contents make no sense");
    return true;
}
