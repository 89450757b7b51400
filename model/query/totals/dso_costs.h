/* Self and Total for each DSO. */
#pragma once

#include "model/query/result.h"

typedef struct {
    uint32_t dso;
    Cost *self, *total;
    bool has_named_code, has_unnamed_code;
} DsoCost;

typedef struct {
    VEC(DsoCost) dsos; /* those on some path, heaviest Self first; none if cancelled */
    Cost *selves, *totals;
} DsoCosts;

void dso_costs(const Result *result, DsoCosts *costs);
void dso_costs_free(DsoCosts *costs);
