/* What a recording tells of a DSO: all that the search for its files goes by. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/dso_kind.h"
#include "base/file_key.h"
#include "base/search_options.h"
#include "symbols/elf_file.h"

typedef enum { HOST_UNKNOWN, HOST_THIS, HOST_OTHER } HostKind;

/* Where and when a recording was made, as seen from here. */
typedef struct {
    HostKind host;
    bool is_this_kernel;
    WallTime began, ended; /* by the times of its file, so too late if that is a copy */
    Arena *arena;          /* lives as long as the DSOs */
} RecordingFacts;

/* A process that outlived the recording, and an address by which to know it again. */
typedef struct {
    int32_t pid; /* 0 if there is none */
    uint64_t address;
} Survivor;

/* What follows from the other files that were mapped at the same path. */
typedef enum {
    CONFLICT_NONE,
    CONFLICT_POSSIBLE,    /* they may be one build or several */
    CONFLICT_ID_OF_OTHER, /* the path's build id is that of another */
    CONFLICT_AMBIGUOUS,   /* they are several builds, and nothing tells which is which */
    CONFLICT_OVERWRITTEN, /* it ran before another was written over it */
} PathConflict;

typedef struct {
    const RecordingFacts *recording; /* NULL if all below `is_32_bit` is unknown */
    int32_t pid;                     /* of generated code */
    bool is_32_bit;                  /* of a vdso */
    bool is_memfd;                   /* of generated code, which may then be a binary after all */

    FileKey key;
    Survivor survivor;
    uint64_t offset_within;          /* of a binary inside a bigger file */
    uint64_t code_offset, code_size; /* of one of its mappings */
    uint32_t variant;                /* not 0 for one of several files at a path that have no build id */
    PathConflict conflict;
    bool id_is_by_path;       /* perf read it after the recording, from whatever had the path then */
    bool outlived_its_mapper; /* so perf could not look into that process's container */
    bool predates_recording;
} DsoOrigin;

/* What is known of the recorded machine. */
typedef struct {
    const SearchOptions *search;
    uint16_t elf_machines[2]; /* those that it can run; both 0 when unknown */
    bool big_endian;
    bool is_live; /* it is still being recorded, so its files may yet be replaced or grow */
    const char *kernel_release;
    struct EarlyKallsyms *early_kallsyms; /* or NULL */
} Target;

typedef struct {
    DsoKind kind;
    const char *path;
    BuildId build_id;
    const Target *target;
    DsoOrigin origin;
    const char *anchor; /* of the kernel: a symbol, and its address at the time; a module has only its address */
    uint64_t anchor_address;
} DsoDescription;

static inline bool dso_is_python(const DsoDescription *dso)
{
    return dso->kind == DSO_JIT && strcmp(dso->path, PYTHON_DSO) == 0;
}

static inline bool elf_file_fits_target(const Target *target, const ElfFile *file)
{
    const uint16_t *machines = target->elf_machines;
    return file->big_endian == target->big_endian &&
           (!machines[0] || file->header.e_machine == machines[0] || file->header.e_machine == machines[1]);
}
