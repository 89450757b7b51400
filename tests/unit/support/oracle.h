/* A slow, plain count of a random profile's samples, written from the manual and sharing no code with the queries. */
#pragma once

#include "model/query/result.h"

enum { MOST_KEYS = 400 };

/* For each of a diff's two series. */
typedef struct {
    uint64_t passed[2], self[MOST_KEYS][2], total[MOST_KEYS][2];
    bool calls[MOST_KEYS][MOST_KEYS]; /* by caller and callee, before recursion is folded */
} Count;

/* Varies all that the oracle knows. */
Query random_query(uint64_t *seed);
/* Takes from the result only its query, and the numbers of its keys once it has checked which frames share one. */
Count *oracle_count(const Result *result);
