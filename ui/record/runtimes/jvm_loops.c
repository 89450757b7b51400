#include "ui/record/runtimes/jvm_loops.h"

#include "base/text.h"
#include "model/load/record/runtime_folder.h"
#include "ui/record/runtimes/attach_safety.h"
#include "ui/record/runtimes/jvm_flags.h"
#include "ui/record/runtimes/runtime.h"

#define HAS_POLLS "UseCountedLoopSafepoints"
#define ITERATIONS "LoopStripMiningIter"
#define SHORT_LOOP "LoopStripMiningIterShortLoop"
#define ALL_PLACES "DebugNonSafepoints"
#define NO_TOOLS "DisableAttachMechanism"

/* G1 polls after so many iterations. */
enum { USUAL_ITERATIONS = 1000 };

/* JDK 8 can poll only in each iteration, which is slow. But its compiler tells the truth of the places between
 * safepoints, where later ones often name a method that does not run. It cannot list its code, but starting JFR for the
 * first time discards all of it, unless there is an agent. */
static void show_in_jdk_8(JvmLoops *loops, const JvmFlags *flags, const Hotspot *jvm)
{
    const JvmFlag *places = jvm_flag_named(flags, ALL_PLACES);
    AUTO_BUFFER words = {0};
    process_read_words(jvm->pid, "cmdline", &words);
    process_read_words(jvm->pid, "environ", &words);
    const bool keeps_code = jvm_has_thread(jvm->pid, "JFR Recorder") || strstr(buffer_string(&words), "-javaagent") ||
                            strstr(buffer_string(&words), "-agentpath") || strstr(buffer_string(&words), "-agentlib");
    if (places && places->is_default && (!keeps_code || jvm_is_starting(jvm->pid, jvm->tmp)) &&
        jvm_flag_set(flags, places, true))
        loops->set = "-XX:+" ALL_PLACES;
    loops->visibility =
        loops->set || jvm_flag_value(flags, jvm_flag_named(flags, HAS_POLLS)) ? LOOPS_SHOWN : LOOPS_HIDDEN;
}

/* The order matters to a compilation that is under way: polls without a count would be in each iteration. */
static void show_by_polls(JvmLoops *loops, const JvmFlags *flags, const Hotspot *jvm)
{
    const JvmFlag *polls = jvm_flag_named(flags, HAS_POLLS), *iterations = jvm_flag_named(flags, ITERATIONS),
                  *short_loop = jvm_flag_named(flags, SHORT_LOOP);
    if (short_loop && short_loop->is_default && jvm_flag_value(flags, short_loop) && jvm_flag_set(flags, short_loop, 0))
        loops->set = "-XX:" SHORT_LOOP "=0";
    if (jvm_flag_value(flags, polls)) {
        loops->visibility = LOOPS_SHOWN;
    } else if (polls->is_default && iterations->is_default && jvm_flag_set(flags, iterations, USUAL_ITERATIONS) &&
               jvm_flag_set(flags, polls, true)) {
        loops->set = "-XX:+" HAS_POLLS " -XX:" ITERATIONS "=1000";
        loops->visibility = jvm_is_starting(jvm->pid, jvm->tmp) ? LOOPS_SHOWN : LOOPS_SHOWN_IN_NEW;
    } else {
        loops->visibility = LOOPS_HIDDEN;
    }
}

void jvm_loops_show(JvmLoops *loops, const Hotspot *jvm, bool is_ours)
{
    if (loops->visibility != LOOPS_UNTRIED)
        return;
    JvmFlags flags;
    if (!jvm_flags_open(&flags, jvm->pid, HAS_POLLS "," ITERATIONS "," SHORT_LOOP "," ALL_PLACES "," NO_TOOLS) ||
        !jvm_flag_named(&flags, HAS_POLLS) || jvm_flag_value(&flags, jvm_flag_named(&flags, NO_TOOLS)))
        loops->visibility = LOOPS_UNKNOWN;
    else if (jvm_flag_value(&flags, jvm_flag_named(&flags, ALL_PLACES)))
        loops->visibility = LOOPS_SHOWN;
    else if (!jvm_flag_named(&flags, ITERATIONS))
        show_in_jdk_8(loops, &flags, jvm);
    else if (is_ours)
        show_by_polls(loops, &flags, jvm);
    else
        loops->visibility = jvm_flag_value(&flags, jvm_flag_named(&flags, HAS_POLLS)) ? LOOPS_SHOWN : LOOPS_HIDDEN;
    jvm_flags_close(&flags);
}

/* A line of Compiler.codelist: ID LEVEL STATE NAME [ADDRESSES]. */
typedef struct {
    uint64_t id;
    const char *hiding_method; /* NULL unless it is in use, and from the last compiler */
} ListedCode;

static bool next_code(char **rest, ListedCode *code)
{
    char *line = text_next_line(rest);
    if (!line)
        return false;
    *code = (ListedCode){strtoull(line, &line, 10), NULL};
    char *end = strstr(line, " [0x");
    if (end && starts_with(line, " 4 0 ")) {
        *end = '\0';
        code->hiding_method = line + strlen(" 4 0 ");
    }
    return true;
}

/* Only the collectors that aim at short pauses have polls by default. */
static LoopVisibility judge_by_options(const Hotspot *jvm)
{
    AUTO_BUFFER answer = {0};
    hotspot_run(jvm, &answer, "VM.flags -all");
    bool has_any = false;
    for (char *rest = buffer_string(&answer), *line; (line = text_next_line(&rest));) {
        const bool is_known = strstr(line, " " HAS_POLLS " ") || strstr(line, " " ALL_PLACES " ");
        has_any |= is_known;
        if (is_known && strstr(line, "= true"))
            return LOOPS_SHOWN;
    }
    return has_any ? LOOPS_HIDDEN : LOOPS_SHOWN;
}

void jvm_loops_mark_old_code(JvmLoops *loops, const Hotspot *jvm)
{
    AUTO_BUFFER answer = {0};
    if (loops->visibility == LOOPS_UNKNOWN)
        loops->visibility = judge_by_options(jvm);
    if (loops->visibility == LOOPS_HIDDEN && hotspot_run(jvm, &answer, "VM.flags") &&
        strstr(buffer_string(&answer), "TieredStopAtLevel=1"))
        loops->visibility = LOOPS_SHOWN;
    if (loops->visibility != LOOPS_SHOWN_IN_NEW)
        return;
    if (!hotspot_run(jvm, &answer, "Compiler.codelist"))
        loops->visibility = LOOPS_HIDDEN;
    ListedCode code;
    for (char *rest = buffer_string(&answer); next_code(&rest, &code);)
        loops->last_compile = MAX(loops->last_compile, code.id);
}

void jvm_loops_keep_hidden(const JvmLoops *loops, const Hotspot *jvm, KeptFiles *kept)
{
    AUTO_BUFFER answer = {0};
    if (loops->visibility == LOOPS_SHOWN)
        return;
    if (loops->visibility == LOOPS_HIDDEN || !hotspot_run(jvm, &answer, "Compiler.codelist")) {
        kept_files_add_line(kept, RUNTIME_HIDDEN_LOOPS, "%d *", jvm->pid);
        return;
    }
    ListedCode code;
    for (char *rest = buffer_string(&answer); next_code(&rest, &code);)
        if (code.hiding_method && code.id <= loops->last_compile)
            kept_files_add_line(kept, RUNTIME_HIDDEN_LOOPS, "%d %s", jvm->pid, code.hiding_method);
}
