/* Why stacks are cut or names are missing, and what to do about it. */
#pragma once

#include "model/result.h"

typedef struct {
    char *title, *evidence, *fix; /* the evidence may have several lines */
    uint64_t weight;              /* of the samples that it affects */
    bool is_fault;                /* otherwise it only costs detail */
} Finding;

/* Faults first, each kind heaviest first. */
typedef VEC(Finding) Findings;

/* Looks at the whole stacks of the samples that pass. */
void health_examine(const Result *result, Findings *findings);
void findings_free(Findings *findings);
