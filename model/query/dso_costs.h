/* Self and Total for each DSO. */
#pragma once

#include "model/query/result.h"

typedef struct {
    uint32_t dso;
    Cost self, total;
    bool has_named_code, has_unnamed_code;
} DsoCost;

/* Those on some path, heaviest Self first. */
typedef VEC(DsoCost) DsoCosts;

void dso_costs(const Result *result, DsoCosts *costs);
