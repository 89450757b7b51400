/* Formats for other tools. Each is one file and one row in export.c. All are root first, whatever the order. */
#pragma once

#include "model/query/result.h"
#include "ui/options.h"
#include "ui/output.h"

typedef void ExportWriter(Result *result, WeightKind weight, Output *output);

typedef struct {
    const char *name;
    ExportWriter *write;
    bool is_binary;
    bool follows_script; /* it has the frames that `script` prints, not the merged ones of the trees */
} Exporter;

/* NULL if there is no such format. */
const Exporter *exporter_find(const char *name);

ExportWriter export_folded, export_pprof, export_speedscope, export_svg;

/* What one thread spent on one path. */
typedef struct {
    uint32_t thread;
    const Path *path;
    Cost cost;
} Tally;

typedef VEC(Tally) Tallies;

/* In the order of their first samples. */
void export_tally(const Result *result, Tallies *tallies);

static inline uint64_t export_value(const Cost *cost, WeightKind weight)
{
    return weight == WEIGHT_SAMPLES ? cost->count : cost->weight;
}

/* Whether the event's periods are nanoseconds. */
bool export_counts_time(const Result *result);
