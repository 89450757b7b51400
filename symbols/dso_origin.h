/* What a recording tells of where a DSO came from, besides its path and build id. */
#pragma once

#include "base/arena.h"
#include "base/file_key.h"

typedef enum { HOST_UNKNOWN, HOST_THIS, HOST_OTHER } HostKind;

/* Where and when a recording was made, as seen from here. */
typedef struct {
    HostKind host;
    bool is_this_kernel;
    WallTime began, ended; /* by the times of its file, so too late if that is a copy */
    Arena *arena;          /* lives as long as the DSOs */
} Occasion;

/* A process that outlived the recording, and an address by which to know it again. */
typedef struct {
    int32_t pid; /* 0 if there is none */
    uint64_t address;
} Witness;

/* What follows from the other files that were mapped at the same path. */
typedef enum {
    RIVALRY_NONE,
    RIVALRY_OPEN,        /* they may be one build or several */
    RIVALRY_LOST,        /* the path's build id is that of another */
    RIVALRY_TANGLED,     /* they are several builds, and nothing tells which is which */
    RIVALRY_OVERWRITTEN, /* it ran before another was written over it */
} Rivalry;

typedef struct {
    const Occasion *occasion; /* NULL if all below `is_32_bit` is unknown */
    int32_t pid;              /* of generated code */
    bool is_32_bit;           /* of a vdso */
    bool is_memfd;            /* of generated code, which may then be a binary after all */

    FileKey key;
    Witness witness;
    uint64_t offset_within;          /* of a binary inside a bigger file */
    uint64_t code_offset, code_size; /* of one of its mappings */
    uint32_t variant;                /* not 0 for one of several files at a path that have no build id */
    Rivalry rivalry;
    bool id_is_by_path;       /* perf read it after the recording, from whatever had the path then */
    bool outlived_its_mapper; /* so perf could not look into that process's container */
    bool predates_recording;
} DsoOrigin;
