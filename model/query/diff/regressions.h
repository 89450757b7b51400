/* What grew in a diff, by more than a limit, and through which calls. */
#pragma once

#include "model/query/trees/tree.h"

typedef enum {
    GATE_PASSED,
    GATE_UNDECIDED, /* something grew by more than the limit, but that may be noise */
    GATE_FAILED,
} GateVerdict;

enum { MOST_RUNS_ADVISED = 1000 };

/* If the gate failed, these are only what grew beyond noise. */
typedef struct {
    GateVerdict verdict;
    uint32_t runs_to_decide; /* a side; 0 if more than MOST_RUNS_ADVISED */
    bool whole_grew;
    IndexVec causes;    /* keys that account for the growth, the biggest first */
    IndexVec followers; /* the other keys over the limit, which call a cause or are called by one */
} Regressions;

/* The limit is in percent of the old side of what passes the filters. */
Regressions regressions_find(const Result *result, double limit);
void regressions_free(Regressions *regressions);

/* In a key's tree of callers, the ends of the few call paths that hold a good part of its growth, the biggest first. A
 * path ends early where that growth scatters over many callers. */
IndexVec regression_paths(Tree *callers);
