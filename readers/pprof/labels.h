/* What the labels of a pprof sample say: its fields, and where they are the usual ones, its thread and its stack's end.
 */
#pragma once

#include "readers/named_tables.h"
#include "readers/pprof/message.h"
#include "readers/sample_fields.h"

typedef struct {
    uint32_t thread;
    StackEnd end;
} LabelFacts;

/* Start with the first two and the draft of the fields set. */
typedef struct {
    const PprofMessage *message;
    NamedTables *tables;
    SampleFields fields;
    uint8_t *roles; /* for each string, once it has been a key */
    Buffer joined;
    Interner known; /* the labels that have a role */
    VEC(LabelFacts) facts;
    VEC(PprofLabel) key;
    bool has_threads;
} PprofLabels;

LabelFacts pprof_label_facts(PprofLabels *labels, const PprofSample *sample);
/* The sample's `raw_data`. */
uint32_t pprof_label_fields(PprofLabels *labels, const PprofSample *sample, uint32_t event);
void pprof_labels_free(PprofLabels *labels);
