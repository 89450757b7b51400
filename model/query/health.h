/* Why stacks are cut or names are missing, and what to do about it. */
#pragma once

#include "model/query/result.h"

typedef struct {
    char *title, *evidence, *fix; /* the evidence may have several lines; the fix may be empty */
    uint64_t weight;              /* of the samples that it affects */
    bool is_fault;                /* otherwise it only costs detail */
    const Dso *dso;               /* whose warning it spells out, or NULL */
} Finding;

/* Faults first, each kind heaviest first. */
typedef VEC(Finding) Findings;

/* Looks at the whole stacks of the samples that pass. */
void health_examine(const Result *result, Findings *findings);
void findings_free(Findings *findings);

/* Whether any thread has both a stack that its dump cut short and a whole one. */
bool health_can_stitch(const Profile *profile);

typedef struct {
    char text[32];
} ShareText;

/* A percentage that is never rounded down to nothing. */
ShareText share_text(uint64_t part, uint64_t whole);
