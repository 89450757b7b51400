/* Samples over distinct stacks, with every address's names and lines resolved. Only a draft is written to,
 * so any thread may read a finished one. Tables refer to each other by index, and all strings are interned, so equal
 * ones are equal pointers. */
#pragma once

#include "base/build_id.h"
#include "base/check.h"
#include "base/dso_kind.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/md5.h"
#include "base/padding.h"
#include "base/range.h"
#include "base/stack_end.h"
#include "base/time_units.h"
#include "model/profile/formats.h"
#include "model/profile/run.h"
#include "model/profile/samples.h"
#include "model/profile/stacks.h"

/* What a command will read, of the things that take time to load. */
typedef enum {
    NEEDS_LINES = 1,
    NEEDS_SINGLE_SAMPLES = 2,
    NEEDS_DERIVED_EVENTS = 4,
    NEEDS_FIELDS = 8,
    NEEDS_ALL = 15
} Needs;

typedef enum { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_DWARF, CALL_GRAPH_LBR } CallGraph;
typedef enum { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES, UNITS } Unit;

/* As JSON and pprof call it. */
const char *unit_name(Unit unit);

/* Events that are worked out from a recording's switches. They come after the recorded ones. */
typedef enum {
    RECORDED,
    DERIVED_OFF_CPU,
    DERIVED_WALL_TIME,
    DERIVED_WOKEN_BY,
    DERIVED_LATENCY,
    DERIVATIONS
} Derivation;

typedef struct {
    const char *name;
    uint64_t period; /* or the frequency */
    bool is_frequency;
    uint8_t call_graph; /* a CallGraph */
    uint8_t unit;       /* a Unit: what its periods count */
    uint32_t max_stack, dump_size;
    uint64_t sample_count;
    uint8_t derivation; /* a Derivation */
    uint8_t decimals;   /* of folded text with fractions: its periods count units of the last of these */
    Range samples;      /* see event_samples() */
} Event;

typedef struct {
    const char *path; /* as recorded */
    const char *name;
    uint8_t kind;   /* a DsoKind */
    uint8_t status; /* a DsoStatus */
    bool has_file, has_dwarf;
    bool is_made_up; /* it holds frames that are no code: those that a query adds, or that mark a wait */
    uint32_t family; /* the first of the DSOs that stand for each other across runs; filters treat them as one */
    BuildId build_id;
    uint64_t modified;
    int64_t modified_exactly;          /* in nanoseconds; 0 if unknown, as in an archive */
    const char *problem, *problem_fix; /* why the status is not DSO_FOUND; the fix is NULL if it is the usual one */
    const char *flaw, *flaw_fix;       /* the same for its debug information */
    const char *tried;                 /* the paths that were searched, a line each */
    const char *debug_path;
} Dso;

/* With inlines on, frames of one source function share a Function; with inlines off, frames of one symbol do. */
typedef struct {
    uint32_t dso;          /* a JIT's function may lie in others too */
    const char *name;      /* dso+0xstart if it has none */
    const char *static_in; /* the file that declares it, if others may share its name; a JIT's may add :line:column */
    bool is_named;
} Function;

/* One distinct address of one DSO. */
typedef struct {
    uint32_t dso;
    uint32_t first_frame, frame_count; /* its inline chain, innermost first; the frame for inlines off follows it */
    bool is_tail_call;                 /* its function left by the jump here, and so was no longer on the stack */
    bool is_replaced;                  /* by one that a stream learnt more of, so no stack has it any more */
    uint64_t address;                  /* the ELF address, if the DSO has a file */
    uint64_t file_offset;
    uint64_t start, end; /* of the symbol, else of the CFI entry, else of the address alone */
    const char *symbol;
} Location;

typedef struct {
    uint32_t source; /* NONE if unknown */
    uint32_t number;
} SourceLine;

typedef struct {
    uint32_t location, function;
    const char *name;       /* as `script` prints it; NULL if unknown */
    SourceLine line;        /* read it through frame_line() */
    uint32_t start_line;    /* read it through frame_start_line() */
    bool line_is_from_name; /* so it is where a JIT's function starts, not where the address is */
    bool is_inlined;
    bool repeats; /* the frame before it is a part of the same function, inlined into it */
} Frame;

/* Code that has no build, such as a script, is dated by its input. This says when its source file was last written. */
typedef enum { WRITTEN_BEFORE_INPUT, WRITTEN_JUST_AFTER_INPUT, WRITTEN_AFTER_INPUT, SOURCE_DATES } SourceDate;

/* A source file as one build saw it. */
typedef struct {
    const char *path;
    uint32_t dso; /* the newest that was built from it */
    bool has_checksum;
    Md5 checksum;
    const char *text; /* only an archive has it */
    size_t size;
    int64_t modified;
    uint32_t family;        /* the one of this file's versions in several builds that is shown first */
    const char *shown_path; /* the path, and after it the build if this is not the version that is shown first */
    bool is_outdated;       /* the file at its path is another build's */
    uint8_t date;           /* a SourceDate */
} Source;

/* Sets the text, size and time of a source that is to be stored. They must last until the next call. */
typedef void SourceReader(void *context, uint32_t index, Source *source);

/* From this depth of a stack on, runtime address = location's address + bias. */
typedef struct {
    uint64_t depth, bias;
} Placement;

typedef struct {
    int32_t pid, tid;
    const char *comm; /* a renamed thread has an entry for each name; NULL if unknown */
    uint32_t run;
    int32_t parent_pid;  /* of the nearest ancestor process that has samples, or 0 */
    uint64_t start_time; /* 0 unless the recording saw it start */
} Thread;

/* The pid of what stands in for a waker that is no recorded thread. */
enum { NO_THREAD = -2 };

/* perf gives its off-CPU summaries times from here up. */
#define FIRST_MADE_UP_TIME 0xffffffff00000000U

typedef enum { STATE_RUNNING, STATE_BLOCKED, STATE_PREEMPTED, STATES } State;

/* Who ended a wait, and where. */
typedef struct {
    uint32_t stack, thread, layout;
} Waker;

/* A stretch of one thread's time. */
typedef struct Interval {
    uint64_t start, duration;
    uint32_t stack, thread, layout;
    uint16_t cpu;
    uint8_t state;       /* a State */
    bool is_open;        /* its input ended first. Archives do not say */
    Waker waker;         /* only where there is woken-by */
    uint8_t waking_kind; /* only while it is derived: a SwitchKind, which tells if an interrupt is the waker */
} Interval;

typedef VEC(Thread) Threads;
typedef VEC(Interval) Intervals;

typedef struct {
    Needs has;
    bool is_partial, is_stitched;
    bool has_several_sessions;     /* on one side */
    uint64_t start_time, end_time; /* all sessions start together */
    Range derived_time_range;      /* the same for derived events, whose waits may lie past any sample */
    uint16_t wait_events[2];       /* off-cpu and woken-by, if there are waits */
    uint32_t sample_count;         /* of profile_sample() */
    Ranges in_time_order;          /* all those samples, cut where a table or a run ends */
    uint64_t longest_wait;
    uint32_t thread_count;    /* whatever their names; in a diff, of the new side */
    size_t longest_name;      /* of a function, in bytes */
    bool has_qualified_names; /* with scopes or parameters, and so worth shortening */
    Warnings warnings;

    VEC(Run) runs;
    VEC(Event) events;
    VEC(Dso) dsos;
    VEC(Function) functions;
    VEC(Location) locations;
    VEC(Frame) frames;
    VEC(Source) sources;
    StackTree stacks;
    Threads threads;
    Samples samples; /* as recorded. Folded text has one for each stack, which weighs the stack's value */
    Samples derived; /* the running time of wall-time, and latency */
    Intervals waits;
    Interner layouts;
    VEC(Format) formats;
    RawDataTable raw_data;

    Interner strings;
    Arena memory; /* of the sources */
    Arena field_memory;
} Profile;

void profile_free(const Profile *profile);

const char *stack_end_name(StackEnd end);

static inline size_t profile_first_wait(const Profile *profile)
{
    return profile->samples.count + profile->derived.count;
}

/* All that an event can weigh has a number: the recorded samples, the derived ones, each wait as a sample of off-cpu,
 * and each again as one of woken-by, on its waker's stack. */
static inline __attribute__((always_inline)) Sample profile_sample(const Profile *profile, size_t number)
{
    if (number < profile->samples.count)
        return samples_get(&profile->samples, number);
    if (number < profile_first_wait(profile))
        return samples_get(&profile->derived, number - profile->samples.count);
    number -= profile_first_wait(profile);
    const bool is_waker = number >= profile->waits.count;
    const Interval *wait = &profile->waits.items[is_waker ? number - profile->waits.count : number];
    const Waker at = is_waker ? wait->waker : (Waker){wait->stack, wait->thread, wait->layout};
    return (Sample){wait->start,
                    wait->duration,
                    at.stack,
                    at.thread,
                    at.layout,
                    .cpu = wait->cpu,
                    .event = profile->wait_events[is_waker],
                    .wait = wait};
}

/* Among samples that are in time order, the first that is not earlier. */
size_t profile_find_time(const Profile *profile, Range samples, uint64_t time);

static inline State sample_state(const Sample *sample)
{
    return sample->wait ? sample->wait->state : STATE_RUNNING;
}

/* Whether the samples of one event count for another. NONE stands for all recorded events. The waits of off-cpu are
 * those of wall-time too. */
static inline bool event_is_part_of(const Profile *profile, uint32_t part, uint32_t event)
{
    const Event *events = profile->events.items;
    if (event == NONE)
        return !events[part].derivation;
    return part == event ||
           (events[event].derivation == DERIVED_WALL_TIME && events[part].derivation == DERIVED_OFF_CPU);
}

/* The numbers outside which it has no sample. */
static inline Range event_samples(const Profile *profile, uint32_t event)
{
    return event == NONE ? (Range){0, profile->samples.count} : profile->events.items[event].samples;
}

/* The time as users give and see it, whatever the event. A wait may start before the first sample. */
static inline double seconds_from_first_sample(const Profile *profile, uint64_t time)
{
    return (double)(int64_t)(time - profile->start_time) / 1e9;
}

/* From the first moment to the last, which it includes. */
static inline Range event_time_range(const Profile *profile, uint32_t event)
{
    return event != NONE && profile->events.items[event].derivation ? profile->derived_time_range
                                                                    : (Range){profile->start_time, profile->end_time};
}

/* NULL if it has no fields. */
static inline const RawData *sample_raw_data(const Profile *profile, const Sample *sample)
{
    return sample->raw_data ? &profile->raw_data.items[sample->raw_data - 1] : NULL;
}

static inline bool time_is_real(uint64_t time)
{
    return time && time < FIRST_MADE_UP_TIME;
}

/* One whose start is not known takes no time. */
static inline Range interval_time(const Interval *interval)
{
    uint64_t start = interval->start;
    return (Range){start,
                   time_is_real(start) ? start + MIN(interval->duration, FIRST_MADE_UP_TIME - 1 - start) : start};
}

/* The first run; in a diff, of the new side. */
static inline const Run *profile_run(const Profile *profile)
{
    return profile->runs.items;
}

/* The first run of the old side; NULL outside a diff. */
static inline const Run *profile_baseline(const Profile *profile)
{
    return vec_last(&profile->runs).is_baseline
               ? profile->runs.items + vec_count_up_to(&profile->runs, is_baseline, false)
               : NULL;
}

/* Outside a diff, the old side has no runs. */
Side profile_side(const Profile *profile, bool is_baseline);

/* The first that has none of the parts, or NULL. */
const Run *profile_run_without(const Profile *profile, RunParts parts);
/* The first that was no perf.data, or NULL. */
const Run *profile_imported_run(const Profile *profile);

/* Process and thread ids are unique only within a session. */
static inline uint32_t thread_session(const Profile *profile, const Thread *thread)
{
    return profile->runs.items[thread->run].session;
}

/* A pid or a tid as it is shown and filtered by: where that is needed, with its session's number from 1 above it. */
static inline uint64_t task_number(const Profile *profile, uint32_t session, int32_t id)
{
    return (profile->has_several_sessions ? (session + 1ULL) << 32 : 0) | (uint32_t)id;
}

/* The time that the recording gave it. */
static inline uint64_t sample_recorded_time(const Profile *profile, const Sample *sample)
{
    uint64_t shift = profile->runs.items[profile->threads.items[sample->thread].run].time_shift;
    return time_is_real(sample->time) ? sample->time - shift : sample->time;
}

static inline bool thread_is_baseline(const Profile *profile, const Thread *thread)
{
    return profile->runs.items[thread->run].is_baseline;
}

static inline bool dso_is_kernel(const Dso *dso)
{
    return dso_kind_is_kernel(dso->kind);
}

static inline bool dso_is_unmapped(const Dso *dso)
{
    return dso_kind_is_unmapped(dso->kind);
}

/* The paths of the DSOs that hold the frames of folded text, and those of other inputs that name none. */
#define FOLDED_DSO "[folded]"
#define NO_DSO "[no-dso]"
#define FOLDED_FORMAT "folded text"

static inline bool dso_is_placeholder(const Dso *dso)
{
    return strcmp(dso->path, FOLDED_DSO) == 0 || strcmp(dso->path, NO_DSO) == 0;
}

/* Also true of the files that `perf inject --jit` writes, one for each function. */
bool dso_holds_generated_code(const Dso *dso);

static inline const Dso *location_dso(const Profile *profile, uint32_t location)
{
    return &profile->dsos.items[profile->locations.items[location].dso];
}

/* It is quick near the leaf. For all of a stack there are stack_chain() and StackReader. */
static inline const Location *stack_location(const Profile *profile, const Stack *stack, uint32_t depth)
{
    return &profile->locations.items[stack_at_level(stack, stack->depth - 1 - depth)];
}

static inline const Dso *stack_dso(const Profile *profile, const Stack *stack, uint32_t depth)
{
    return &profile->dsos.items[stack_location(profile, stack, depth)->dso];
}

static inline const Frame *frame_at(const Profile *profile, uint32_t frame)
{
    return &profile->frames.items[frame];
}

static inline const Location *frame_location(const Profile *profile, uint32_t frame)
{
    return &profile->locations.items[frame_at(profile, frame)->location];
}

static inline const Dso *frame_dso(const Profile *profile, uint32_t frame)
{
    return &profile->dsos.items[frame_location(profile, frame)->dso];
}

static inline const Function *frame_function(const Profile *profile, uint32_t frame)
{
    return &profile->functions.items[frame_at(profile, frame)->function];
}

static inline SourceLine frame_line(const Profile *profile, uint32_t frame)
{
    CHECK(profile->has & NEEDS_LINES);
    return frame_at(profile, frame)->line;
}

/* Where its function starts; 0 if unknown. */
static inline uint32_t frame_start_line(const Profile *profile, uint32_t frame)
{
    const Frame *row = frame_at(profile, frame);
    return row->line_is_from_name ? row->line.number : row->start_line;
}

/* The number of the line that its cost belongs to; 0 if unknown. */
static inline uint32_t frame_costly_line(const Profile *profile, uint32_t frame)
{
    return frame_at(profile, frame)->line_is_from_name ? 0 : frame_line(profile, frame).number;
}

static inline bool source_line_equal(SourceLine a, SourceLine b)
{
    return a.source == b.source && a.number == b.number;
}

/* NULL if unknown. */
static inline const char *frame_file(const Profile *profile, uint32_t frame)
{
    uint32_t source = frame_line(profile, frame).source;
    return source == NONE ? NULL : profile->sources.items[source].shown_path;
}

static inline bool location_is_in_padding(const Location *location)
{
    return location->address == (location->file_offset | ADDRESS_IN_PADDING) &&
           location->address != location->file_offset;
}

/* The frame that stands for the location with inlines off. */
static inline uint32_t location_plain_frame(const Location *location)
{
    return location->first_frame + location->frame_count;
}

/* The last frame of the inline chain: the function that the others were inlined into. */
static inline uint32_t location_host_frame(const Location *location)
{
    return location_plain_frame(location) - 1;
}

static inline bool frame_is_plain(const Profile *profile, uint32_t frame)
{
    return frame == location_plain_frame(frame_location(profile, frame));
}

/* Whether the frame's function is another than the one whose machine code holds it. */
static inline bool frame_shows_as_inlined(const Profile *profile, uint32_t frame)
{
    return frame_at(profile, frame)->is_inlined &&
           frame_at(profile, frame)->function !=
               frame_at(profile, location_host_frame(frame_location(profile, frame)))->function;
}

/* What makes a runtime address of the location's at that depth. */
uint64_t layout_bias(const Profile *profile, uint32_t layout, uint32_t depth);

/* Whether any thread has both a stack that its dump truncated and a whole one. */
bool profile_can_stitch(const Profile *profile);
