#include "model/query/health.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum { USUAL_DUMP = 8192, LARGEST_DUMP = 65528, SHORT_CHAIN = 2, USUAL_CHAIN_LIMIT = 127 };

/* Weights for one DSO. */
typedef struct {
    uint64_t anywhere, unnamed;
    uint64_t ends[END_KINDS];
    uint64_t broken_chains;
    const char *last_symbol; /* where its heaviest cut stack stops */
    uint64_t last_weight;
    uint32_t last_path;
} DsoTally;

typedef struct {
    const Result *result;
    const Profile *profile;
    const Event *event;
    bool is_s390x;
    DsoTally *dsos;
    uint64_t ends[END_KINDS];
    uint64_t with_user_frames, with_user_callers, broken_chains, full_chains, unmapped, in_exec, without_debug_info;
    Findings *findings;
} Exam;

ShareText share_text(uint64_t part, uint64_t whole)
{
    ShareText share = {"<0.1%"};
    if (!part || percent_of(part, whole) >= 0.05)
        snprintf(share.text, sizeof share.text, "%.1f%%", percent_of(part, whole));
    return share;
}

static ShareText share_of(const Exam *exam, uint64_t weight)
{
    return share_text(weight, exam->result->passed.weight);
}

static const Location *location_at(const Exam *exam, const Stack *stack, uint32_t depth)
{
    return &exam->profile->locations.items[stack->locations[depth]];
}

static const Dso *dso_at(const Exam *exam, const Stack *stack, uint32_t depth)
{
    return &exam->profile->dsos.items[location_at(exam, stack, depth)->dso];
}

static bool lacks_debug_info(const Dso *dso)
{
    return dso->kind == DSO_FILE && dso->has_file && !dso->has_dwarf && !dso->flaw;
}

static bool starts_thread(const char *symbol)
{
    return symbol && list_contains("_start,__libc_start_main,__libc_start_call_main,start_thread,thread_start,clone,"
                                   "clone3,runtime.goexit.abi0",
                                   symbol);
}

static uint32_t chain_limit(const Event *event)
{
    return event->max_stack ? event->max_stack : USUAL_CHAIN_LIMIT;
}

/* Nothing says whether a chain from the kernel is whole. One that is short and has no thread's start hardly is. */
static void tally_chain(Exam *exam, const Stack *stack, uint32_t first_user, uint64_t weight)
{
    uint32_t end = first_user;
    bool has_start = false;
    for (; end < stack->depth && dso_at(exam, stack, end)->kind != DSO_UNKNOWN; end++)
        has_start |= end - first_user < SHORT_CHAIN && starts_thread(location_at(exam, stack, end)->symbol);
    exam->with_user_callers += stack->depth > first_user + 1 ? weight : 0;
    if (stack->depth >= chain_limit(exam->event)) {
        exam->full_chains += weight;
    } else if (end > first_user && end - first_user <= SHORT_CHAIN && !has_start) {
        exam->broken_chains += weight;
        exam->dsos[location_at(exam, stack, end - 1)->dso].broken_chains += weight;
    }
}

/* During exec the user registers are still those of the old program, whose mappings are gone. */
static bool is_in_exec(const Exam *exam, const Stack *stack, uint32_t first_user)
{
    for (uint32_t depth = 0; depth < first_user; depth++)
        if (location_at(exam, stack, depth)->symbol && strstr(location_at(exam, stack, depth)->symbol, "execve"))
            return true;
    return false;
}

static void tally_path(Exam *exam, uint32_t index)
{
    const Path *path = &exam->result->paths.items[index];
    const Stack *stack = &exam->profile->stacks.items[path->stack];
    uint64_t weight = path->cost.weight;
    uint32_t first_user = 0;
    while (first_user < stack->depth && dso_is_kernel(dso_at(exam, stack, first_user)))
        first_user++;
    bool is_unmapped = false, lacks_lines = false;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        DsoTally *tally = &exam->dsos[location_at(exam, stack, depth)->dso];
        tally->anywhere += tally->last_path == index + 1 ? 0 : weight;
        tally->last_path = index + 1;
        tally->unnamed += location_at(exam, stack, depth)->symbol ? 0 : weight;
        lacks_lines |= lacks_debug_info(dso_at(exam, stack, depth));
        /* The kernel follows a frame pointer wherever it leads, so its chains often end in rubbish. */
        is_unmapped |= dso_at(exam, stack, depth)->kind == DSO_UNKNOWN &&
                       (stack->end != END_RECORDED || !depth || depth == first_user);
    }
    *(is_unmapped && is_in_exec(exam, stack, first_user) ? &exam->in_exec : &exam->unmapped) +=
        is_unmapped ? weight : 0;
    exam->without_debug_info += lacks_lines ? weight : 0;
    exam->with_user_frames += first_user < stack->depth ? weight : 0;

    const Location *last = location_at(exam, stack, stack->depth - 1);
    DsoTally *stopper = &exam->dsos[last->dso];
    exam->ends[stack->end] += weight;
    stopper->ends[stack->end] += weight;
    if ((stack->end == END_NO_CFI || stack->end == END_BAD_FRAME) && weight >= stopper->last_weight) {
        stopper->last_weight = weight;
        stopper->last_symbol = frame_function(exam->profile, location_plain_frame(last))->name;
    }
    if (exam->event->call_graph == CALL_GRAPH_CHAIN)
        tally_chain(exam, stack, first_user, weight);
}

/* Copies the strings. Returns the finding, which is a fault and about no one DSO until told otherwise. */
static Finding *report(Exam *exam, uint64_t weight, const char *title, const char *evidence, const char *fix)
{
    vec_push(exam->findings, (Finding){xstrdup(title), xstrdup(evidence), xstrdup(fix), weight, true, NULL});
    return &vec_last(exam->findings);
}

bool health_can_stitch(const Profile *profile)
{
    Map ends_of_task = {0};
    bool found = false;
    for (size_t i = 0; i < profile->samples.count && !found; i++) {
        const Thread *thread = &profile->threads.items[profile->samples.items[i].thread];
        StackEnd end = profile->stacks.items[profile->samples.items[i].stack].end;
        if (thread->is_baseline || (end != END_COMPLETE && end != END_DUMP_EXHAUSTED))
            continue;
        found = map_intern(&ends_of_task, (uint32_t)thread->pid, (uint32_t)thread->tid, end) != end;
    }
    map_free(&ends_of_task);
    return found;
}

static void examine_dumps(Exam *exam)
{
    uint32_t size = exam->event->dump_size;
    uint64_t left = exam->ends[END_DUMP_EXHAUSTED], stitched = exam->ends[END_STITCHED];
    AUTO_BUFFER evidence = {0};
    buffer_printf(&evidence, "these stacks go on past the %" PRIu32 " bytes that were copied\n", size);
    buffer_add(&evidence, left ? "the Total of outer functions is too low\n" : "");
    if (stitched)
        buffer_printf(&evidence, "--stitch inferred the rest of %s; %s are still cut", share_of(exam, stitched).text,
                      share_of(exam, left).text);
    else
        buffer_add(&evidence, !health_can_stitch(exam->profile)
                                  ? "their threads have no whole stack, so --stitch has nothing to borrow from"
                              : exam->profile->is_stitched
                                  ? "--stitch found no match for them, or conflicting ones"
                                  : "--stitch may complete them from other stacks of the same thread");
    AUTO_FREE char *fix = size >= LARGEST_DUMP
                              ? xprintf("no dump is bigger: build with %s, record with --call-graph fp",
                                        exam->is_s390x ? "-mbackchain" : "-fno-omit-frame-pointer")
                              : xprintf("record with --call-graph dwarf,%" PRIu32 " (a guess; the most is %d)",
                                        CLAMP(4 * size, USUAL_DUMP, LARGEST_DUMP), LARGEST_DUMP);
    report(exam, left + stitched, "the stack dump is too small", buffer_string(&evidence), fix);
}

typedef struct {
    uint64_t weight;
    const Dso *dso;
    const char *remark;
} Culprit;

typedef VEC(Culprit) Culprits;

static int compare_culprits(const void *left, const void *right)
{
    const Culprit *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : strcmp(a->dso->path, b->dso->path);
}

/* Lists the heaviest, a line each, and frees them. */
static void add_culprits(const Exam *exam, Culprits *culprits, Buffer *evidence)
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

static void examine_broken_chains(Exam *exam)
{
    AUTO_BUFFER evidence = {0};
    Culprits culprits = {0};
    for (size_t i = 0; i < exam->profile->dsos.count; i++)
        if (exam->dsos[i].broken_chains)
            vec_push(&culprits, (Culprit){exam->dsos[i].broken_chains, &exam->profile->dsos.items[i], ""});
    buffer_printf(&evidence, "these chains stop within %d user frames, in\n", SHORT_CHAIN);
    add_culprits(exam, &culprits, &evidence);
    if (exam->is_s390x && !exam->with_user_callers)
        buffer_add(&evidence, "none has a caller: Linux 6.1 walks no user back chain, 6.12 does");
    report(exam, exam->broken_chains, exam->is_s390x ? "no back chain (a guess)" : "no frame pointers (a guess)",
           buffer_string(&evidence),
           exam->is_s390x ? "record with --call-graph dwarf, or build with -mbackchain"
                          : "record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
}

static void examine_call_graph(Exam *exam)
{
    if (exam->event->call_graph == CALL_GRAPH_NONE)
        report(exam, exam->result->passed.weight, "no call graph", "each sample has its own address, and no callers",
               "record with --call-graph dwarf");
    if (exam->event->call_graph == CALL_GRAPH_DUMP && !exam->profile->can_unwind)
        report(exam, exam->with_user_frames, "cannot unwind this architecture",
               "only the kernel's own chains are shown", "build with frame pointers, record with --call-graph fp");
    /* Sound programs have a few short chains too, in the C library and the dynamic loader. */
    if (exam->broken_chains > exam->with_user_frames / 5)
        examine_broken_chains(exam);
    if (exam->full_chains) {
        AUTO_FREE char *evidence =
            xprintf("they have %" PRIu32 " frames, and it records no more", chain_limit(exam->event));
        report(exam, exam->full_chains, "chains reach the kernel's limit", evidence,
               "raise the sysctl kernel.perf_event_max_stack, and the event's max-stack");
    }
    if (exam->ends[END_DUMP_EXHAUSTED] || exam->ends[END_STITCHED])
        examine_dumps(exam);
    if (exam->ends[END_MAX_STACK]) {
        AUTO_FREE char *evidence = xprintf("only the innermost %d frames are kept", LIMIT_STACK_DEPTH);
        report(exam, exam->ends[END_MAX_STACK], "stacks are deeper than the limit", evidence,
               "look for runaway recursion");
    }
}

static void examine_mappings(Exam *exam)
{
    uint64_t lost = exam->profile->lost_records;
    AUTO_FREE char *evidence = lost ? xprintf("a guess: their mappings are among the %" PRIu64 " lost records", lost)
                                    : xstrdup("a guess: the code was moved with mremap, or the task was in exec");
    if (exam->unmapped)
        report(exam, exam->unmapped, "addresses in no mapping", evidence,
               lost ? "record with a bigger buffer (-m) or a lower frequency (-F)"
                    : "for moved code, attach with perf record -p once it is in place");
    if (exam->in_exec)
        report(exam, exam->in_exec, "samples inside execve have no user stack",
               "the old program is gone and the new one has not started", "")
            ->is_fault = false;
}

static void examine_debug_info(Exam *exam)
{
    AUTO_BUFFER evidence = {0};
    Culprits culprits = {0};
    for (size_t i = 0; i < exam->profile->dsos.count; i++)
        if (exam->dsos[i].anywhere && lacks_debug_info(&exam->profile->dsos.items[i]))
            vec_push(&culprits, (Culprit){exam->dsos[i].anywhere, &exam->profile->dsos.items[i],
                                          exam->dsos[i].unnamed ? " (names are missing too)" : ""});
    add_culprits(exam, &culprits, &evidence);
    if (exam->without_debug_info)
        report(exam, exam->without_debug_info, "no debug info, so no lines or inline frames, in",
               buffer_string(&evidence), "build with -g, install debug packages, or set DEBUGINFOD_URLS")
            ->is_fault = false;
}

static char *title_of_missing_file(const Dso *dso)
{
    if (dso->kind == DSO_KERNEL)
        return xstrdup("kernel symbols are hidden or missing");
    if (dso->kind == DSO_MODULE)
        return xprintf("no symbols for the kernel module %s", dso->name);
    if (dso->kind == DSO_JIT)
        return xprintf("generated code has no names: %s", dso->name);
    return xprintf("%s %s", dso->path,
                   dso->status == DSO_MISMATCHED   ? "was rebuilt or replaced"
                   : dso->status == DSO_UNVERIFIED ? "may not be the recorded build"
                   : dso->status == DSO_REFUSED    ? "cannot be used"
                                                   : "is missing");
}

static void examine_missing_file(Exam *exam, const Dso *dso, const DsoTally *tally)
{
    static const char *const fixes[DSO_KINDS] = {
        [DSO_FILE] = "give the recorded build with --symfs or --buildid-dir, or run `cgbrowse archive` where it is",
        [DSO_VDSO] = "give the recorded machine's ~/.debug with --buildid-dir",
        [DSO_JIT] = "have the runtime write /tmp/perf-PID.map, or record with -k 1 and run `perf inject --jit`",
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
    if (tally->ends[END_NO_BINARY])
        buffer_printf(&evidence, "%s of stacks are cut here\n", share_of(exam, tally->ends[END_NO_BINARY]).text);
    report(exam, tally->anywhere, title, buffer_string(&evidence), fixes[dso->kind] ? fixes[dso->kind] : "")->dso = dso;
}

static void examine_dso(Exam *exam, const Dso *dso, const DsoTally *tally)
{
    if (dso->problem)
        examine_missing_file(exam, dso, tally);
    if (dso->flaw) {
        AUTO_FREE char *title = xprintf("inline frames or lines are missing in %s", dso->path);
        report(exam, tally->anywhere, title, dso->flaw, "install all its debug files, or give them with --debug-dir")
            ->dso = dso;
    }
    if (tally->ends[END_NO_CFI]) {
        AUTO_FREE char *title = xprintf("no CFI (unwind tables) in %s", dso->name),
                       *evidence = xprintf("stacks stop in code such as %s", tally->last_symbol);
        report(exam, tally->ends[END_NO_CFI], title, evidence,
               dso->kind == DSO_JIT ? "record with --call-graph fp; the runtime must keep frame pointers"
                                    : "build with -fasynchronous-unwind-tables; give assembly .cfi lines");
    }
    if (tally->ends[END_BAD_FRAME]) {
        AUTO_FREE char *title = xprintf("frames that cannot be trusted in %s", dso->name),
                       *evidence =
                           xprintf("stacks stop in code such as %s\n"
                                   "a register is lost there, or the return address follows no call\n"
                                   "a guess: %s",
                                   tally->last_symbol,
                                   exam->is_s390x ? "registers are parked in FPRs, which the kernel samples late"
                                                  : "the CFI is wrong, as in some hand-written assembly");
        report(exam, tally->ends[END_BAD_FRAME], title, evidence,
               exam->is_s390x ? "none is known; Self is not affected"
                              : "check its CFI with readelf --debug-dump=frames-interp");
    }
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
                 .is_s390x = text_equal(profile->origin.arch, "s390x"),
                 .dsos = dsos,
                 .findings = findings};
    for (uint32_t path = 0; path < result->paths.count; path++)
        tally_path(&exam, path);
    if (result->paths.count)
        examine_call_graph(&exam);
    examine_mappings(&exam);
    examine_debug_info(&exam);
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
