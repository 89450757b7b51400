#include "model/health.h"

#include "base/text.h"

#include <inttypes.h>

enum { LARGEST_DUMP = 65528, SHORT_CHAIN = 2 };

/* Weights for one DSO. */
typedef struct {
    uint64_t anywhere, as_leaf, unnamed_leaf;
    uint64_t ends[END_KINDS];
    const char *last_symbol; /* where its heaviest cut stack stops */
    uint64_t last_weight;
    uint32_t last_path;
} DsoTally;

typedef struct {
    const Result *result;
    const Profile *profile;
    const Event *event;
    DsoTally *dsos;
    uint64_t ends[END_KINDS];
    uint64_t with_user_frames, broken_chains;
    Findings *findings;
} Exam;

static void tally_path(Exam *exam, uint32_t index)
{
    const Profile *profile = exam->profile;
    const Path *path = &exam->result->paths.items[index];
    const Stack *stack = &profile->stacks.items[path->stack];
    uint64_t weight = path->cost.weight;
    uint32_t user_frames = 0, unmapped = 0;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        uint32_t dso = profile->locations.items[stack->locations[depth]].dso;
        exam->dsos[dso].anywhere += exam->dsos[dso].last_path == index + 1 ? 0 : weight;
        exam->dsos[dso].last_path = index + 1;
        user_frames += !dso_is_kernel(&profile->dsos.items[dso]);
        unmapped += depth && profile->dsos.items[dso].kind == BINARY_UNKNOWN;
    }
    const Location *leaf = &profile->locations.items[stack->locations[0]],
                   *last = &profile->locations.items[stack->locations[stack->depth - 1]];
    DsoTally *stopper = &exam->dsos[last->dso];
    exam->dsos[leaf->dso].as_leaf += weight;
    exam->dsos[leaf->dso].unnamed_leaf += leaf->symbol ? 0 : weight;
    exam->ends[stack->end] += weight;
    stopper->ends[stack->end] += weight;
    if ((stack->end == END_NO_CFI || stack->end == END_BAD_FRAME) && weight >= stopper->last_weight) {
        stopper->last_weight = weight;
        stopper->last_symbol = frame_function(profile, location_plain_frame(last))->name;
    }
    exam->with_user_frames += user_frames ? weight : 0;
    exam->broken_chains +=
        stack->end == END_RECORDED && user_frames && (user_frames <= SHORT_CHAIN || unmapped) ? weight : 0;
}

/* Takes the strings over. */
static void report(Exam *exam, bool is_fault, uint64_t weight, char *title, char *evidence, char *fix)
{
    Finding finding = {title, evidence, fix, weight, is_fault};
    vec_push(exam->findings, finding);
}

static void examine_dumps(Exam *exam)
{
    uint32_t size = exam->event->dump_size;
    AUTO_FREE char *stitching =
        !exam->ends[END_COMPLETE] ? xstrdup("no stack is whole, so --stitch has nothing to borrow from")
        : exam->profile->is_stitched
            ? xprintf("--stitch completed another %.1f%%; these had no match, or conflicting ones",
                      percent_of(exam->ends[END_STITCHED], exam->result->passed.weight))
            : xstrdup("--stitch may complete them from whole stacks of the same thread");
    report(exam, true, exam->ends[END_DUMP_EXHAUSTED], xstrdup("the stack dump is too small"),
           xprintf("these stacks go on beyond the %" PRIu32
                   " bytes that were copied, so outer functions' Total is too low\n%s",
                   size, stitching),
           size >= LARGEST_DUMP
               ? xstrdup("the dump cannot be bigger: build with frame pointers and record with --call-graph fp")
               : xprintf("record with --call-graph dwarf,%" PRIu32 " (a guess; the most is %d)",
                         MIN(MAX(4 * size, 8192), LARGEST_DUMP), LARGEST_DUMP));
}

static void examine_call_graph(Exam *exam)
{
    const Profile *profile = exam->profile;
    uint64_t all = exam->result->passed.weight;
    bool is_s390x = text_equal(profile->origin.arch, "s390x");
    if (exam->event->call_graph == CALL_GRAPH_NONE)
        report(exam, true, all, xstrdup("no call graph"),
               xstrdup("each sample has only its own address, so Total equals Self"),
               xstrdup("record with --call-graph dwarf"));
    else if (exam->event->call_graph == CALL_GRAPH_DUMP && !profile->can_unwind)
        report(exam, true, exam->with_user_frames, xstrdup("cannot unwind this architecture"),
               xstrdup("only the kernel's own chains are shown"),
               xstrdup("build with frame pointers and record with --call-graph fp"));
    else if (exam->event->call_graph == CALL_GRAPH_CHAIN && exam->broken_chains > exam->with_user_frames / 4)
        report(exam, true, exam->broken_chains, xprintf("no %s (a guess)", is_s390x ? "back chain" : "frame pointers"),
               xprintf("these chains have at most %d user frames, or lead out of every mapping", SHORT_CHAIN),
               xprintf("record with --call-graph dwarf, or build everything with %s",
                       is_s390x ? "-mbackchain and use a kernel that walks it (6.1 does not, 6.12 does)"
                                : "-fno-omit-frame-pointer"));
    if (exam->ends[END_DUMP_EXHAUSTED])
        examine_dumps(exam);
    if (exam->ends[END_MAX_STACK])
        report(exam, true, exam->ends[END_MAX_STACK], xstrdup("stacks are deeper than the limit"),
               xprintf("only the innermost %d frames are kept", LIMIT_STACK_DEPTH),
               xstrdup("look for runaway recursion"));
}

static void examine_missing_file(Exam *exam, const Dso *dso, const DsoTally *tally)
{
    static const char *const fixes[] = {
        [BINARY_FILE] =
            "give the recorded build with --symfs, or perf's cache with --buildid-dir (`perf archive` packs it)",
        [BINARY_VDSO] = "give perf's cache from the recorded machine with --buildid-dir",
        [BINARY_JIT] = "have the runtime write /tmp/perf-PID.map, or record with -k 1 and run `perf inject --jit`",
        [BINARY_KERNEL] =
            "copy /proc/kallsyms as root on the recorded machine and give it with --kallsyms, or give --vmlinux",
        [BINARY_MODULE] = "give the recorded boot's /proc/kallsyms with --kallsyms",
        [BINARY_BPF] = "",
    };
    const char *state = dso->status == BINARY_MISMATCHED   ? "was rebuilt or replaced"
                        : dso->status == BINARY_UNVERIFIED ? "may not be the recorded build"
                        : dso->status == BINARY_REFUSED    ? "cannot be used"
                                                           : "is missing";
    AUTO_BUFFER evidence = {0};
    buffer_add(&evidence, dso->problem);
    if (dso->build_id.size && dso->status != BINARY_MISMATCHED)
        buffer_printf(&evidence, "\nrecorded build id %s", build_id_text(&dso->build_id).text);
    AUTO_FREE char *tried = xstrdup(dso->tried);
    for (char *rest = tried, *path; (path = text_next_line(&rest));)
        buffer_printf(&evidence, "\ntried %s", path);
    char *title = dso->kind == BINARY_KERNEL ? xstrdup("kernel symbols are hidden or missing")
                  : dso->kind == BINARY_JIT  ? xprintf("generated code has no names: %s", dso->name)
                                             : xprintf("%s %s", dso->path, state);
    report(exam, true, tally->anywhere, title, xstrdup(buffer_string(&evidence)),
           xstrdup(dso->kind == BINARY_UNKNOWN ? "" : fixes[dso->kind]));
}

static void examine_dso(Exam *exam, const Dso *dso, const DsoTally *tally)
{
    if (dso->problem)
        examine_missing_file(exam, dso, tally);
    if (dso->flaw)
        report(exam, true, tally->anywhere, xprintf("inline frames or lines are missing in %s", dso->name),
               xstrdup(dso->flaw), xstrdup("install all of its debug files, or give them with --debug-dir or --symfs"));
    else if (dso->kind == BINARY_FILE && dso->has_file && !dso->has_dwarf && tally->as_leaf)
        report(exam, false, tally->as_leaf, xprintf("no debug info for %s", dso->path),
               xprintf("it has no lines or inline frames%s%s%s",
                       tally->unnamed_leaf ? ", and some of its code has no name" : "",
                       dso->build_id.size ? "\nbuild id " : "", build_id_text(&dso->build_id).text),
               xstrdup("build it with -g, install its debug package, or set DEBUGINFOD_URLS"));
    if (tally->ends[END_NO_CFI])
        report(exam, true, tally->ends[END_NO_CFI], xprintf("no CFI (unwind tables) in %s", dso->name),
               xprintf("stacks stop in %s, and no other way out could be checked", tally->last_symbol),
               xstrdup(dso->kind == BINARY_JIT
                           ? "have the runtime keep frame pointers"
                           : "build it with -fasynchronous-unwind-tables; give assembly .cfi directives"));
    if (tally->ends[END_BAD_FRAME])
        report(exam, true, tally->ends[END_BAD_FRAME], xprintf("frames that cannot be trusted in %s", dso->name),
               xprintf("stacks stop in %s: a register that they need was not sampled or is stale, or the return "
                       "address follows no call",
                       tally->last_symbol),
               xstrdup(text_equal(exam->profile->origin.arch, "s390x")
                           ? "a guess: the function parks registers in FPRs, which the kernel samples late; Self is "
                             "not affected"
                           : "a guess: its CFI is wrong, as in hand-written assembly"));
    if (tally->ends[END_NO_MAPPING])
        report(exam, true, tally->ends[END_NO_MAPPING], xstrdup("addresses in no mapping"),
               exam->profile->lost_records
                   ? xprintf("%" PRIu64 " records were lost, and mappings may be among them (a guess)",
                             exam->profile->lost_records)
                   : xstrdup("a guess: the code was moved with mremap, or the task was inside exec"),
               xstrdup(exam->profile->lost_records ? "record with a bigger buffer (-m) or a lower frequency (-F)"
                                                   : "none is needed unless the share is big"));
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    return a->is_fault != b->is_fault ? COMPARE(b->is_fault, a->is_fault)
           : a->weight != b->weight   ? COMPARE(b->weight, a->weight)
                                      : strcmp(a->title, b->title);
}

void health_examine(const Result *result, Findings *findings)
{
    const Profile *profile = result->profile;
    AUTO_FREE DsoTally *dsos = xcalloc(profile->dsos.count, sizeof *dsos);
    Exam exam = {.result = result,
                 .profile = profile,
                 .event = &profile->events.items[result->filter.event],
                 .dsos = dsos,
                 .findings = findings};
    for (uint32_t path = 0; path < result->paths.count; path++)
        tally_path(&exam, path);
    if (result->paths.count)
        examine_call_graph(&exam);
    for (size_t i = 0; i < profile->dsos.count; i++)
        if (dsos[i].anywhere)
            examine_dso(&exam, &profile->dsos.items[i], &dsos[i]);
    vec_sort(findings, compare_findings);
}

void findings_free(Findings *findings)
{
    vec_foreach (finding, findings) {
        free(finding->title);
        free(finding->evidence);
        free(finding->fix);
    }
    vec_free(findings);
}
