/* A perf.data recording, read in two passes.
 *
 * recording_scan walks all records once. It keeps the few that change the machine's state, in time order, and cuts
 * the file into chunks. The samples of any chunk can then be read on any thread (see chunks.h). So the order is exact
 * whatever the order of the file, and no sample waits in memory for its turn. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/error.h"
#include "base/file_key.h"
#include "base/input_file.h"
#include "base/progress.h"
#include "perfdata/switches.h"

typedef enum {
    CHANGE_MAP,
    CHANGE_COMM,
    CHANGE_EXEC,
    CHANGE_FORK,
    CHANGE_EARLY_FORK, /* has no time, and holds only if nothing else tells of the process */
    CHANGE_KERNEL_SYMBOL,
    CHANGE_JIT_CODE, /* from a jitdump: it only marks the time, and is added when the others are replayed */
} ChangeKind;

/* Something that happened to a task or an address space. */
typedef struct {
    uint64_t time, position;
    ChangeKind kind;
    int32_t pid, tid;
    int32_t parent_pid, parent_tid;
    bool is_kernel;
    bool is_data; /* a mapping that holds no code, or a kernel symbol that goes away */
    bool is_on_huge_pages;
    bool is_synthesized; /* a fork that perf made up for a task that was already running */
    uint64_t start, size, file_offset;
    const char *name;        /* empty for data, unless that is the start of a file in a process that was running */
    const BuildId *build_id; /* a mapping has this or a key, or neither */
    FileKey key;
} Change;

typedef struct {
    const char *path;
    BuildId id;
    bool is_kernel;
} RecordedBuildId;

/* One file of a recording. Only directories have several. */
typedef struct {
    const char *path; /* NULL for the input itself */
    uint64_t start, end;
    bool is_compressed;
    const char *bytes; /* from `start` on, if it is a batch of a stream and so in memory */
} RecordingFile;

/* A run of whole records. */
typedef struct {
    uint32_t part;
    uint32_t sample_count;
    uint32_t switch_count; /* of the records that tell of switches */
    uint64_t start, end;   /* file offsets; in a compressed part they only measure progress */
    uint64_t position, record_count;
} Chunk;

/* Where the recording was made. Any of the texts may be NULL. */
typedef struct {
    const char *host, *kernel_release, *perf_version, *arch, *cpu, *command;
    uint64_t clock_start; /* the Unix time at which its clock read 0; 0 if unknown */
} RecordingOrigin;

/* Leads from the processor's counter to perf's own clock. */
typedef struct {
    uint64_t shift, multiplier, zero; /* the multiplier is 0 if the recording does not tell */
} CycleClock;

static inline uint64_t cycle_clock_time(const CycleClock *clock, uint64_t cycles)
{
    uint64_t high = cycles >> clock->shift, low = cycles - (high << clock->shift);
    return clock->zero + high * clock->multiplier + (low * clock->multiplier >> clock->shift);
}

typedef struct {
    const Input *input;
    Warnings *warnings;
    size_t workers;                           /* that may share the first pass */
    void (*on_kernel_sample)(void *listener); /* if set, the first pass calls it at the first of them */
    void *listener;
    bool big_endian;
    bool is_pipe; /* in form, wherever it is kept */
    Events events;
    RecordingOrigin origin;
    VEC(RecordedBuildId) build_ids;
    VEC(RecordingFile) parts;
    uint64_t end; /* in the input, of all that is known to belong to it; the scan may find that it ends sooner */
    bool is_directory_member; /* the header says that the samples are in files beside this one */

    bool is_timed; /* otherwise the order of the file is the order of events */
    CycleClock cycle_clock;
    VEC(Change) changes;
    Map ended_processes;    /* by pid */
    uint64_t last_end_time; /* of a process */
    SwitchLog switch_log;
    VEC(Chunk) chunks;
    VEC(RawArray) deferred_chains;
    Map deferred_by_cookie;
    uint64_t sample_count, switch_count; /* the sums over the chunks */
    uint64_t lost_records, lost_samples, aux_bytes;
    uint64_t damaged_changes, first_damaged_offset;
    const char *aux_kind;
    bool has_counts; /* it comes from `perf stat record` */
    Arena arena;
} Recording;

/* Reads the header. Call recording_free even if this fails. */
bool recording_open(Recording *recording, const Input *input, Warnings *warnings, Error *error);

/* Stops early, keeping what it has, when cancelled. Damage gives a warning. */
bool recording_scan(Recording *recording, Progress *progress, Error *error);

/* The user part of a call chain that the kernel delivered after its sample. */
RawArray recording_deferred_chain(const Recording *recording, int32_t tid, uint64_t cookie);

/* This ends a load, so the mishaps up to here join its warnings. */
void recording_free(Recording *recording);
