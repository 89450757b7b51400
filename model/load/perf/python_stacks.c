#include "model/load/perf/python_stacks.h"

/* How many of the thread's samples are searched, and how far the pointer moves within one instruction. */
enum { REACH = 4096, REACH_OF_RIVALS = 256, INSTRUCTION_SIZE = 24, MOST_CLUES = 96 };

/* The frames of the interpreter in perf's stack. */
typedef struct {
    size_t count, innermost;
    bool is_whole; /* the stack has them all */
} InterpreterFrames;

/* Sorted words, among which are likely the interpreter's pointers to its instruction and its frame. */
typedef struct {
    uint64_t items[MOST_CLUES];
    size_t count;
} PointerClues;

/* What is known of one sample of perf's. */
typedef struct {
    const PythonJoin *join;
    uint64_t time;
    InterpreterFrames frames;
    PointerClues in_registers, in_frame;
} PythonSearch;

/* How well a stack fits. The bits count in this order. */
enum { FITS_FUNCTION = 1, FITS_FRAME = 2, FITS_INSTRUCTION = 4, FITS_ALL = 7 };

/* What to put into the stack. */
typedef struct {
    uint32_t node;  /* or 0 */
    size_t skipped; /* frames of the interpreter, from the leaf, that stay; the last of them has run the node */
    bool lacks_line, is_inferred;
} PythonMatch;

static bool lies_in(Range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

Range python_interpreter_at(const PythonThread *thread, uint64_t time)
{
    const size_t count = vec_count_up_to(thread, time, time);
    return thread->items[count ? count - 1 : 0].interpreter;
}

/* There are none to replace if Python names its functions itself, as with -X perf. */
static InterpreterFrames find_interpreter(const Unwinder *unwinder, Range interpreter)
{
    InterpreterFrames found = {.is_whole = unwinder->end == END_COMPLETE};
    for (size_t depth = unwinder->depth; depth--;) {
        if (!lies_in(interpreter, unwinder->frames[depth].address))
            continue;
        if (depth + 1 < unwinder->depth && unwinder->frames[depth + 1].location->dso->files->recorded.kind == DSO_JIT)
            return (InterpreterFrames){0};
        found.count++;
        found.innermost = depth;
    }
    return found;
}

static void add_clue(PointerClues *clues, uint64_t word)
{
    if (clues->count == MOST_CLUES)
        return;
    size_t at = clues->count++;
    for (; at && clues->items[at - 1] > word; at--)
        clues->items[at] = clues->items[at - 1];
    clues->items[at] = word;
}

/* From `first` to `last`. */
static bool has_clue(const PointerClues *clues, uint64_t first, uint64_t last)
{
    size_t low = 0;
    for (size_t high = clues->count, middle; low < high;) {
        if (clues->items[middle = (low + high) / 2] < first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < clues->count && clues->items[low] <= last;
}

/* The dump starts at the first frame that was unwound. */
static void gather_clues(PythonSearch *search, const Unwinder *unwinder, const UnwindInput *input)
{
    for (unsigned slot = 0; slot < REGISTER_SLOTS; slot++)
        if (register_known(&unwinder->watched, slot))
            add_clue(&search->in_registers, unwinder->watched.values[slot]);
    const StackFrame *first = unwinder->frames, *own = first + search->frames.innermost;
    while (!first->sp && first < own)
        first++;
    const uint64_t end = search->frames.innermost + 1 < unwinder->depth ? own[1].sp : 0;
    for (uint64_t at = own->sp; own->sp && at < end && input->dump_size >= 8 && at - first->sp <= input->dump_size - 8;
         at += 8)
        add_clue(&search->in_frame, load_u64(input->dump + (at - first->sp), unwinder->machine->arch->big_endian));
}

/* The start of the bytecode has a pointer of its own, which says nothing of the instruction. */
static unsigned fit_of(const PythonSearch *search, const PointerClues *clues, const PythonSample *sample)
{
    const uint64_t first = sample->bytecode.start + 1, last = sample->bytecode.end;
    if (!has_clue(clues, first, last))
        return 0;
    const bool has_frame = has_clue(&search->in_registers, sample->frame, sample->frame) ||
                           has_clue(&search->in_frame, sample->frame, sample->frame),
               has_instruction =
                   has_clue(clues, MAX(sample->instruction, first), MIN(sample->instruction + INSTRUCTION_SIZE, last));
    return FITS_FUNCTION | (has_frame ? FITS_FRAME : 0U) | (has_instruction ? FITS_INSTRUCTION : 0U);
}

/* Steps through a thread's samples, from the nearest in time outwards. */
typedef struct {
    const PythonThread *thread;
    uint64_t time;
    size_t before, after; /* those in between have been taken */
} NearestSamples;

static NearestSamples nearest_samples(const PythonThread *thread, uint64_t time)
{
    const size_t count = vec_count_up_to(thread, time, time);
    return (NearestSamples){thread, time, count, count};
}

static const PythonSample *take_nearest(NearestSamples *walk)
{
    const PythonSample *all = walk->thread->items;
    if (walk->after == walk->thread->count)
        return walk->before ? &all[--walk->before] : NULL;
    return walk->before && walk->time - all[walk->before - 1].time <= all[walk->after].time - walk->time
               ? &all[--walk->before]
               : &all[walk->after++];
}

static bool has_these_entries(const PythonSearch *search, const PythonSample *sample)
{
    const PythonNode *node = &search->join->samples->nodes.items[sample->node];
    if (node->depth >= LIMIT_STACK_DEPTH / 2) /* it may have been read only in part */
        return true;
    return node->entries == search->frames.count || (!search->frames.is_whole && node->entries > search->frames.count);
}

/* The nearest of those that fit best, or NULL. It passes over those of the function of `rival`, if there is one. */
static const PythonSample *best_fit(const PythonSearch *search, const PointerClues *clues, const PythonSample *rival,
                                    unsigned *fit)
{
    const PythonSample *best = NULL;
    NearestSamples walk = nearest_samples(search->join->thread, search->time);
    *fit = 0;
    for (const PythonSample *sample; *fit != FITS_ALL && walk.after - walk.before < (rival ? REACH_OF_RIVALS : REACH) &&
                                     (sample = take_nearest(&walk));) {
        const unsigned own = fit_of(search, clues, sample);
        if (own > *fit && has_these_entries(search, sample) &&
            (!rival || rival->bytecode.start != sample->bytecode.start)) {
            best = sample;
            *fit = own;
        }
    }
    return best;
}

/* Some compilers keep the pointer in the interpreter's frame during a call. Old ones may linger there too. */
static PythonMatch match_by_clues(const PythonSearch *search)
{
    unsigned fit, rivals_fit = 0;
    const PythonSample *best = best_fit(search, &search->in_registers, NULL, &fit);
    if (!best && (best = best_fit(search, &search->in_frame, NULL, &fit)))
        best_fit(search, &search->in_frame, best, &rivals_fit);
    return (PythonMatch){best ? best->node : 0, .lacks_line = !(fit & FITS_INSTRUCTION),
                         .is_inferred = rivals_fit >= fit};
}

/* A chain of frame pointers comes without registers. */
static PythonMatch match_by_time(const PythonSearch *search)
{
    enum { NEIGHBOURS = 8 };
    const PythonThread *thread = search->join->thread;
    NearestSamples walk = nearest_samples(thread, search->time);
    for (const PythonSample *sample; search->time >= thread->items->time && walk.after - walk.before < NEIGHBOURS &&
                                     (sample = take_nearest(&walk));)
        if (has_these_entries(search, sample))
            return (PythonMatch){sample->node, .is_inferred = true};
    return (PythonMatch){0};
}

/* A function that was never seen has most likely the callers that the thread had both before and after. */
static PythonMatch match_callers(const PythonSearch *search)
{
    const PythonThread *thread = search->join->thread;
    const PythonNode *nodes = search->join->samples->nodes.items;
    const size_t count = vec_count_up_to(thread, time, search->time), entries = search->frames.count;
    if (!count || !search->frames.is_whole)
        return (PythonMatch){0};
    uint32_t before = thread->items[count - 1].node, after = thread->items[MIN(count, thread->count - 1)].node;
    while (before != after || nodes[before].entries > entries) {
        uint32_t *deeper = nodes[before].depth >= nodes[after].depth ? &before : &after;
        *deeper = nodes[*deeper].caller;
    }
    return (PythonMatch){before, entries - nodes[before].entries + 1, .is_inferred = true};
}

typedef struct {
    const PythonJoin *join;
    Unwinder *unwinder;
    uint32_t node; /* the next to be added */
    bool lacks_line;
} StackSplice;

static void push(Unwinder *unwinder, StackFrame frame)
{
    if (unwinder->depth < LIMIT_STACK_DEPTH)
        unwinder->frames[unwinder->depth++] = frame;
    else
        unwinder->end = END_MAX_STACK;
}

/* The frames that one call of the interpreter has run. */
static void push_python_frames(StackSplice *splice)
{
    for (bool is_last = false; splice->node && !is_last; splice->lacks_line = false) {
        const PythonNode *node = &splice->join->samples->nodes.items[splice->node];
        const uint64_t address = node->address - (splice->lacks_line ? node->address % PYTHON_LINES : 0);
        RawLocation *location = raw_locations_find(&splice->unwinder->machine->locations, splice->join->dso, address);
        push(splice->unwinder, (StackFrame){location, address, 0});
        is_last = node->is_entry;
        splice->node = node->caller;
    }
}

static void splice_frames(const PythonJoin *join, Unwinder *unwinder, Range interpreter, PythonMatch match)
{
    const size_t depth = unwinder->depth, inferred_from = unwinder->inferred_from;
    AUTO_FREE StackFrame *native = xmemdup(unwinder->frames, depth * sizeof *native);
    StackSplice splice = {join, unwinder, match.node, match.lacks_line};
    unwinder->depth = 0;
    unwinder->inferred_from = SIZE_MAX;
    for (size_t i = 0, passed = 0; i < depth; i++) {
        if (i == inferred_from)
            unwinder->inferred_from = MIN(unwinder->inferred_from, unwinder->depth);
        const bool is_interpreter = splice.node && lies_in(interpreter, native[i].address);
        passed += is_interpreter;
        if (!is_interpreter || passed <= match.skipped)
            push(unwinder, native[i]);
        if (!is_interpreter || passed < match.skipped)
            continue;
        if (match.is_inferred)
            unwinder->inferred_from = MIN(unwinder->inferred_from, unwinder->depth);
        push_python_frames(&splice);
    }
    /* Where perf's stack is cut short, the rest lacks the frames of C in between. */
    if (splice.node)
        unwinder->inferred_from = MIN(unwinder->inferred_from, unwinder->depth);
    while (splice.node)
        push_python_frames(&splice);
}

void add_python_frames(const PythonJoin *join, const UnwindInput *input, Unwinder *unwinder)
{
    PythonSearch search = {join, input->time, .frames = find_interpreter(unwinder, input->watched_code)};
    if (!search.frames.count)
        return;
    gather_clues(&search, unwinder, input);
    PythonMatch match = unwinder->watched.known ? match_by_clues(&search) : match_by_time(&search);
    if (!match.node)
        match = match_callers(&search);
    if (match.node)
        splice_frames(join, unwinder, input->watched_code, match);
}
