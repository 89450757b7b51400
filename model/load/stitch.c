#include "model/load/stitch.h"

enum { JOINT_FRAMES = 3 };

/* What the stacks that pass one joint say of the frames beyond it. */
typedef struct {
    const StackFrame *rest; /* the longest account so far */
    size_t depth;
    bool is_whole, is_disputed;
} Beyond;

typedef struct {
    Interner joints;
    VEC(Beyond) beyonds;
} Stitcher;

typedef struct {
    uint64_t task;
    StackFrame frames[JOINT_FRAMES];
} Joint;

/* The frames that end at `depth`. Kernel frames have no stack address and take no part. */
static bool joint_at(const Trace *trace, size_t depth, Joint *joint)
{
    if (depth < JOINT_FRAMES || !trace->frames[depth - JOINT_FRAMES].sp)
        return false;
    joint->task = trace->task;
    memcpy(joint->frames, trace->frames + depth - JOINT_FRAMES, sizeof joint->frames);
    return true;
}

static void hear(Beyond *beyond, const StackFrame *rest, size_t depth, bool is_whole)
{
    size_t shared = MIN(depth, beyond->depth);
    beyond->is_disputed = beyond->is_disputed || (shared && memcmp(rest, beyond->rest, shared * sizeof *rest) != 0) ||
                          (is_whole && depth < beyond->depth) || (beyond->is_whole && depth > beyond->depth);
    if (depth >= beyond->depth)
        *beyond = (Beyond){rest, depth, is_whole || beyond->is_whole, beyond->is_disputed};
}

static Beyond *find_beyond(const Stitcher *stitcher, const Trace *trace, size_t depth)
{
    Joint joint;
    uint32_t id = joint_at(trace, depth, &joint) ? intern_find(&stitcher->joints, &joint, sizeof joint) : NONE;
    return id == NONE ? NULL : &stitcher->beyonds.items[id];
}

void stitch_traces(Trace *traces, size_t count)
{
    if (!count)
        return;
    Stitcher stitcher = {0};
    Joint joint;
    for (const Trace *trace = traces; trace < traces + count; trace++)
        if (!trace->is_whole && joint_at(trace, trace->depth, &joint) &&
            intern(&stitcher.joints, &joint, sizeof joint) == stitcher.beyonds.count)
            vec_push(&stitcher.beyonds, (Beyond){0});
    for (const Trace *trace = traces; trace < traces + count && stitcher.beyonds.count; trace++) {
        for (size_t depth = JOINT_FRAMES; depth <= trace->depth; depth++) {
            Beyond *beyond = find_beyond(&stitcher, trace, depth);
            if (beyond)
                hear(beyond, trace->frames + depth, trace->depth - depth, trace->is_whole);
        }
    }
    for (Trace *trace = traces; trace < traces + count; trace++) {
        const Beyond *beyond = trace->is_whole ? NULL : find_beyond(&stitcher, trace, trace->depth);
        if (beyond && beyond->is_whole && !beyond->is_disputed && trace->depth + beyond->depth <= LIMIT_STACK_DEPTH) {
            trace->borrowed = beyond->rest;
            trace->borrowed_depth = beyond->depth;
        }
    }
    interner_free(&stitcher.joints);
    vec_free(&stitcher.beyonds);
}
