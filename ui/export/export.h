/* Formats for other tools. Each is one file and one row in export.c. All are root first, whatever the order. */
#pragma once

#include "model/query/filter/passing.h"
#include "model/query/result.h"
#include "ui/options.h"
#include "ui/output.h"

typedef void ExportWriter(const Result *result, WeightKind weight, Output *output);

typedef struct {
    const char *name;
    const char *suffixes; /* that its files usually have, parted by commas */
    ExportWriter *write;
    bool is_binary, has_addresses;
    bool follows_script; /* it has the frames that `script` prints, not the merged ones of the trees */
} Exporter;

/* The default for NULL. */
const Exporter *exporter_find(const char *name);
/* The format that a file's name picks, or NULL. */
const Exporter *exporter_for_file(const char *path);

ExportWriter export_folded, export_pprof, export_speedscope, export_svg;

/* What one thread spent on one path. */
typedef struct {
    uint64_t path; /* comes first, to be sorted by */
    uint64_t weight;
    uint32_t thread, count;
} ThreadPath;

typedef VEC(ThreadPath) ThreadPaths;

/* In the order of their paths, which reads the tree from one end to the other. */
void export_by_thread(const Result *result, ThreadPaths *list);

static inline uint64_t export_value(const Cost *cost, WeightKind weight)
{
    return weight == WEIGHT_SAMPLES ? cost->count : cost->weight;
}

static inline Unit export_unit(const Result *result)
{
    return result->series.items[0].unit;
}
