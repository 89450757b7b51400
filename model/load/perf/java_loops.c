#include "model/load/perf/java_loops.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/load/record/runtime_folder.h"
#include "model/names/java_name.h"

/* The JVM lists it as pkg.Class.method(DESCRIPTOR). NULL for anything else, which stands for all methods. */
static const char *method_name(Profile *draft, const char *listed)
{
    const char *descriptor = strchr(listed, '('),
               *dot = descriptor ? memrchr(listed, '.', (size_t)(descriptor - listed)) : NULL;
    if (!dot)
        return NULL;
    AUTO_BUFFER name = {0};
    java_class_name((Slice){listed, dot}, &name);
    buffer_add_slice(&name, (Slice){dot, descriptor});
    java_parameters(slice_of(descriptor), &name);
    return intern_name(&draft->strings, buffer_string(&name));
}

HiddenLoops hidden_loops_read(Profile *draft, const char *folder)
{
    HiddenLoops loops = {.draft = draft};
    AUTO_BUFFER text = {0};
    for (char *rest = runtime_folder_read(folder, RUNTIME_HIDDEN_LOOPS, &text), *line;
         (line = text_next_line(&rest));) {
        const uint32_t pid = (uint32_t)strtoul(line, &line, 10);
        const char *name = method_name(draft, text_trim(line));
        if (!pid)
            continue;
        map_set(&loops.methods, (uintptr_t)name, pid, true);
        map_set(&loops.methods, (uintptr_t)name, 0, true);
    }
    return loops;
}

bool hides_loops(const HiddenLoops *loops, int32_t pid, uint32_t function)
{
    const char *name = loops->draft->functions.items[function].name;
    return map_get(&loops->methods, 0, (uint32_t)pid) != NONE ||
           map_get(&loops->methods, (uintptr_t)name, (uint32_t)pid) != NONE;
}

static uint32_t plain_location(HiddenLoops *loops, uint32_t id)
{
    const Profile *profile = loops->draft;
    Location location = profile->locations.items[id];
    Frame host = *frame_at(profile, location_host_frame(&location));
    const uint32_t known = map_get(&loops->plain_locations, host.function, 0);
    if (known != NONE)
        return known;
    host.line = (SourceLine){NONE, 0};
    location.frame_count = 1;
    return map_intern(&loops->plain_locations, host.function, 0,
                      builder_add_location(loops->draft, location, (Frame[]){host, host}));
}

uint32_t hidden_loops_trim(HiddenLoops *loops, int32_t pid, uint32_t stack)
{
    const Profile *profile = loops->draft;
    const Location *leaf = stack_location(profile, &profile->stacks.items[stack], 0);
    loops->samples++;
    if (!hides_loops(loops, pid, frame_at(profile, location_host_frame(leaf))->function))
        return stack;
    loops->plain_samples++;
    const uint32_t known = map_get(&loops->plain_stacks, stack, 0);
    if (known != NONE)
        return known;
    uint32_t locations[LIMIT_STACK_DEPTH];
    CallChain chain = stack_chain(&profile->stacks.items[stack], locations);
    memmove(locations, chain.locations, chain.depth * sizeof *locations);
    locations[0] = plain_location(loops, locations[0]);
    chain.locations = locations;
    return map_intern(&loops->plain_stacks, stack, 0, builder_add_stack(loops->draft, chain));
}

void hidden_loops_finish(HiddenLoops *loops)
{
    enum { LEAST_SHARE = 20 };
    if (loops->plain_samples > loops->samples / LEAST_SHARE)
        warnings_add(
            &loops->draft->warnings,
            "%.0f%% of Java's samples lack their line and inlined method, as loops hide from JFR; start the JVM "
            "under `cgbrowse record`, or with -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000 (JDK "
            "8: -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints)",
            100.0 * (double)loops->plain_samples / (double)loops->samples);
    map_free(&loops->methods);
    map_free(&loops->plain_locations);
    map_free(&loops->plain_stacks);
}

static bool trim_sample(void *context, Sample *sample)
{
    HiddenLoops *loops = context;
    if (text_equal(loops->draft->events.items[sample->event].name, "jdk.ExecutionSample"))
        sample->stack = hidden_loops_trim(loops, 0, sample->stack);
    return true;
}

void trim_jfr_profile(Profile *draft, const char *folder)
{
    HiddenLoops loops = hidden_loops_read(draft, folder);
    samples_edit(&draft->samples, trim_sample, &loops);
    hidden_loops_finish(&loops);
}
