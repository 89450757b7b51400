/* What the passing samples weigh, by how their stacks end and by DSO: all that findings are made from. */
#pragma once

#include "model/query/result.h"

typedef struct {
    uint64_t anywhere, unnamed, early_stops;
    uint64_t ends[END_KINDS];
    const char *last_functions[END_KINDS]; /* where its heaviest stack with that end stops */
    uint64_t last_weights[END_KINDS];
    uint32_t last_groups[END_KINDS]; /* of equal ones, the latest in the recording */
    uint32_t last_path;
    bool is_go;
} DsoWeights;

typedef struct {
    const Result *result;
    const Profile *profile;
    const Event *event;
    bool can_unwind, go_keeps_frame_pointers; /* like the next, true if it is so of any run */
    bool is_s390x, runs_python, runs_hotspot, runs_openj9;
    DsoWeights *dsos; /* for the caller to free */
    uint64_t ends[END_KINDS];
    uint64_t with_user_frames, with_user_callers, full_chains, unmapped, in_exec, in_guests, without_debug_info;
    uint64_t interpreted; /* the innermost method or JavaScript function has only its interpreter's name */
} Survey;

Survey survey_stacks(const Result *result);

static inline bool dso_lacks_debug_info(const Dso *dso)
{
    return dso->kind == DSO_FILE && dso->has_file && !dso->has_dwarf && !dso->flaw;
}
