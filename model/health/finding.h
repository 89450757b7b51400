/* One thing that is wrong with a recording, or worth knowing about it. */
#pragma once

#include "model/query/result.h"

typedef struct {
    char *title, *evidence, *fix; /* the evidence may have several lines; the fix may be empty */
    uint64_t weight;              /* of the samples that it affects */
    bool is_fault;                /* otherwise it only costs detail */
    bool loses_names;             /* in all the samples that it affects */
    const Dso *dso;               /* whose warning it spells out, or NULL */
} Finding;

typedef VEC(Finding) Findings;

/* Copies the strings. Returns the finding, which is a fault and about no one DSO until told otherwise. */
Finding *findings_add(Findings *findings, uint64_t weight, const char *title, const char *evidence, const char *fix);
void findings_free(Findings *findings);

typedef struct {
    char text[32];
} ShareText;

/* A percentage that is never rounded down to nothing. */
ShareText share_text(uint64_t part, uint64_t whole);
