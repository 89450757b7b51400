/* Builds a profile. Until it is finished it is a *draft*, which alone is not const, and whose rows may be corrected in
 * place. These functions fill in what follows from the rest, and intern the strings that they are given unless they say
 * otherwise. Rows keep the ids that they were given, with two exceptions: builder_keep_events numbers the events anew,
 * and the finish puts the samples in time order. */
#pragma once

#include "model/profile/profile.h"

/* Starts with one run, read from `path`. */
Profile *builder_new(const char *path, Needs has);
/* Takes a finished profile over, to add more runs to it. */
Profile *builder_reopen(const Profile *profile);
/* Sets the counts of samples and the times, and returns the draft itself. */
const Profile *builder_finish(Profile *draft);

/* The first run keeps its path. */
void builder_describe_first_run(Profile *draft, Run run);
uint32_t builder_add_run(Profile *draft, Run run);
uint32_t builder_add_event(Profile *draft, Event event);
uint32_t builder_add_dso(Profile *draft, Dso dso);
/* Replaces a row, or adds the next. */
void builder_set_dso(Profile *draft, uint32_t index, Dso dso);
uint32_t builder_add_function(Profile *draft, Function function);
uint32_t builder_add_source(Profile *draft, Source source);
uint32_t builder_add_thread(Profile *draft, Thread thread);
uint32_t builder_add_layout(Profile *draft, const Placement *placements, size_t count);
/* A stack that is there already keeps its number. */
uint32_t builder_add_stack(Profile *draft, CallChain chain);
uint32_t builder_add_format(Profile *draft, Format format);
uint32_t builder_add_raw_data(Profile *draft, RawData data);
/* In any order within a run. Its event says whether it is a derived one. */
void builder_add_sample(Profile *draft, Sample sample);
void builder_add_wait(Profile *draft, Interval wait);

/* `frames` is the inline chain of location.frame_count frames and then the plain one, each with only its function,
 * name and lines set. There are many, so their names and the symbol must be among the draft's strings. */
uint32_t builder_add_location(Profile *draft, Location location, const Frame *frames);

/* A recording's biggest tables, handed over without a copy to a draft that has none of them yet. */
typedef struct {
    StackTree stacks;
    Interner layouts;
    Samples samples;
    RawDataTable raw_data;
    Arena raw_memory;
} SampleTables;
void builder_adopt_samples(Profile *draft, SampleTables *tables);

/* Corrections, which change no id. */
void builder_rename_function(Profile *draft, uint32_t function, const char *name, bool is_named);
/* The location gets the frames of a later one for the same address, which no stack may have, and leaves it its own. */
void builder_replace_location(Profile *draft, uint32_t location, uint32_t later);
void builder_set_source_text(Profile *draft, uint32_t index, const Source *from);

/* Removes the other events with their samples, and numbers the rest anew. */
void builder_keep_events(Profile *draft, const bool *is_kept);
