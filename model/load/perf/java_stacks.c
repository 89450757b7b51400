#include "model/load/perf/java_stacks.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/load/perf/java_loops.h"
#include "model/load/perf/java_threads.h"
#include "model/load/perf/java_waits.h"
#include "model/names/java_name.h"

#define MILLISECOND UINT64_C(1000000)

/* How far from perf's sample JFR's may be: any of the thread's, and one that is surely of the same stretch of work. */
static const uint64_t reach = 1000 * MILLISECOND, close_reach = 20 * MILLISECOND;

/* An idle JVM has so many, of which JFR may see none. */
enum { FEW_SAMPLES = 50 };

/* Where Java begins in one of perf's stacks. */
typedef struct {
    uint32_t depth; /* of the first method, else just past the last stub; NONE without generated code */
    bool is_known;
    bool runs_java; /* the thread was in a method, or had been interrupted there */
    bool lacks_method;
} Boundary;

typedef struct {
    Profile *draft;
    JavaThreads java;
    HiddenLoops loops;
    Boundary *boundaries; /* for each of perf's stacks */
    Map joined, layouts;
    Range waited; /* by all threads; a wait that outlasts the recording is cut off there */
    uint64_t java_samples, early_samples;
} Joiner;

/* JFR cannot walk the JVM's stubs, so its samples do not stand for the time in those. */
static bool is_stub(const Location *location)
{
    return location->symbol && is_java_runtime_code(slice_of(location->symbol)) &&
           !text_equal(location->symbol, JAVA_INTERPRETER);
}

static Boundary boundary_of(Joiner *joiner, uint32_t id)
{
    Boundary *boundary = &joiner->boundaries[id];
    if (boundary->is_known)
        return *boundary;
    uint32_t locations[LIMIT_STACK_DEPTH];
    const CallChain chain = stack_chain(&joiner->draft->stacks.items[id], locations);
    *boundary = (Boundary){NONE, true, .runs_java = true};
    uint32_t past_stubs = NONE;
    for (uint32_t depth = 0; depth < chain.depth && boundary->depth == NONE; depth++) {
        const Dso *dso = location_dso(joiner->draft, chain.locations[depth]);
        if (dso->kind == DSO_JIT && !is_stub(&joiner->draft->locations.items[chain.locations[depth]]))
            boundary->depth = depth;
        else if (!dso_is_kernel(dso) && !dso->is_made_up)
            boundary->runs_java = false;
        if (dso->kind == DSO_JIT)
            past_stubs = depth + 1;
    }
    /* Compiled code enters the JVM through a stub, as for a contended monitor, and perf seldom gets beyond that. */
    if (boundary->depth == NONE && chain.end != END_COMPLETE)
        *boundary = (Boundary){past_stubs, true, .lacks_method = true};
    return *boundary;
}

static uint64_t distance(const JavaEvent *event, uint64_t time)
{
    return time < event->start ? event->start - time : time - MIN(time, event->end);
}

/* What the stack's native frames were called from, as far as perf knows. */
typedef struct {
    const Profile *profile;
    uint32_t function;  /* of the first generated frame */
    const char *callee; /* the symbol below that, or NULL */
} Caller;

/* A native method is often called by the interpreter. Its symbol is then the only sign: Java_pkg_Class_method. */
static bool is_symbol_of(const char *symbol, const char *method)
{
    AUTO_BUFFER wanted = {0};
    buffer_add(&wanted, "Java_");
    for (const char *at = method; *at && *at != '('; at++)
        buffer_printf(&wanted, *at == '.' ? "_" : *at == '_' ? "_1" : *at == '$' ? "_00024" : "%c", *at);
    return symbol && starts_with(symbol, buffer_string(&wanted)) &&
           (!symbol[wanted.count] || starts_with(symbol + wanted.count, "__"));
}

static bool is_in(const Caller *caller, const JavaEvent *event)
{
    const Profile *profile = caller->profile;
    uint32_t frame = location_host_frame(stack_location(profile, &profile->stacks.items[event->stack], 0));
    return frame_at(profile, frame)->function == caller->function ||
           (caller->callee && is_symbol_of(caller->callee, frame_function(profile, frame)->name));
}

/* With a caller, only among the few nearest that are in it. NULL if there is none within the limit. */
static const JavaEvent *nearest(const JavaEvents *events, uint64_t time, uint64_t limit, const Caller *caller)
{
    const size_t after = vec_count_up_to(events, start, time), around = caller ? 8 : 1;
    const JavaEvent *best = NULL;
    for (size_t i = after - MIN(after, around); i < MIN(after + around, events->count); i++) {
        const JavaEvent *event = &events->items[i];
        if (distance(event, time) <= (best ? distance(best, time) : limit) && (!caller || is_in(caller, event)))
            best = event;
    }
    return best;
}

typedef struct {
    const JavaEvent *event; /* or NULL */
    bool is_certain;        /* JFR saw the thread at that very time */
} JavaMatch;

/* JFR does not say which thread carried a virtual one. */
static JavaMatch match_running_java(const JavaProcess *process, const JavaThread *own, const Thread *thread,
                                    uint64_t time)
{
    const JavaEvent *event = nearest(&own->in_java, time, close_reach, NULL);
    if (!event && thread->comm && starts_with(thread->comm, "ForkJoinPool-"))
        event = nearest(&process->virtual_threads.in_java, time, close_reach, NULL);
    return (JavaMatch){event ? event : nearest(&own->in_java, time, reach, NULL), false};
}

/* JFR fails to take most samples in a loop without safepoints, so its nearest one may well be of another method. */
static JavaMatch match_compiled_java(const Joiner *joiner, const JavaThread *own, uint32_t function, uint64_t time)
{
    return (JavaMatch){nearest(&own->in_java, time, reach, &(Caller){joiner->draft, function, NULL}), false};
}

/* That which perf's map names at the boundary, if it hides its loops; else NONE. */
static uint32_t hiding_method(const Joiner *joiner, int32_t pid, const Stack *stack, uint32_t depth)
{
    const Location *location = stack_location(joiner->draft, stack, depth);
    const uint32_t function = frame_at(joiner->draft, location_host_frame(location))->function;
    return location->symbol && !is_java_runtime_code(slice_of(location->symbol)) &&
                   hides_loops(&joiner->loops, pid, function)
               ? function
               : NONE;
}

/* Whether the native frames are HotSpot's for a monitor, a park or a sleep. */
static bool waits_in_java(const Profile *profile, const Stack *stack, uint32_t depth)
{
    static const char *const parts[] = {"JVM_Sleep", "JVM_MonitorWait", "Unsafe_Park", "ObjectMonitor"};
    for (uint32_t at = 0; at < depth; at++) {
        const char *symbol = stack_location(profile, stack, at)->symbol;
        for (size_t i = 0; symbol && i < ARRAY_LENGTH(parts); i++)
            if (strstr(symbol, parts[i]))
                return true;
    }
    return false;
}

static bool has_event_in(const JavaEvents *events, Range time_range)
{
    const size_t count = vec_count_up_to(events, start, time_range.end);
    return count && events->items[count - 1].end >= time_range.start;
}

static bool is_seen_to_move(const JavaThread *own, Range time_range)
{
    return has_event_in(&own->waits, time_range) || has_event_in(&own->in_java, time_range);
}

/* JFR reports each wait of Java's that both begins and ends while it runs. So any other one is in the dump at its start
 * or in the one at its end. */
static const JavaEvent *dump_of_unreported_wait(const Joiner *joiner, const JavaProcess *process, const JavaThread *own,
                                                Range time_range)
{
    const size_t count = vec_count_up_to(&own->dumps, start, time_range.start);
    const JavaEvent *before = count ? &own->dumps.items[count - 1] : NULL,
                    *after = count < own->dumps.count ? &own->dumps.items[count] : NULL;
    if (before && is_seen_to_move(own, (Range){before->start, time_range.start}))
        before = NULL;
    if (after &&
        (time_range.end < process->first_dump || is_seen_to_move(own, (Range){time_range.start, after->start})))
        after = NULL;
    if (after && (!before || before->stack == after->stack || time_range.end >= MIN(after->start, joiner->waited.end)))
        return after;
    return time_range.start <= joiner->waited.start ? before : NULL;
}

static JavaMatch match_native(const Joiner *joiner, const JavaProcess *process, const JavaThread *own,
                              const Stack *stack, Boundary boundary, Range time_range)
{
    const uint32_t depth = boundary.depth;
    const uint64_t half = (time_range.end - time_range.start) / 2, time = time_range.start + half;
    const JavaEvent *event = nearest(&own->waits, time, 0, NULL);
    const Profile *profile = joiner->draft;
    if (!event && own->dumps.count && waits_in_java(profile, stack, depth))
        return (JavaMatch){dump_of_unreported_wait(joiner, process, own, time_range), false};
    if (event || boundary.lacks_method || (event = nearest(&own->in_native_method, time, half, NULL)))
        return (JavaMatch){event, true};
    const char *callee = stack_location(profile, stack, depth - 1)->symbol;
    const Caller caller = {profile,
                           frame_at(profile, location_host_frame(stack_location(profile, stack, depth)))->function,
                           callee && starts_with(callee, "Java_") ? callee : NULL};
    event = nearest(&own->in_native_method, time, reach, &caller);
    return (JavaMatch){event ? event : nearest(&own->in_java, time, reach, &caller), false};
}

/* A stack of JFR's alone is one that ran. Under other frames, it is inferred unless it is certain. */
static uint32_t joined_stack(Joiner *joiner, uint32_t below, uint32_t depth, uint32_t above, bool is_certain)
{
    if (!depth)
        return above;
    const uint64_t key = (uint64_t)below << 32 | above;
    uint32_t id = map_get(&joiner->joined, key, is_certain);
    if (id != NONE)
        return id;
    uint32_t native[LIMIT_STACK_DEPTH], java[LIMIT_STACK_DEPTH];
    const CallChain own = stack_chain(&joiner->draft->stacks.items[below], native),
                    callers = stack_chain(&joiner->draft->stacks.items[above], java);
    const uint32_t taken = MIN(callers.depth, LIMIT_STACK_DEPTH - depth), all = depth + taken;
    memmove(native, own.locations, depth * sizeof *native);
    memcpy(native + depth, callers.locations, taken * sizeof *native);
    const uint32_t inferred_from = own.inferred_from < depth ? own.inferred_from : is_certain ? all : depth;
    id = builder_add_stack(
        joiner->draft, (CallChain){native, all, inferred_from, taken < callers.depth ? END_MAX_STACK : callers.end});
    map_set(&joiner->joined, key, is_certain, id);
    return id;
}

/* JFR's frames have no addresses. */
static uint32_t layout_up_to(Joiner *joiner, uint32_t layout, uint32_t depth)
{
    uint32_t id = map_get(&joiner->layouts, layout, depth);
    if (id != NONE)
        return id;
    const Interned *old = &joiner->draft->layouts.entries.items[layout];
    VEC(Placement) placements = {0};
    vec_append(&placements, old->data, old->size / sizeof(Placement));
    while (placements.count && vec_last(&placements).depth >= depth)
        placements.count--;
    vec_push(&placements, (Placement){depth, 0});
    id = builder_add_layout(joiner->draft, placements.items, placements.count);
    map_set(&joiner->layouts, layout, depth, id);
    vec_free(&placements);
    return id;
}

static void join(Joiner *joiner, uint32_t thread_id, Range time_range, uint32_t *stack, uint32_t *layout)
{
    static const JavaThread unseen;
    const Thread *thread = &joiner->draft->threads.items[thread_id];
    const JavaProcess *process = java_process_of(&joiner->java, thread);
    const Boundary boundary = process ? boundary_of(joiner, *stack) : (Boundary){.depth = NONE};
    if (!process || boundary.depth == NONE)
        return;
    const JavaThread *own = java_thread_of(&joiner->java, thread);
    own = own ? own : &unseen;
    const bool is_early = time_range.end + close_reach < process->recorded.start;
    const bool counts = boundary.runs_java && !text_equal(thread->comm, "Attach Listener"); /* which starts JFR */
    joiner->java_samples += counts;
    joiner->early_samples += counts && is_early;
    const Stack *perfs = &joiner->draft->stacks.items[*stack];
    const uint32_t hiding = boundary.runs_java ? hiding_method(joiner, thread->pid, perfs, boundary.depth) : NONE;
    const JavaMatch match = !boundary.runs_java ? match_native(joiner, process, own, perfs, boundary, time_range)
                            : is_early          ? (JavaMatch){0}
                            : hiding != NONE    ? match_compiled_java(joiner, own, hiding, time_range.start)
                                                : match_running_java(process, own, thread, time_range.start);
    if (!match.event)
        return;
    const uint32_t java =
        boundary.runs_java ? hidden_loops_trim(&joiner->loops, thread->pid, match.event->stack) : match.event->stack;
    *stack = joined_stack(joiner, *stack, boundary.depth, java, match.is_certain);
    *layout = layout_up_to(joiner, *layout, boundary.depth);
}

static bool join_sample(void *context, Sample *sample)
{
    join(context, sample->thread, (Range){sample->time, sample->time}, &sample->stack, &sample->layout);
    return true;
}

/* The methods that the JVM's map names are those that JFR names. */
static void join_functions(Profile *draft, uint32_t perfs_frames, uint32_t perfs_functions)
{
    Map by_name = {0};
    for (uint32_t i = perfs_functions; i < draft->functions.count; i++)
        map_intern(&by_name, (uintptr_t)draft->functions.items[i].name, 0, i);
    for (uint32_t frame = 0; frame < perfs_frames; frame++) {
        uint32_t same = frame_dso(draft, frame)->kind == DSO_JIT
                            ? map_get(&by_name, (uintptr_t)frame_function(draft, frame)->name, 0)
                            : NONE;
        if (same != NONE)
            draft->frames.items[frame].function = same;
    }
    map_free(&by_name);
}

/* JFR sees a method only where the JVM could stop it, and a short one that is inlined into a loop has no such place. */
static void warn_of_blamed_loop(const Joiner *joiner)
{
    const Profile *profile = joiner->draft;
    uint64_t all = 0, in_loops = 0;
    vec_foreach (thread, &joiner->java.threads) {
        all += thread->in_java.count;
        vec_foreach (event, &thread->in_java) {
            const Location *leaf = stack_location(profile, &profile->stacks.items[event->stack], 0);
            const char *name = frame_function(profile, leaf->first_frame)->name;
            in_loops +=
                starts_with(name, "java.util.stream.") || (starts_with(name, "java.") && strstr(name, ".forEach"));
        }
    }
    if (in_loops > all / 2)
        warnings_add(&joiner->draft->warnings,
                     "a stream may have the time of methods that were inlined into it; compare a run with "
                     "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
}

void add_java_stacks(Profile *draft, const RuntimeFolder *folder, const LoadOptions *options)
{
    const uint32_t frames = vec_next_index(&draft->frames), functions = vec_next_index(&draft->functions);
    AUTO_FREE Boundary *boundaries = xcalloc(draft->stacks.count + 1, sizeof *boundaries);
    Joiner joiner = {draft, java_threads_load(draft, folder, options), hidden_loops_read(draft, folder->path),
                     .boundaries = boundaries};
    joiner.waited = (Range){UINT64_MAX, 0};
    vec_foreach (wait, &draft->waits)
        joiner.waited = (Range){MIN(joiner.waited.start, wait->start), MAX(joiner.waited.end, interval_time(wait).end)};
    join_functions(draft, frames, functions);
    samples_edit(&draft->samples, join_sample, &joiner);
    if (joiner.early_samples > MAX(joiner.java_samples / 2, FEW_SAMPLES))
        warnings_add(&draft->warnings, "%.0f%% of Java's samples came before JFR had started, and lack lines",
                     100.0 * (double)joiner.early_samples / (double)joiner.java_samples);
    if (!joiner.loops.plain_samples)
        warn_of_blamed_loop(&joiner);
    samples_edit(&draft->derived, join_sample, &joiner);
    bool has_wakers = false;
    vec_foreach (event, &draft->events)
        has_wakers |= event->derivation == DERIVED_WOKEN_BY;
    vec_foreach (wait, &draft->waits) {
        const Range time_range = interval_time(wait);
        join(&joiner, wait->thread, time_range, &wait->stack, &wait->layout);
        if (has_wakers)
            join(&joiner, wait->waker.thread, (Range){time_range.end, time_range.end}, &wait->waker.stack,
                 &wait->waker.layout);
    }
    add_waits_of_jfr(draft, &joiner.java);
    hidden_loops_finish(&joiner.loops);
    java_threads_free(&joiner.java);
    map_free(&joiner.joined);
    map_free(&joiner.layouts);
}
