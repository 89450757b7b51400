/* Where in a binary the probes go that mark the start or the end of a span. */
#pragma once

#include "base/error.h"
#include "base/search_options.h"

typedef struct {
    uint64_t offset, semaphore; /* in the file; 0 for no semaphore */
    bool is_return_probe;       /* it fires when the function that starts there returns */
    const char *fields;         /* for uprobe_events, each after a blank */
} ProbeSite;

typedef VEC(ProbeSite) ProbeSites;

typedef enum {
    POINT_USDT,
    POINT_ENTRY,
    POINT_EXIT,        /* in a way that cannot harm the program */
    POINT_RETURN_PROBE /* even if exceptions may pass */
} PointKind;

typedef struct {
    PointKind kind;
    const char *provider, *name; /* only USDT has a provider */
} ProbePoint;

typedef struct {
    const char *path;    /* by which it can be opened */
    const char *name;    /* the path at which it was installed */
    ProbeSites sites[2]; /* of the start and of the end */
} ProbeBinary;

typedef VEC(ProbeBinary) ProbeBinaries;

/* Fills in the sites of the two points, in each binary that has them. Their strings are kept in `strings`. False if one
 * is in none, or cannot be probed safely. */
bool probe_sites_find(ProbeBinaries *binaries, const ProbePoint points[2], const SearchOptions *search,
                      Interner *strings, Error *error);
