/* What a .cpuprofile or a .heapprofile says. Private to readers/cpuprofile/. */
#pragma once

#include "readers/call_tree.h"
#include "readers/reader.h"

/* A line in the function of a node, with samples of that node. */
typedef struct {
    uint32_t location;
    uint64_t end; /* the samples of the node's lines up to and with this one */
} SampledLine;

typedef struct {
    uint64_t hits; /* or bytes */
    uint32_t first_line, line_count;
} NodeCost;

typedef struct {
    CallTree tree;
    VEC(NodeCost) costs; /* for each of those */
    VEC(SampledLine) lines;
    IndexVec sampled;    /* nodes */
    WordVec times;       /* of those, perhaps as differences */
    uint64_t start, end; /* like the times, in microseconds */
    bool has_deltas, is_of_heap, is_cut;
    bool lacks_root; /* a nested tree is cut off, so its nodes lack their callers */
} V8Document;

/* Free it even if this fails. */
bool v8_document_read(V8Document *document, NamedTables *tables, const ReadJob *job, Error *error);
void v8_document_free(V8Document *document);
