/* JFR places a sample at the next safepoint of the compiled code. HotSpot's last compiler leaves those out of short
 * loops, and with some collectors out of all counted ones, whose time then goes to another method. This tells that
 * compiler to keep them, and lists the code that was compiled without. */
#pragma once

#include "ui/record/runtimes/hotspot.h"
#include "ui/record/runtimes/kept_files.h"

typedef enum {
    LOOPS_UNTRIED,
    LOOPS_SHOWN,        /* in all code */
    LOOPS_SHOWN_IN_NEW, /* in the code that is compiled from now on */
    LOOPS_UNKNOWN,      /* the flags are out of our reach */
    LOOPS_HIDDEN,
} LoopVisibility;

/* A zeroed one has done nothing. */
typedef struct {
    LoopVisibility visibility;
    const char *set;       /* the flags that were changed, as one would give them; or NULL */
    uint64_t last_compile; /* the id of the last code that may hide its loops */
} JvmLoops;

/* Sets the flags, unless that has been tried. The JVM must have read its options. Flags that change the compiled code
 * cannot be taken back, so only a JVM that `is_ours`, and ends with the recording, gets those. */
void jvm_loops_show(JvmLoops *loops, const Hotspot *jvm, bool is_ours);

/* Call these just before and after JFR starts, which makes some JVMs compile everything anew. */
void jvm_loops_mark_old_code(JvmLoops *loops, const Hotspot *jvm);
void jvm_loops_keep_hidden(const JvmLoops *loops, const Hotspot *jvm, KeptFiles *kept);
