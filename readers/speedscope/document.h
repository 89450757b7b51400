/* What a speedscope file says. Its members may come in any order, so all is kept until the end.
 * Private to readers/speedscope/. */
#pragma once

#include "base/decimal.h"
#include "readers/call_tree.h"
#include "readers/reader.h"

typedef struct {
    const char *name, *file;
    uint32_t line, column;
} SharedFrame;

typedef struct {
    const char *name;
    Unit unit;
    unsigned digits; /* its values times ten to this are of `unit` */
} ValueUnit;

typedef struct {
    const char *name;
    const ValueUnit *unit; /* NULL if it is missing */
    bool is_evented;
    Decimal start;
    IndexVec nodes;      /* of each sample, or the one that is open after each event; NONE if there is no frame */
    VEC(Decimal) values; /* the weight of each sample, or the time of each event */
} ThreadProfile;

typedef struct {
    const char *name, *exporter;
    VEC(SharedFrame) frames;
    CallTree tree; /* whose locations are indices of those */
    VEC(ThreadProfile) profiles;
    bool is_cut;
} Document;

/* The strings are the draft's. Free it even if this fails. */
bool document_read(Document *document, const ReadJob *job, Error *error);
void document_free(Document *document);
