/* Where a JVM has compiled a method without safepoints in its loops, JFR is right only about that method. The line that
 * it gives, and the methods that it says were inlined there, may be any of the method's. */
#pragma once

#include "model/profile/builder.h"

typedef struct {
    Profile *draft;
    Map methods; /* by interned name, or NULL for all, and pid; pid 0 has those of all */
    Map plain_locations, plain_stacks;
    uint64_t samples, plain_samples;
} HiddenLoops;

HiddenLoops hidden_loops_read(Profile *draft, const char *folder);

/* Whether it is such a method in that JVM. */
bool hides_loops(const HiddenLoops *loops, int32_t pid, uint32_t function);

/* What is known to be true of a stack of JFR's that was running. It counts as one sample. */
uint32_t hidden_loops_trim(HiddenLoops *loops, int32_t pid, uint32_t stack);

/* Warns if that has cost many samples their lines, and frees it. */
void hidden_loops_finish(HiddenLoops *loops);

/* All of that for a profile of JFR's alone. */
void trim_jfr_profile(Profile *draft, const char *folder);
