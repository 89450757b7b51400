#include "model/load/perf/stitch.h"

typedef struct {
    uint64_t task, location, address, sp;
} StitchPoint;

/* What the stacks that pass one joint say of the frames beyond it. */
typedef struct {
    const Trace *witness; /* the one that goes furthest */
    size_t from;
    bool is_disputed;
} Continuation;

typedef struct {
    Interner joints;
    VEC(Continuation) continuations;
} Stitcher;

/* The frame that ends at `depth`. Kernel frames have no stack address and take no part. */
static bool joint_at(const Trace *trace, size_t depth, StitchPoint *joint)
{
    const StackFrame *frame = depth ? &trace->frames[depth - 1] : NULL;
    if (!frame || !frame->sp)
        return false;
    *joint = (StitchPoint){trace->task, frame->location->id, frame->address, frame->sp};
    return true;
}

static Continuation *find_continuation(const Stitcher *stitcher, const Trace *trace, size_t depth)
{
    StitchPoint joint;
    uint32_t id = joint_at(trace, depth, &joint) ? intern_find(&stitcher->joints, &joint, sizeof joint) : NONE;
    return id == NONE ? NULL : &stitcher->continuations.items[id];
}

static void hear(Continuation *continuation, const Trace *trace, size_t from)
{
    if (continuation->is_disputed)
        return;
    const Trace *witness = continuation->witness;
    size_t known = witness->depth - continuation->from, told = trace->depth - from;
    continuation->is_disputed =
        (trace->is_whole && told < known) || (witness->is_whole && told > known) ||
        memcmp(trace->frames + from, witness->frames + continuation->from, MIN(told, known) * sizeof(StackFrame)) != 0;
    if (told > known || trace->is_whole)
        *continuation = (Continuation){trace, from, continuation->is_disputed};
}

void stitch_traces(Trace *traces, size_t count)
{
    if (!count)
        return;
    Stitcher stitcher = {0};
    StitchPoint joint;
    for (const Trace *trace = traces; trace < traces + count; trace++)
        if (!trace->is_whole && joint_at(trace, trace->depth, &joint) &&
            intern(&stitcher.joints, &joint, sizeof joint) == stitcher.continuations.count)
            vec_push(&stitcher.continuations, (Continuation){trace, trace->depth, false});
    for (const Trace *trace = traces; trace < traces + count && stitcher.continuations.count; trace++) {
        for (size_t depth = 1; depth <= trace->depth; depth++) {
            Continuation *continuation = find_continuation(&stitcher, trace, depth);
            if (continuation)
                hear(continuation, trace, depth);
        }
    }
    for (Trace *trace = traces; trace < traces + count; trace++) {
        const Continuation *continuation = trace->is_whole ? NULL : find_continuation(&stitcher, trace, trace->depth);
        if (continuation && !continuation->is_disputed && continuation->from < continuation->witness->depth) {
            trace->lender = continuation->witness;
            trace->lent_from = continuation->from;
        }
    }
    interner_free(&stitcher.joints);
    vec_free(&stitcher.continuations);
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
