#include "model/load/stitch.h"

typedef struct {
    uint64_t task, site, address, sp;
} Joint;

/* What the stacks that pass one joint say of the frames beyond it. */
typedef struct {
    const Trace *witness; /* the one that goes furthest */
    size_t from;
    bool is_disputed;
} Beyond;

typedef struct {
    Interner joints;
    VEC(Beyond) beyonds;
} Stitcher;

/* The frame that ends at `depth`. Kernel frames have no stack address and take no part. */
static bool joint_at(const Trace *trace, size_t depth, Joint *joint)
{
    const StackFrame *frame = depth ? &trace->frames[depth - 1] : NULL;
    if (!frame || !frame->sp)
        return false;
    *joint = (Joint){trace->task, frame->site->id, frame->address, frame->sp};
    return true;
}

static Beyond *find_beyond(const Stitcher *stitcher, const Trace *trace, size_t depth)
{
    Joint joint;
    uint32_t id = joint_at(trace, depth, &joint) ? intern_find(&stitcher->joints, &joint, sizeof joint) : NONE;
    return id == NONE ? NULL : &stitcher->beyonds.items[id];
}

static void hear(Beyond *beyond, const Trace *trace, size_t from)
{
    if (beyond->is_disputed)
        return;
    const Trace *witness = beyond->witness;
    size_t known = witness->depth - beyond->from, told = trace->depth - from;
    beyond->is_disputed =
        (trace->is_whole && told < known) || (witness->is_whole && told > known) ||
        memcmp(trace->frames + from, witness->frames + beyond->from, MIN(told, known) * sizeof(StackFrame)) != 0;
    if (told > known || trace->is_whole)
        *beyond = (Beyond){trace, from, beyond->is_disputed};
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
            vec_push(&stitcher.beyonds, (Beyond){trace, trace->depth, false});
    for (const Trace *trace = traces; trace < traces + count && stitcher.beyonds.count; trace++) {
        for (size_t depth = 1; depth <= trace->depth; depth++) {
            Beyond *beyond = find_beyond(&stitcher, trace, depth);
            if (beyond)
                hear(beyond, trace, depth);
        }
    }
    for (Trace *trace = traces; trace < traces + count; trace++) {
        const Beyond *beyond = trace->is_whole ? NULL : find_beyond(&stitcher, trace, trace->depth);
        if (beyond && !beyond->is_disputed && beyond->from < beyond->witness->depth) {
            trace->lender = beyond->witness;
            trace->lent_from = beyond->from;
        }
    }
    interner_free(&stitcher.joints);
    vec_free(&stitcher.beyonds);
}

/* Every lender adds a frame, so lenders that go in a circle run into the limit. */
size_t stitch_frames(const Trace *trace, StackFrame frames[LIMIT_STACK_DEPTH])
{
    if (!trace->lender)
        return 0;
    for (size_t depth = 0, from = 0; trace; from = trace->lent_from, trace = trace->lender) {
        size_t added = trace->depth - from;
        if (depth + added > LIMIT_STACK_DEPTH)
            break;
        memcpy(frames + depth, trace->frames + from, added * sizeof *frames);
        depth += added;
        if (trace->is_whole)
            return depth;
    }
    return 0;
}
