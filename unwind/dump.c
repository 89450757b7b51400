/* Unwinds a stack dump frame by frame, and takes back whatever it could not check. */
#include "unwind/walk.h"

static StackEnd why_no_rule(const RawLocation *location)
{
    const DsoFiles *files = location->dso->files;
    if (files->kind == DSO_UNKNOWN)
        return END_NO_MAPPING;
    return files->file || files->kind == DSO_JIT ? END_NO_CFI : END_NO_BINARY;
}

/* makecontext and its kin start a stack with the address of a function's first instruction. */
static bool is_planted(const RawLocation *location)
{
    Range range;
    return location_function(location, &range) && range.start == location->address;
}

typedef enum { ARRIVED, ARRIVED_AT_ROOT, ARRIVED_NOWHERE } Arrival;

/* Settles which location the registers' address stands for. */
static Arrival arrive(Walk *walk, StackFrame *frame, const Rule **rule)
{
    Unwinder *unwinder = walk->unwinder;
    uint64_t pc = walk->registers.pc, address = pc - !walk->is_exact;
    *frame = (StackFrame){unwinder_site(unwinder, walk->space, false, address), address,
                          walk->registers.values[walk->arch->sp]};
    *rule = unwinder_rule(unwinder, walk->arch, frame->location);
    if (walk->is_exact || !*rule || ((*rule)->follows_call && !(*rule)->is_signal_frame))
        return ARRIVED;
    frame->location = unwinder_site(unwinder, walk->space, false, pc);
    frame->address = pc;
    return (*rule)->is_signal_frame ? ARRIVED : is_planted(frame->location) ? ARRIVED_AT_ROOT : ARRIVED_NOWHERE;
}

/* The dump is cold, and each step waits for the word that the one before it found. */
static void read_ahead(const Walk *walk, size_t *fetched)
{
    enum { DISTANCE = 1024, STEP = 256 };
    uint64_t used = walk->registers.values[walk->arch->sp] - walk->dump.start;
    for (*fetched = (size_t)MAX(*fetched, used); *fetched < MIN(used + DISTANCE, walk->dump.size); *fetched += STEP)
        prefetch(walk->dump.bytes, *fetched, STEP);
}

/* The frames from `depth` on rest on a guess, made for want of a rule. */
typedef struct {
    size_t depth; /* 0 when nothing is in doubt */
    StackEnd reason;
} Doubt;

static StackEnd walk_frames(Walk *walk, Doubt *doubt)
{
    Unwinder *unwinder = walk->unwinder;
    size_t fetched = 0;
    for (bool came_by_rule = false;;) {
        read_ahead(walk, &fetched);
        StackFrame frame;
        const Rule *rule;
        Arrival arrival = arrive(walk, &frame, &rule);
        if (arrival == ARRIVED_NOWHERE)
            return END_BAD_FRAME;
        if (!unwinder_push(unwinder, frame.location, frame.address, frame.sp))
            return END_MAX_STACK;
        if (arrival == ARRIVED_AT_ROOT)
            return END_COMPLETE;
        if (came_by_rule && rule)
            doubt->depth = 0;
        StackEnd end;
        came_by_rule = rule && rule->kind != RULE_NO_CFI;
        if (came_by_rule && step_by_rule(walk, frame.location, rule, &end))
            continue;
        if (came_by_rule)
            return end;
        end = why_no_rule(frame.location);
        Guess guess = end == END_NO_BINARY ? GUESS_FAILED : step_by_guess(walk, frame.location);
        if (guess == GUESS_FAILED)
            return end;
        if (!doubt->depth || guess == GUESS_CHECKED)
            *doubt = (Doubt){unwinder->depth + (guess == GUESS_CHECKED), end};
    }
}

StackEnd walk_dump(Walk *walk)
{
    Doubt doubt = {0};
    StackEnd end = walk_frames(walk, &doubt);
    if (doubt.depth && (walk->unwinder->depth > doubt.depth || end == END_BAD_FRAME)) {
        walk->unwinder->depth = MIN(walk->unwinder->depth, doubt.depth);
        end = doubt.reason;
    }
    return !walk->dump.size && end == END_BAD_FRAME ? END_DUMP_EXHAUSTED : end;
}
