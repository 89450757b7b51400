/* Decodes pprof's Profile message: its tables at once, and its samples one at a time. Strings are numbers in the table
 * of strings, and other references are ids. Any of them may lead nowhere, as tables can come last in a cut file. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"

typedef struct {
    uint64_t name, unit;
} PprofType;

typedef struct {
    uint64_t id, start, limit, offset, file, build_id;
} PprofMapping;

typedef struct {
    uint64_t function, number;
} PprofLine;

typedef struct {
    uint64_t id, mapping, address;
    size_t first_line, line_count; /* innermost first */
} PprofLocation;

typedef struct {
    uint64_t id, name, system_name, file, start_line;
} PprofFunction;

typedef struct {
    Cursor fields; /* all that are whole */
    VEC(PprofType) types;
    VEC(PprofMapping) mappings;
    VEC(PprofLocation) locations;
    VEC(PprofLine) lines;
    VEC(PprofFunction) functions;
    StringVec strings;
    PprofType period_type;
    uint64_t period, time, duration, default_type, drop_frames, keep_frames;
    uint64_t sample_count, longest_sample;
    Map ids;
    Arena memory;
} PprofMessage;

typedef struct {
    uint64_t key, text, number;
} PprofLabel;

typedef struct {
    WordVec locations; /* leaf first */
    WordVec values;    /* signed, in truth */
    VEC(PprofLabel) labels;
} PprofSample;

/* The format has no magic number, so this asks whether the first bytes of a file are sound fields of it. */
bool pprof_message_starts(Cursor head);
/* Stops before the first field that is cut or damaged. The bytes must outlive the message. */
void pprof_message_read(PprofMessage *message, Cursor bytes);
void pprof_message_free(PprofMessage *message);

/* NULL if the table has none of that number. */
static inline const char *pprof_string(const PprofMessage *message, uint64_t number)
{
    return number < message->strings.count ? message->strings.items[number] : number ? NULL : "";
}

/* These give the row that has an id, or NONE. */
uint32_t pprof_find_mapping(const PprofMessage *message, uint64_t id);
uint32_t pprof_find_location(const PprofMessage *message, uint64_t id);
uint32_t pprof_find_function(const PprofMessage *message, uint64_t id);

/* Steps through a copy of the message's `fields`. False at their end, and with an overrun at a damaged sample. */
bool pprof_next_sample(Cursor *fields, PprofSample *sample);
void pprof_sample_free(PprofSample *sample);
