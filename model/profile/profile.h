/* A loaded profile: samples over interned stacks, with every address's names and lines resolved. It never changes
 * after loading, and is the same whether it came from a recording or from an archive. Tables refer to each other by
 * index, and all strings are interned, so equal ones are equal pointers. */
#pragma once

#include "base/intern.h"
#include "model/query/cost.h"
#include "model/query/interruption.h"
#include "perfdata/recording.h"
#include "symbols/source_text.h"
#include "unwind/unwinder.h"

typedef enum { CALL_GRAPH_NONE, CALL_GRAPH_CHAIN, CALL_GRAPH_DUMP, CALL_GRAPH_BRANCHES } CallGraph;

typedef struct {
    const char *name;
    uint64_t period; /* or the frequency */
    bool is_frequency;
    uint8_t call_graph;
    uint32_t max_stack, dump_size;
    uint64_t sample_count;
    bool periods_overflow; /* they add up to 2^63 or more */
} Event;

typedef struct {
    const char *path; /* as recorded */
    const char *name;
    uint8_t kind;   /* a DsoKind */
    uint8_t status; /* a DsoStatus */
    bool has_file, has_dwarf;
    BuildId build_id;
    uint64_t modified;
    const char *problem; /* why the status is not DSO_FOUND */
    const char *flaw;    /* what is wrong with its debug information */
    const char *tried;   /* the paths where it was sought, a line each */
    const char *debug_path;
    DsoFiles *binary; /* NULL in an archive */
} Dso;

/* With inlines on, frames of one source function share a Function; with inlines off, frames of one symbol do. */
typedef struct {
    uint32_t dso;
    const char *name;      /* dso+0xstart if it has none */
    const char *static_in; /* the file that declares it, if others may share its name */
    bool is_named;
} Function;

/* One distinct address of one DSO. */
typedef struct {
    uint32_t dso;
    uint32_t first_frame, frame_count; /* its inline chain, innermost first; the frame for inlines off follows it */
    uint64_t address;                  /* the ELF address, if the DSO has a file */
    uint64_t file_offset;
    uint64_t start, end; /* of the symbol, else of the CFI entry, else of the address alone */
    const char *symbol;
} Location;

typedef struct {
    uint32_t location, function;
    const char *name; /* as `script` prints it; NULL if unknown */
    uint32_t source;  /* NONE if unknown */
    uint32_t line;
    bool is_inlined;
    bool repeats; /* the frame before it is a part of the same function, inlined into it */
} Frame;

typedef struct {
    const char *path;
    uint32_t dso; /* one that was built from it */
    bool has_checksum;
    Md5 checksum;
    SourceText *text; /* see sources.h */
} Source;

typedef struct {
    const uint32_t *locations; /* leaf first */
    uint32_t depth;
    uint32_t inferred_from; /* the depth where stitched frames start, else `depth` */
    uint8_t end;            /* a StackEnd */
} Stack;

/* From this depth of a stack on, runtime address = location's address + bias. */
typedef struct {
    uint64_t depth, bias;
} Placement;

typedef struct {
    int32_t pid, tid;
    const char *comm; /* a renamed thread has an entry for each name; NULL if unknown */
    bool is_baseline; /* it belongs to the old run of a diff */
} Thread;

enum { NO_CPU = UINT16_MAX };

typedef struct {
    uint64_t time, period;
    uint32_t stack, thread;
    uint32_t layout; /* an array of Placement in `layouts` */
    uint16_t cpu, event;
} Sample;

typedef struct {
    const char *path;
    const char *baseline_path; /* set in a diff */
    Origin origin;
    bool can_unwind; /* the architecture is one that we know */
    bool is_partial, is_stitched, is_archive;
    uint64_t lost_records, lost_samples;
    uint64_t start_time, end_time;
    const char *aux_kind; /* of trace data that is not decoded */
    Warnings warnings;

    VEC(Event) events;
    VEC(Dso) dsos;
    VEC(Function) functions;
    VEC(Location) locations;
    VEC(Frame) frames;
    VEC(Source) sources;
    VEC(Stack) stacks;
    VEC(Thread) threads;
    VEC(Sample) samples;    /* in time order; in a diff, the old run's follow the new run's */
    IndexVec merged_counts; /* empty, unless samples were merged: then how many each stands for, in no order of time */
    Interner layouts;
    IndexVec dso_families; /* only in a diff: see dso_family() */

    const SearchOptions *search;
    Interner strings;
    Arena stack_memory;
    Machine *machine; /* owns the binaries */
    Interruption interruption;
    Cost *stack_costs;      /* see profile_stack_costs() */
    uint64_t weighed_event; /* no event, if weighing was interrupted */
    const char **labels[2]; /* see labels.h */
} Profile;

void profile_free(Profile *profile);

const char *stack_end_name(StackEnd end);

static inline bool dso_is_kernel(const Dso *dso)
{
    return dso_kind_is_kernel(dso->kind);
}

/* In a diff, the first of the DSOs that stand for each other. Filters and lists treat them as one. */
static inline uint32_t dso_family(const Profile *profile, uint32_t dso)
{
    return profile->dso_families.count ? profile->dso_families.items[dso] : dso;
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

/* NULL if unknown. */
static inline const char *frame_file(const Profile *profile, uint32_t frame)
{
    uint32_t source = frame_at(profile, frame)->source;
    return source == NONE ? NULL : profile->sources.items[source].path;
}

static inline bool location_is_in_padding(const Location *location)
{
    return location->address == (location->file_offset | IN_PADDING) && location->address != location->file_offset;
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

/* Whether the frame's function is another than the one whose machine code holds it. */
static inline bool frame_is_guest(const Profile *profile, uint32_t frame)
{
    return frame_at(profile, frame)->is_inlined &&
           frame_at(profile, frame)->function !=
               frame_at(profile, location_host_frame(frame_location(profile, frame)))->function;
}

/* Like vec_foreach over the samples, but it can be interrupted. */
#define profile_foreach_sample(sample, profile)                                                                        \
    for (const Sample *(sample) = (profile)->samples.items, *first_ = (sample);                                        \
         (sample) && (sample) < first_ + (profile)->samples.count &&                                                   \
         !is_interrupted(&(profile)->interruption, (size_t)((sample)-first_));                                         \
         (sample)++)

static inline uint32_t sample_multiplicity(const Profile *profile, const Sample *sample)
{
    return profile->merged_counts.count ? profile->merged_counts.items[sample - profile->samples.items] : 1;
}

uint64_t sample_runtime_address(const Profile *profile, const Sample *sample, uint32_t depth);

/* Counts each event's samples and finds the span of time. For whoever fills the tables. */
void profile_summarize(Profile *profile);

/* The first that has samples, else 0. */
uint32_t profile_first_event(const Profile *profile);

/* What the event's samples cost in each stack; NONE takes all events. Valid until another event is asked for. Most
 * queries start from this, and so never look at the samples. */
const Cost *profile_stack_costs(Profile *profile, uint32_t event);
