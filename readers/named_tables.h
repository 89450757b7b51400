/* Feeds the builder from a format whose frames are names. Equal things get equal numbers, and all strings are copied.
 * Each call hashes its strings, so keep the numbers of what the format itself numbers. */
#pragma once

#include "model/profile/builder.h"

/* The frame of a sample that has none. */
#define NO_STACK "[no stack]"

/* Start with named_start(). */
typedef struct {
    Profile *draft;
    Map dsos, sources, functions;
    Interner locations, threads;
    IndexVec location_ids, thread_ids; /* for each of those */
} NamedTables;

/* Describes the run: what it `lacks`, and whatever else is known. The loader sets its `format`, and that it lacks
 * lines if no frame has a file. Samples then need no layout. The first event that has samples is the default. */
NamedTables named_start(Profile *draft, Run run);
void named_free(NamedTables *tables);

/* A NULL path is for a format without DSOs. DSO_JIT is for the code of a JIT or an interpreter. */
uint32_t named_dso(NamedTables *tables, const char *path, DsoKind kind);

typedef struct {
    const char *function; /* NULL if unknown: it is then called after its DSO and address */
    const char *written;  /* as `script` and folded text are to print it; NULL for the same */
    const char *file;     /* NULL if unknown */
    uint32_t line;        /* of the code, or 0 */
    uint32_t start_line;  /* of the function, or 0 */
    bool line_is_start;   /* `line` is where the function starts, so no cost belongs to it */
    bool is_static;       /* functions of one name in other files are others */
    bool is_anonymous;    /* so are those that start on other lines */
    uint32_t column;      /* of that start, or 0 */
    uint64_t offset;      /* of the address in the function, for the last of a chain */
} NamedFrame;

/* `chain` is innermost first: those that were inlined, and last the function that holds them. Of more than
 * LIMIT_INLINE_DEPTH, the innermost are dropped. The address may be 0. */
uint32_t named_location(NamedTables *tables, uint32_t dso, uint64_t address, const NamedFrame *chain, size_t count);

/* An address without a name that lies in no known file. */
uint32_t named_unmapped(NamedTables *tables, uint64_t address);

/* The location that stands for the stack of a sample that has none. */
uint32_t named_no_stack(NamedTables *tables);
/* Leaf first. `end` is END_RECORDED, unless the input says why it was cut. An empty one gets a frame that says so,
 * and one beyond LIMIT_STACK_DEPTH is cut. */
uint32_t named_stack(NamedTables *tables, const uint32_t *locations, size_t depth, StackEnd end);

/* `name` may be NULL. A format without threads has the one thread 0, 0, NULL. */
uint32_t named_thread(NamedTables *tables, int32_t pid, int32_t tid, const char *name);
