#include "unwind/dump.h"

#include "unwind/go_step.h"
#include "unwind/guess.h"
#include "unwind/hotspot.h"
#include "unwind/missing_registers.h"
#include "unwind/musl.h"
#include "unwind/roots.h"
#include "unwind/step.h"
#include "unwind/uprobes.h"

static StackEnd why_no_rule(const RawLocation *location)
{
    const DsoFiles *files = location->dso->files;
    if (files->recorded.kind == DSO_UNKNOWN)
        return END_NO_MAPPING;
    if (location->dso->is_of_uprobes)
        return END_BAD_FRAME;
    return binary_of(location->dso) || files->recorded.kind == DSO_JIT ? END_NO_CFI : END_NO_BINARY;
}

typedef enum { ARRIVED, ARRIVED_AT_ROOT, ARRIVED_NOWHERE } Arrival;

/* Settles which location the registers' address stands for. */
static inline __attribute__((always_inline)) Arrival arrive(StackWalk *walk, StackFrame *frame, const Rule **rule)
{
    Unwinder *unwinder = walk->unwinder;
    uint64_t pc = walk->registers.pc, address = pc - !walk->is_exact;
    const KnownAddress *known = cached_address(unwinder->cache, walk->arch, walk->space, address);
    *frame = (StackFrame){known->location, address, walk->registers.values[walk->arch->sp]};
    *rule = known->rule;
    if (walk->is_exact && walk->is_in_kernel && *rule && (*rule)->thread_edge == EDGE_AFTER_EXIT) {
        frame->location = cached_location(unwinder->cache, walk->space, false, --frame->address);
        return ARRIVED_AT_ROOT;
    }
    if (walk->is_exact || !*rule || ((*rule)->follows_call && !(*rule)->is_signal_frame))
        return ARRIVED;
    frame->location = cached_location(unwinder->cache, walk->space, false, pc);
    frame->address = pc;
    if ((*rule)->is_signal_frame)
        return ARRIVED;
    return is_planted(walk->arch, frame->location, *rule) ? ARRIVED_AT_ROOT : ARRIVED_NOWHERE;
}

/* A new thread shares its parent's code for a few instructions, whose CFI is the parent's or missing. Only the new one
 * gets 0 from the system call, or calls anything. */
static bool is_root(const StackWalk *walk, const RawLocation *location, const Rule *rule)
{
    const Arch *arch = walk->arch;
    const Registers *registers = &walk->registers;
    bool follows_clone = rule->thread_edge == EDGE_AFTER_CLONE;
    if (!walk->is_exact)
        return rule->kind == RULE_NO_CFI && (follows_clone || is_fiber_maker(location));
    return follows_clone && ((register_known(registers, arch->result) && !registers->values[arch->result]) ||
                             (arch->is_on_new_stack && arch->is_on_new_stack(&walk->dump, registers)));
}

/* The dump is cold, and each step waits for the word that the one before it found. */
static void read_ahead(const StackWalk *walk, size_t *fetched)
{
    enum { DISTANCE = 256, STEP = 128 };
    uint64_t used = walk->registers.values[walk->arch->sp] - walk->dump.start;
    for (*fetched = (size_t)MAX(*fetched, used); *fetched < MIN(used + DISTANCE, walk->dump.size); *fetched += STEP)
        prefetch(walk->dump.bytes, *fetched, STEP);
}

/* An address in no mapping may be code whose mapping was lost or moved, but not if it is a small number, lies where no
 * process has anything, or points into the stack. */
static bool cannot_be_code(const StackWalk *walk, uint64_t address)
{
    enum { NEAR_STACK = 1 << 16, USER_BITS = 56 };
    const Arch *arch = walk->arch;
    const MappedRange *hole = cached_range(walk->unwinder->cache, walk->space, false, address);
    return address < LOWEST_ADDRESS || address >> USER_BITS || (arch->link != NO_SLOT && address % 2) ||
           (!hole->first && hole->last != UINT64_MAX && address <= UINT32_MAX) ||
           address - (walk->dump.start - NEAR_STACK) < walk->dump.size + 2ULL * NEAR_STACK;
}

/* The frames from `depth` on rest on a guess, made for want of a rule. */
typedef struct {
    size_t depth; /* 0 when nothing is in doubt */
    StackEnd reason;
} GuessedFrames;

static bool is_rule(const Rule *rule)
{
    return rule && rule->kind != RULE_NO_CFI;
}

/* Whether a frame bears out the guesses that led to it. Go's call of the vdso may be the last frame of its stack. */
static bool confirms(const StackWalk *walk, const Rule *callee, const Rule *rule)
{
    if (!rule || is_rule(callee))
        return rule;
    return rule->go_role == GO_CALLS_VDSO && callee &&
           walk->unwinder->frames[walk->unwinder->depth - 2].location->dso->files->recorded.kind == DSO_VDSO;
}

static StackEnd end_at_trampoline(StackWalk *walk)
{
    uint64_t pc = walk->registers.pc;
    unwinder_push(walk->unwinder, cached_location(walk->unwinder->cache, walk->space, false, pc), pc, 0);
    return END_BAD_FRAME;
}

static inline bool step(StackWalk *walk, const RawLocation *location, const Rule *rule, StackEnd *end)
{
    if (walk->input->has_only_pc_and_sp && lacks_register(walk, rule))
        return step_without_register(walk, location, rule, end);
    return rule->kind == RULE_GO ? step_in_go(walk, location, rule, end) : step_by_rule(walk, location, rule, end);
}

static StackEnd walk_frames(StackWalk *walk, GuessedFrames *unconfirmed)
{
    Unwinder *unwinder = walk->unwinder;
    size_t fetched = 0;
    const Range watched = walk->input->watched_code;
    for (const Rule *callee = NULL, *rule;; callee = rule) {
        read_ahead(walk, &fetched);
        StackFrame frame;
        Arrival arrival = arrive(walk, &frame, &rule);
        if (!(rule && rule->follows_call) && !walk->is_exact && is_probe_trampoline(walk, walk->registers.pc)) {
            if (!restore_return_address(walk))
                return end_at_trampoline(walk);
            arrival = arrive(walk, &frame, &rule);
        }
        if (arrival == ARRIVED_NOWHERE)
            return END_BAD_FRAME;
        if (!rule && is_rule(callee) && is_end_mark(walk->arch, walk->registers.pc))
            return END_COMPLETE;
        if (!rule && callee && frame.location->dso->files->recorded.kind == DSO_UNKNOWN &&
            (callee->kind == RULE_GO || (!walk->is_exact && cannot_be_code(walk, walk->registers.pc))))
            return END_BAD_FRAME;
        if (!unwinder_push(unwinder, frame.location, frame.address, frame.sp))
            return END_MAX_STACK;
        if (frame.address - watched.start < watched.end - watched.start && !unwinder->watched.known)
            unwinder->watched = walk->registers;
        if (arrival == ARRIVED_AT_ROOT)
            return END_COMPLETE;
        if (unconfirmed->depth && confirms(walk, callee, rule))
            unconfirmed->depth = 0;
        if (rule && is_root(walk, frame.location, rule))
            return END_COMPLETE;
        StackEnd end;
        if (is_rule(rule)) {
            walk->has_left_signal_stack |= rule->kind == RULE_GO && callee && callee->is_signal_frame;
            if (step(walk, frame.location, rule, &end))
                continue;
            return end;
        }
        if (frame.location->dso->is_of_jvm && walk->arch->hotspot) {
            if (step_in_hotspot(walk, frame.location, &end))
                continue;
            return end;
        }
        end = rule && !walk->is_exact && is_start_in_musl(walk, frame.location) ? END_COMPLETE
                                                                                : why_no_rule(frame.location);
        Guess guess = frame.location->dso->is_of_uprobes && walk->is_exact ? step_out_of_probe(walk, frame.location)
                      : end == END_NO_BINARY                               ? GUESS_FAILED
                                                                           : step_by_guess(walk, frame.location);
        if (guess == GUESS_FAILED)
            return end;
        if (!unconfirmed->depth || guess == GUESS_CHECKED)
            *unconfirmed = (GuessedFrames){unwinder->depth + (guess == GUESS_CHECKED), end};
    }
}

StackEnd walk_dump(StackWalk *walk)
{
    GuessedFrames unconfirmed = {0};
    walk->unwinder->return_slot_count = 0;
    StackEnd end = walk_frames(walk, &unconfirmed);
    if (unconfirmed.depth && (walk->unwinder->depth > unconfirmed.depth || end == END_BAD_FRAME)) {
        walk->unwinder->depth = MIN(walk->unwinder->depth, unconfirmed.depth);
        end = unconfirmed.reason;
    }
    if (walk->has_left_signal_stack && (end == END_BAD_FRAME || end == END_DUMP_EXHAUSTED))
        return END_STACK_SWITCH;
    return !walk->dump.size && end == END_BAD_FRAME ? END_DUMP_EXHAUSTED : end;
}
