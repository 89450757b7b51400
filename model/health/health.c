#include "model/health/health.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/health/fp_chains.h"
#include "model/health/survey.h"
#include "model/health/wait_advice.h"

#include <inttypes.h>

enum { USUAL_DUMP = 8192, LARGEST_DUMP = 65528 };

typedef struct {
    Survey survey;
    Findings *findings;
} HealthCheck;

static ShareText share_of(const HealthCheck *exam, uint64_t weight)
{
    return share_text(weight, exam->survey.result->passed->weight);
}

/* The hardware sampler of an LPAR refuses call graphs. */
static const char *event_advice(const HealthCheck *exam)
{
    return exam->survey.is_s390x ? "-e cpu-clock " : "";
}

static void examine_dumps(HealthCheck *exam)
{
    uint32_t size = exam->survey.event->dump_size;
    uint64_t left = exam->survey.ends[END_DUMP_EXHAUSTED], stitched = exam->survey.ends[END_STITCHED];
    AUTO_BUFFER evidence = {0};
    buffer_printf(&evidence, "these stacks go on past the %" PRIu32 " bytes that were copied\n", size);
    buffer_add(&evidence, left ? "the Total of outer functions is too low\n" : "");
    if (stitched)
        buffer_printf(&evidence, "--stitch inferred the rest of %s; %s are still truncated",
                      share_of(exam, stitched).text, share_of(exam, left).text);
    else
        buffer_add(&evidence, !profile_can_stitch(exam->survey.profile)
                                  ? "their threads have no whole stack, so --stitch has nothing to borrow from"
                              : exam->survey.profile->is_stitched
                                  ? "--stitch found no match for them, or conflicting ones"
                                  : "--stitch may complete them from other stacks of the same thread");
    AUTO_FREE char *fix =
        size >= LARGEST_DUMP
            ? xprintf("no dump is bigger: build with %s, record with %s--call-graph fp",
                      exam->survey.is_s390x ? "-mbackchain" : "-fno-omit-frame-pointer", event_advice(exam))
            : xprintf("record with %s--call-graph dwarf,%" PRIu32 " (a guess; the most is %d)", event_advice(exam),
                      CLAMP(4 * size, USUAL_DUMP, LARGEST_DUMP), LARGEST_DUMP);
    findings_add(exam->findings, left + stitched, "the stack dump is too small", buffer_string(&evidence), fix);
}

typedef struct {
    uint64_t weight;
    const Dso *dso;
    const char *remark;
} BlamedDso;

typedef VEC(BlamedDso) Culprits;

static int compare_culprits(const void *left, const void *right)
{
    const BlamedDso *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : strcmp(a->dso->path, b->dso->path);
}

/* Lists the heaviest, a line each, and frees them. */
static void add_culprits(const HealthCheck *exam, Culprits *culprits, Buffer *evidence)
{
    enum { MOST = 8 };
    vec_sort(culprits, compare_culprits);
    for (size_t i = 0; i < MIN(culprits->count, MOST); i++)
        buffer_printf(evidence, "%6s  %s%s\n", share_of(exam, culprits->items[i].weight).text,
                      culprits->items[i].dso->path, culprits->items[i].remark);
    if (culprits->count > MOST)
        buffer_printf(evidence, "and %zu more\n", culprits->count - MOST);
    vec_free(culprits);
}

static const char python_fix[] = "start it with cgbrowse record; or run it with -X perf_jit (3.12: -X perf), and "
                                 "record with -k 1 --call-graph dwarf";
static const char hotspot_fix[] = "cgbrowse record gets Java's callers from JFR, once that has started. Before that, "
                                  "and for perf alone, run it with -XX:+PreserveFramePointer";
static const char openj9_evidence[] =
    "OpenJ9 keeps Java frames on a stack of its own, which perf neither dumps nor walks";
static const char openj9_fix[] = "none for perf; Self is right. For Java's callers, use a profiler that asks the VM";

static void examine_early_stops(HealthCheck *exam, uint64_t weight)
{
    AUTO_BUFFER evidence = {0};
    Culprits culprits = {0};
    for (size_t i = 0; i < exam->survey.profile->dsos.count; i++)
        if (exam->survey.dsos[i].early_stops)
            vec_push(&culprits,
                     (BlamedDso){exam->survey.dsos[i].early_stops, &exam->survey.profile->dsos.items[i], ""});
    buffer_printf(&evidence, "these chains stop within %d user frames, in\n", SHORT_CHAIN);
    add_culprits(exam, &culprits, &evidence);
    if (exam->survey.runs_openj9) {
        buffer_add(&evidence, openj9_evidence);
        findings_add(exam->findings, weight, "Java stacks have no callers", buffer_string(&evidence), openj9_fix);
        return;
    }
    if (exam->survey.is_s390x && !exam->survey.with_user_callers)
        buffer_add(&evidence, "none has a caller: Linux 6.1 walks no user back chain, 6.12 does");
    findings_add(exam->findings, weight,
                 exam->survey.is_s390x ? "no back chain (a guess)" : "no frame pointers (a guess)",
                 buffer_string(&evidence),
                 exam->survey.runs_python ? python_fix
                 : exam->survey.is_s390x  ? "record with -e cpu-clock --call-graph dwarf, or build with -mbackchain"
                                          : "record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
}

static void examine_call_graph(HealthCheck *exam)
{
    if (exam->survey.event->call_graph == CALL_GRAPH_NONE)
        findings_add(exam->findings, exam->survey.result->passed->weight, "no call graph",
                     "each sample has its own address, and no callers",
                     exam->survey.is_s390x
                         ? "record with -e cpu-clock --call-graph dwarf: the hardware sampler gives none"
                         : "record with --call-graph dwarf");
    if (exam->survey.event->call_graph == CALL_GRAPH_DWARF && !exam->survey.can_unwind)
        findings_add(exam->findings, exam->survey.with_user_frames, "cannot unwind this architecture",
                     "only the kernel's own chains are shown",
                     "build with frame pointers, record with --call-graph fp");
    uint64_t early = chains_stopping_early(exam->survey.result);
    if (early)
        examine_early_stops(exam, early);
    if (exam->survey.full_chains) {
        AUTO_FREE char *evidence =
            xprintf("they have %" PRIu32 " frames, and it records no more", chain_limit(exam->survey.event));
        findings_add(exam->findings, exam->survey.full_chains, "chains reach the kernel's limit", evidence,
                     "raise the sysctl kernel.perf_event_max_stack, and the event's max-stack");
    }
    if (exam->survey.ends[END_DUMP_EXHAUSTED] || exam->survey.ends[END_STITCHED])
        examine_dumps(exam);
    if (exam->survey.ends[END_DEFERRED])
        findings_add(exam->findings, exam->survey.ends[END_DEFERRED], "stacks lack their deferred user part",
                     "the kernel writes it when a thread returns to its own code, and these had not by the end",
                     "record without `defer` in --call-graph");
    if (exam->survey.ends[END_MAX_STACK]) {
        AUTO_FREE char *evidence = xprintf("only the innermost %d frames are kept", LIMIT_STACK_DEPTH);
        findings_add(exam->findings, exam->survey.ends[END_MAX_STACK], "stacks are deeper than the limit", evidence,
                     "look for runaway recursion");
    }
}

static void examine_mappings(HealthCheck *exam)
{
    uint64_t lost = profile_side(exam->survey.profile, false).lost_records;
    AUTO_FREE char *evidence = lost ? xprintf("a guess: their mappings are among the %" PRIu64 " lost records", lost)
                                    : xstrdup("a guess: the code was moved with mremap, or the task was in exec");
    if (exam->survey.unmapped)
        findings_add(exam->findings, exam->survey.unmapped, "addresses in no mapping", evidence,
                     lost ? "record with a bigger buffer (-m) or a lower frequency (-F)"
                          : "for moved code, attach with perf record -p once it is in place");
    if (exam->survey.in_guests)
        findings_add(exam->findings, exam->survey.in_guests, "samples of a KVM guest have no names or callers",
                     "they are shown as [guest.kernel] and [guest.user], and marked [g] and [u]",
                     "record inside the guest");
    if (exam->survey.in_exec)
        findings_add(exam->findings, exam->survey.in_exec, "samples inside execve have no user stack",
                     "the old program is gone and the new one has not started", "")
            ->is_fault = false;
}

static void examine_debug_info(HealthCheck *exam)
{
    AUTO_BUFFER evidence = {0};
    Culprits culprits = {0};
    for (size_t i = 0; i < exam->survey.profile->dsos.count; i++)
        if (exam->survey.dsos[i].anywhere && dso_lacks_debug_info(&exam->survey.profile->dsos.items[i]))
            vec_push(&culprits, (BlamedDso){exam->survey.dsos[i].anywhere, &exam->survey.profile->dsos.items[i],
                                            exam->survey.dsos[i].unnamed ? " (names are missing too)" : ""});
    add_culprits(exam, &culprits, &evidence);
    if (exam->survey.without_debug_info)
        findings_add(exam->findings, exam->survey.without_debug_info, "no debug info, so no lines or inline frames, in",
                     buffer_string(&evidence), "build with -g, install debug packages, or set DEBUGINFOD_URLS")
            ->is_fault = false;
}

static void examine_interpreter(HealthCheck *exam)
{
    if (!exam->survey.interpreted)
        return;
    Finding *finding = findings_add(
        exam->findings, exam->survey.interpreted, "interpreted code has no names", "its frames are the interpreter's",
        exam->survey.runs_hotspot ? "cgbrowse record gets them from JFR when it ends; top and perf cannot"
                                  : "start it with cgbrowse record, or with node --interpreted-frames-native-stack");
    finding->is_fault = false;
    finding->loses_names = true;
}

static char *title_of_missing_file(const Dso *dso)
{
    if (dso->kind == DSO_KERNEL)
        return xstrdup("kernel symbols are hidden or missing");
    if (dso->kind == DSO_MODULE)
        return xprintf("no symbols for the kernel module %s", dso->name);
    if (dso->kind == DSO_JIT)
        return xprintf(dso->status == DSO_UNVERIFIED ? "generated code may have wrong names, or none: %s"
                                                     : "generated code has no names: %s",
                       dso->name);
    return xprintf("%s %s", dso->path,
                   dso->status == DSO_MISMATCHED   ? "was rebuilt or replaced"
                   : dso->status == DSO_UNVERIFIED ? "may not be the recorded build"
                   : dso->status == DSO_REFUSED    ? "cannot be used"
                                                   : "is missing");
}

static void examine_missing_file(HealthCheck *exam, const Dso *dso, const DsoWeights *weights)
{
    static const char *const fixes[DSO_KINDS] = {
        [DSO_FILE] = "give the recorded build with --symfs or --buildid-dir, or run `cgbrowse archive` where it is",
        [DSO_VDSO] = "give the recorded machine's ~/.debug with --buildid-dir",
        [DSO_JIT] = "have the runtime write /tmp/perf-PID.map, or have it write jit-PID.dump and record with -k 1",
        [DSO_KERNEL] = ("give --vmlinux, or --kallsyms with the recorded boot's /proc/kallsyms, copied as root "
                        "(kernel.kptr_restrict hides it from others)"),
        [DSO_MODULE] = "give the recorded boot's /proc/kallsyms with --kallsyms",
    };
    AUTO_BUFFER evidence = {0};
    if (dso->status != DSO_MISSING || !*dso->tried)
        buffer_printf(&evidence, "%s\n", dso->problem);
    if (dso->build_id.size && dso->status != DSO_MISMATCHED)
        buffer_printf(&evidence, "recorded build id %s\n", build_id_text(&dso->build_id).text);
    AUTO_FREE char *tried = xstrdup(dso->tried), *title = title_of_missing_file(dso);
    for (char *rest = tried, *path; (path = text_next_line(&rest));)
        buffer_printf(&evidence, "tried %s\n", path);
    if (weights->ends[END_NO_BINARY])
        buffer_printf(&evidence, "%s of stacks are truncated here\n",
                      share_of(exam, weights->ends[END_NO_BINARY]).text);
    findings_add(exam->findings, weights->anywhere, title, buffer_string(&evidence),
                 dso->problem_fix   ? dso->problem_fix
                 : fixes[dso->kind] ? fixes[dso->kind]
                                    : "")
        ->dso = dso;
}

static void examine_dso(HealthCheck *exam, const Dso *dso, const DsoWeights *weights)
{
    if (dso->problem)
        examine_missing_file(exam, dso, weights);
    if (dso->flaw) {
        AUTO_FREE char *title = xprintf("inline frames or lines are missing in %s", dso->path);
        findings_add(exam->findings, weights->anywhere, title, dso->flaw,
                     dso->flaw_fix ? dso->flaw_fix : "install all its debug files, or give them with --debug-dir")
            ->dso = dso;
    }
}

static void examine_stops(HealthCheck *exam, const Dso *dso, const DsoWeights *weights, StackEnd end)
{
    bool is_generated = dso_holds_generated_code(dso);
    AUTO_FREE char *title = NULL;
    AUTO_BUFFER evidence = {0};
    const char *fix;
    buffer_printf(&evidence, "stacks stop in code such as %s\n", weights->last_functions[end]);
    if (exam->survey.runs_openj9 && (is_generated || starts_with(dso->name, "libj9"))) {
        title = xprintf("Java stacks have no callers beyond %s", dso->name);
        buffer_add(&evidence, openj9_evidence);
        fix = openj9_fix;
    } else if (text_equal(dso->path, UPROBES_PATH)) {
        title = xstrdup("a probe hides callers");
        buffer_add(&evidence,
                   "a return probe replaces its function's return address, and only its own samples tell the true one");
        fix = "record the return probe too, with --call-graph dwarf, or remove it (perf probe --list shows perf's)";
    } else if (end == END_STACK_SWITCH) {
        title = xprintf("a switch of stacks in %s", dso->name);
        buffer_printf(&evidence, "its callers are on %s, and perf dumps only the one in use",
                      weights->is_go ? "a goroutine's stack" : "another stack");
        fix = weights->is_go && exam->survey.go_keeps_frame_pointers
                  ? "record with --call-graph fp, which follows Go's frame pointers across the switch"
                  : "none is known; Self is not affected";
    } else if (end == END_NO_REGISTERS) {
        title = xprintf("a register is missing in %s", dso->name);
        buffer_add(&evidence,
                   "these threads were blocked before the recording, and /proc has only two of their registers");
        fix = "record with --ptrace, which stops each of them for a moment";
    } else if (end == END_NO_CFI) {
        title = xprintf("no unwind tables in %s", dso->name);
        fix = !is_generated              ? "build with -fasynchronous-unwind-tables; give assembly .cfi lines"
              : exam->survey.runs_python ? python_fix
              : exam->survey.runs_hotspot && !exam->survey.is_s390x ? hotspot_fix
              : exam->survey.is_s390x ? "record with -e cpu-clock --call-graph fp; the runtime must keep the back chain"
                                      : "record with --call-graph fp; the runtime must keep frame pointers";
    } else {
        title = xprintf("frames that cannot be trusted in %s", dso->name);
        buffer_printf(&evidence, "a register is lost there, or the return address follows no call\na guess: %s",
                      exam->survey.is_s390x ? "registers are parked in FPRs, which the kernel samples late"
                                            : "the unwind tables are wrong, as in some hand-written assembly");
        fix = exam->survey.is_s390x ? "none is known; Self is not affected"
                                    : "check them with readelf --debug-dump=frames-interp";
    }
    findings_add(exam->findings, weights->ends[end], title, buffer_string(&evidence), fix);
}

/* A fix that is worded for every architecture would fail in an LPAR as it stands. */
static void add_event_advice(Finding *finding)
{
    if (!strstr(finding->fix, "record ") || strstr(finding->fix, "-e cpu-clock"))
        return;
    AUTO_FREE char *general = finding->fix;
    finding->fix = xprintf("%s; on s390x, call graphs need -e cpu-clock", general);
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    return a->is_fault != b->is_fault ? COMPARE(b->is_fault, a->is_fault)
           : a->weight != b->weight   ? COMPARE(b->weight, a->weight)
                                      : strcmp(a->title, b->title);
}

static void examine_jfr_depth(const Result *result, Findings *findings)
{
    uint64_t weight = 0;
    foreach_path (path, result)
        weight += path_stack(result, path)->end == END_JFR_DEPTH ? path_weight(result, path) : 0;
    if (weight)
        findings_add(findings, weight, "stacks are deeper than JFR's limit",
                     "it keeps the innermost frames, so the Total of outer functions is too low",
                     "start Java with -XX:FlightRecorderOptions:stackdepth=2048");
}

uint64_t self_without_names(const Result *result)
{
    uint64_t weight = 0;
    if (profile_imported_run(result->profile) || !query_rows_are_functions(&result->query))
        return 0;
    for (Key key = 0; key < result->key_count; key++) {
        const uint32_t frame = result->entries[key].frame;
        if (frame != NONE && !frame_is_made_up(result, frame) && !frame_function(result->profile, frame)->is_named &&
            !frame_dso(result->profile, frame)->is_made_up)
            weight += key_self(result, key)->weight;
    }
    return weight;
}

void health_examine(const Result *result, Findings *findings)
{
    static const StackEnd stops[] = {END_NO_CFI, END_BAD_FRAME, END_STACK_SWITCH, END_NO_REGISTERS};
    examine_jfr_depth(result, findings);
    if (profile_imported_run(result->profile))
        return;
    HealthCheck exam = {survey_stacks(result), findings};
    AUTO_FREE DsoWeights *dsos = exam.survey.dsos;
    if (result->paths.count)
        examine_call_graph(&exam);
    examine_waits(result, findings);
    examine_mappings(&exam);
    examine_debug_info(&exam);
    examine_interpreter(&exam);
    for (size_t i = 0; i < result->profile->dsos.count; i++) {
        if (dsos[i].anywhere && !result->profile->dsos.items[i].is_made_up)
            examine_dso(&exam, &result->profile->dsos.items[i], &dsos[i]);
        for (size_t stop = 0; stop < ARRAY_LENGTH(stops); stop++)
            if (dsos[i].ends[stops[stop]])
                examine_stops(&exam, &result->profile->dsos.items[i], &dsos[i], stops[stop]);
    }
    for (size_t i = 0; exam.survey.is_s390x && i < findings->count; i++)
        add_event_advice(&findings->items[i]);
    vec_sort(findings, compare_findings);
    if (result_is_cancelled(result))
        findings_free(findings);
}
