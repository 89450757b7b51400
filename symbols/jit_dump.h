/* The records of a jit-PID.dump: what code a runtime generated, and where it lay from when on. */
#pragma once

#include "base/intern.h"
#include "symbols/symbol_table.h"

/* Code is taken only from runtime addresses below this. */
#define JIT_ADDRESS_LIMIT (1ULL << 60)

/* Those whose dumps must be read in their own way. */
typedef enum { JIT_OTHER, JIT_V8, JIT_JVM } JitWriter;

typedef struct {
    Symbol symbol; /* at the runtime addresses of its load, until jit_code_new gives it those within its DSO */
    uint64_t loaded_at;
    const uint8_t *bytes; /* NULL if the dump lacks them */
    Cursor lines;         /* the count and entries of its DEBUG_INFO record */
    Cursor eh_frame;
} JitFunction;

/* A function comes to a range of runtime addresses, or leaves it. */
typedef struct {
    uint64_t time;
    Symbol symbol;     /* equal names are equal pointers */
    uint32_t function; /* NONE if it leaves */
} JitPlacement;

typedef VEC(JitPlacement) JitPlacements;

typedef struct {
    Buffer bytes;
    bool big_endian;
    bool has_cycle_times; /* from the processor's counter, not CLOCK_MONOTONIC */
    JitWriter writer;
    uint32_t elf_machine, pid;
    uint64_t created; /* by any clock, in any unit */
    Interner names;
    VEC(JitFunction) functions;
    JitPlacements placements; /* in time order */
    const char *damage;       /* the first reason why records are lost, or NULL */
    uint64_t damage_offset;
} JitDump;

/* Parses dump->bytes. Returns why they are no dump, or NULL. */
const char *jit_dump_parse(JitDump *dump);
void jit_dump_free(JitDump *dump);

/* One of a function's lines. It holds from its address up to the next entry's. */
typedef struct {
    uint64_t offset; /* in the function */
    uint32_t line, column;
    const char *file;    /* NULL if the entry cannot be used */
    const char *inlined; /* the function that the line is in, unless that is the host */
} JitLine;

typedef VEC(JitLine) JitLines;
