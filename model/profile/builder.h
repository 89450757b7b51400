/* The only way to make a profile. It fills in what follows from the rest, and interns the strings that it is given
 * unless a function says otherwise. Rows keep the ids that they were given, with two exceptions: builder_keep_events
 * numbers the events anew, and the finish puts the samples in time order. */
#pragma once

#include "model/profile/profile.h"

typedef struct ProfileBuilder ProfileBuilder;

/* Starts with one run, read from `path`. */
ProfileBuilder *builder_new(const char *path, Needs has);
/* Takes a finished profile over, to add more runs to it. */
ProfileBuilder *builder_reopen(const Profile *profile);
/* These end the builder. The finished profile is the draft itself, at the same address. */
const Profile *builder_finish(ProfileBuilder *builder);
void builder_abandon(ProfileBuilder *builder);

/* What has been added so far, whose rows may be corrected in place. Its counts of samples and its times are set only at
 * the finish. */
Profile *builder_draft(ProfileBuilder *builder);
/* Whatever is interned here lives as long as the profile. */
Interner *builder_strings(ProfileBuilder *builder);
Warnings *builder_warnings(ProfileBuilder *builder);
void builder_mark_partial(ProfileBuilder *builder);
void builder_mark_stitched(ProfileBuilder *builder);

/* The first run keeps its path. */
void builder_describe_first_run(ProfileBuilder *builder, Run run);
uint32_t builder_add_run(ProfileBuilder *builder, Run run);
uint32_t builder_add_event(ProfileBuilder *builder, Event event);
/* So that they can be added again, with the same numbers. */
void builder_clear_events(ProfileBuilder *builder);
uint32_t builder_add_dso(ProfileBuilder *builder, Dso dso);
/* Replaces a row, or adds the next. */
void builder_set_dso(ProfileBuilder *builder, uint32_t index, Dso dso);
uint32_t builder_add_function(ProfileBuilder *builder, Function function);
uint32_t builder_add_source(ProfileBuilder *builder, Source source);
uint32_t builder_add_thread(ProfileBuilder *builder, Thread thread);
uint32_t builder_add_layout(ProfileBuilder *builder, const Placement *placements, size_t count);
/* A stack that is there already keeps its number. */
uint32_t builder_add_stack(ProfileBuilder *builder, CallChain chain);
uint32_t builder_add_format(ProfileBuilder *builder, Format format);
uint32_t builder_add_raw_data(ProfileBuilder *builder, RawData data);
/* In any order within a run. Its event says whether it is a derived one. */
void builder_add_sample(ProfileBuilder *builder, Sample sample);
void builder_add_wait(ProfileBuilder *builder, Interval wait);

/* `frames` is the inline chain of location.frame_count frames and then the plain one, each with only its function,
 * name and lines set. There are many, so their names and the symbol must come from builder_strings. */
uint32_t builder_add_location(ProfileBuilder *builder, Location location, const Frame *frames);

/* A recording's biggest tables, handed over without a copy to a builder that has none of them yet. */
typedef struct {
    StackTree stacks;
    Interner layouts;
    Samples samples;
    RawDataTable raw_data;
    Arena raw_memory;
} SampleTables;
void builder_adopt_samples(ProfileBuilder *builder, SampleTables *tables);

/* For those who work on many rows at once. */
Samples *builder_samples(ProfileBuilder *builder);
Samples *builder_derived_samples(ProfileBuilder *builder);
Intervals *builder_waits(ProfileBuilder *builder);

/* Corrections, which change no id. */
void builder_rename_function(ProfileBuilder *builder, uint32_t function, const char *name, bool is_named);
/* The location gets the frames of a later one for the same address, which no stack may have, and leaves it its own. */
void builder_replace_location(ProfileBuilder *builder, uint32_t location, uint32_t later);
void builder_set_frame_function(ProfileBuilder *builder, uint32_t frame, uint32_t function);
void builder_set_source_text(ProfileBuilder *builder, uint32_t index, const Source *from);
void builder_set_dso_family(ProfileBuilder *builder, uint32_t dso, uint32_t family);

/* Removes the other events with their samples, and numbers the rest anew. */
void builder_keep_events(ProfileBuilder *builder, const bool *is_kept);
