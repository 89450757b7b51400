#include "readers/speedscope/speedscope.h"

#include "base/file.h"
#include "base/text.h"
#include "model/profile/events.h"
#include "readers/json.h"
#include "readers/speedscope/document.h"
#include "readers/speedscope/titles.h"

#include <inttypes.h>

static bool is_our_export(FileStart start)
{
    return strstr(start.bytes, "\"exporter\":\"cgbrowse\"");
}

static bool recognizes(FileStart start)
{
    return (json_start_has_key(start, "$schema") && strstr(start.bytes, "speedscope")) ||
           (json_start_has_key(start, "shared") && json_start_has_key(start, "frames")) ||
           (json_start_has_key(start, "profiles") &&
            (json_start_has_key(start, "samples") || json_start_has_key(start, "events")));
}

typedef struct {
    const ReadJob *job;
    Document document;
    NamedTables tables;
    bool is_ours, has_times, has_threads;
    uint32_t events[UNITS];
    unsigned decimals; /* of the unit none */
} Speedscope;

/* Of a profile that is cut off, the weights or the unit may be missing. */
static size_t row_count(const ThreadProfile *profile)
{
    return profile->unit ? MIN(profile->nodes.count, profile->values.count) : 0;
}

/* These give a frame for each line of a function, and the others the line where it starts. */
static bool gives_lines_of_code(const char *exporter)
{
    static const char *const names[] = {"cgbrowse", "py-spy", "rbspy", "austin"};
    for (size_t i = 0; exporter && i < ARRAY_LENGTH(names); i++)
        if (strcasestr(exporter, names[i]))
            return true;
    return false;
}

/* Our own export gives the DSO as the file of a frame that has no source. */
static bool looks_like_dso(const char *path)
{
    const char *name = path_base(path);
    return *path == '[' || strstr(name, ".so.") || strstr(name, ".ko") || ends_with(name, ".so") ||
           ends_with(name, ".map") || (!strchr(name, '.') && !strstr(path, "/include/"));
}

static uint32_t location_of(Speedscope *speedscope, const SharedFrame *frame)
{
    const bool has_lines = gives_lines_of_code(speedscope->document.exporter);
    const bool names_dso = speedscope->is_ours && frame->file && !frame->line && looks_like_dso(frame->file);
    const NamedFrame named = {*frame->name ? frame->name : "(anonymous)",
                              .file = names_dso ? NULL : frame->file,
                              .line = frame->line,
                              .line_is_start = !has_lines,
                              .is_static = true,
                              .is_anonymous = !has_lines,
                              .column = frame->column};
    const uint32_t dso = named_dso(&speedscope->tables, names_dso ? frame->file : NULL, DSO_FILE);
    return named_location(&speedscope->tables, dso, 0, &named, 1);
}

/* The frames may come last, so a cut leaves some without names. */
static bool name_nodes(Speedscope *speedscope, Error *error)
{
    Document *document = &speedscope->document;
    const size_t count = document->frames.count;
    if (document->is_cut && !count)
        return fail(error, "it is cut off before the names of its frames");
    AUTO_FREE uint32_t *locations = indices_new(count + 1);
    vec_push(&document->frames, (SharedFrame){.name = "[unknown]"});
    vec_foreach (node, &document->tree.nodes) {
        if (node->location >= count && !document->is_cut)
            return fail(error, "it uses frame %" PRIu32 ", but has only %zu", node->location, count);
        const size_t index = MIN(node->location, count);
        if (locations[index] == NONE)
            locations[index] = location_of(speedscope, &document->frames.items[index]);
        node->location = locations[index];
    }
    return true;
}

static unsigned digits_of(const Speedscope *speedscope, const ThreadProfile *profile)
{
    return profile->unit->unit == UNIT_COUNT ? speedscope->decimals : profile->unit->digits;
}

/* Finds what the values need, and makes sure that no sum of them overflows. */
static bool survey_values(Speedscope *speedscope, Error *error)
{
    uint64_t totals[UNITS] = {0}, latest = 0;
    unsigned places = 0;
    vec_foreach (profile, &speedscope->document.profiles) {
        if (!row_count(profile))
            continue;
        Unit unit = profile->unit->unit;
        Decimal sum = profile->is_evented ? profile->values.items[row_count(profile) - 1] : profile->start;
        uint64_t end;
        bool fits = true;
        for (size_t i = 0; i < row_count(profile); i++) {
            fits = fits && (profile->is_evented || decimal_add(&sum, profile->values.items[i]));
            places = unit == UNIT_COUNT ? MAX(places, decimal_places(profile->values.items[i])) : places;
        }
        if (!fits || __builtin_mul_overflow(sum.whole + 1, power_of_ten(profile->unit->digits), &end) ||
            end > INT64_MAX)
            return fail(error, "its weights add up to more than 2^63-1");
        uint64_t length = end - (profile->is_evented ? profile->values.items->whole : profile->start.whole) *
                                    power_of_ten(profile->unit->digits);
        if ((totals[unit] += length) > INT64_MAX)
            return fail(error, "its weights add up to more than 2^63-1");
        latest = unit == UNIT_COUNT ? MAX(latest, end) : latest;
        speedscope->has_times |= unit == UNIT_NANOSECONDS && !speedscope->is_ours;
    }
    speedscope->decimals = decimals_that_fit(MAX(totals[UNIT_COUNT], latest), places);
    return true;
}

/* Samples that all weigh the same are taken for single ones. Others have been added up. */
static bool has_single_samples(const Speedscope *speedscope)
{
    vec_foreach (profile, &speedscope->document.profiles)
        for (size_t i = 0; i < row_count(profile); i++)
            if (profile->is_evented || memcmp(profile->values.items, &profile->values.items[i], sizeof(Decimal)) != 0)
                return false;
    return !speedscope->is_ours;
}

static uint32_t event_of(Speedscope *speedscope, Unit unit)
{
    static const char *const names[UNITS] = {"count", "time", "bytes"};
    const char *name = speedscope->is_ours && speedscope->document.name ? speedscope->document.name : names[unit];
    if (speedscope->events[unit] == NONE)
        speedscope->events[unit] = builder_add_event(
            speedscope->job->draft, (Event){name, 1, .call_graph = CALL_GRAPH_FP, .unit = (uint8_t)unit,
                                            .decimals = (uint8_t)(unit == UNIT_COUNT ? speedscope->decimals : 0)});
    return speedscope->events[unit];
}

/* Of our own export, a profile without a thread stands for an input that had none. */
static uint32_t thread_of(Speedscope *speedscope, const ThreadProfile *profile)
{
    const int32_t number = (int32_t)(profile - speedscope->document.profiles.items) + 1;
    AUTO_FREE char *title = xstrdup(profile->name ? profile->name : "");
    TitledThread thread;
    const bool is_named =
        speedscope->is_ours ? thread_of_our_title(title, &thread) : thread_of_py_spy_title(title, &thread);
    speedscope->has_threads |= is_named || !speedscope->is_ours;
    return is_named ? named_thread(&speedscope->tables, thread.pid, thread.tid, thread.name)
                    : named_thread(&speedscope->tables, 1, number, profile->name);
}

/* A sample has one time, so a long stretch becomes several, or a range of time would get all or none of it. */
static void add_stretch(Speedscope *speedscope, uint32_t node, Sample sample, Range time, uint64_t step)
{
    bool is_timed = speedscope->has_times && sample.event == speedscope->events[UNIT_NANOSECONDS];
    for (uint64_t start = time.start; start < time.end; start += sample.weight) {
        sample.time = is_timed ? start + 1 : 0; /* 0 stands for no time */
        sample.weight = is_timed && step ? MIN(time.end - start, step) : time.end - start;
        call_tree_add_sample(&speedscope->document.tree, node, sample, &speedscope->tables);
    }
}

static void add_profile(Speedscope *speedscope, const ThreadProfile *profile, bool may_split)
{
    enum { STEPS = 1000 };
    const size_t count = row_count(profile);
    const unsigned digits = digits_of(speedscope, profile);
    const Decimal *values = profile->values.items;
    Sample sample = {.thread = thread_of(speedscope, profile),
                     .cpu = NO_CPU,
                     .event = (uint16_t)event_of(speedscope, profile->unit->unit)};
    uint64_t start = decimal_to_fixed(profile->is_evented ? *values : profile->start, digits), length = 0;
    for (size_t i = profile->is_evented ? count - 1 : 0; i < count; i++)
        length += decimal_to_fixed(values[i], digits) - (profile->is_evented ? start : 0);
    for (size_t i = 0; i + profile->is_evented < count; i++) {
        uint64_t end =
            profile->is_evented ? decimal_to_fixed(values[i + 1], digits) : start + decimal_to_fixed(values[i], digits);
        if (end > start && (!profile->is_evented || profile->nodes.items[i] != NONE))
            add_stretch(speedscope, profile->nodes.items[i], sample, (Range){start, end},
                        may_split ? length / STEPS + 1 : 0);
        start = end;
    }
}

static bool read_speedscope(ReadJob *job, Error *error)
{
    enum { MOST_SPLIT_PROFILES = 1000 };
    Speedscope speedscope = {job, .tables = named_start(job->draft, (Run){0}), .events = {NONE, NONE, NONE}};
    Document *document = &speedscope.document;
    bool good = document_read(document, job, error);
    speedscope.is_ours = text_equal(document->exporter, "cgbrowse");
    good = good && name_nodes(&speedscope, error) && survey_values(&speedscope, error);
    bool is_single = has_single_samples(&speedscope);
    for (size_t i = 0; good && i < document->profiles.count; i++)
        if (row_count(&document->profiles.items[i]))
            add_profile(&speedscope, &document->profiles.items[i], !is_single && i < MOST_SPLIT_PROFILES);
    good = good && call_tree_finish(&document->tree, error);
    RunParts has = RUN_LINES | RUN_EVENT_NAMES | (speedscope.has_threads ? RUN_THREADS : 0) |
                   (speedscope.has_times ? RUN_TIMES : 0) | (is_single ? RUN_SINGLE_SAMPLES | RUN_COUNTS : 0);
    builder_describe_first_run(job->draft, (Run){.lacks = RUN_ALL & ~has});
    named_free(&speedscope.tables);
    document_free(document);
    return good;
}

const Reader speedscope_reader = {"speedscope", is_our_export, recognizes, read_speedscope};
