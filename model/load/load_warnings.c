#include "model/load/load_warnings.h"

#include "base/text.h"
#include "model/load/code/unnamed_runtimes.h"

#include <inttypes.h>

static bool has_dumps(const Profile *profile)
{
    for (size_t row = 0; row < profile->samples.count; row++)
        if (profile->events.items[samples_get(&profile->samples, row).event].call_graph == CALL_GRAPH_DWARF)
            return true;
    return false;
}

static void warn_of_dso(const Dso *dso, Warnings *warnings)
{
    static const char *const remedies[DSO_KINDS] = {
        [DSO_FILE] = " (try --symfs or --buildid-dir)",
        [DSO_VDSO] = " (try --buildid-dir)",
        [DSO_KERNEL] = " (try --kallsyms or --vmlinux)",
        [DSO_MODULE] = " (try --kallsyms)",
    };
    const char *name = dso->kind == DSO_JIT ? dso->name : dso->path;
    if (dso->status == DSO_UNVERIFIED)
        warnings_add(warnings, "%s: %s%s%s", name, dso->problem, dso->problem_fix ? "; " : "",
                     dso->problem_fix ? dso->problem_fix : "");
    else if (dso->problem && dso->problem_fix)
        warnings_add(warnings, "%s: %s; %s", name, dso->problem, dso->problem_fix);
    else if (dso->problem)
        warnings_add(warnings, "%s: %s%s%s", name, dso->problem, dso->has_file ? "" : "; showing addresses",
                     remedies[dso->kind] ? remedies[dso->kind] : "");
    if (dso->flaw)
        warnings_add(warnings, "%s: %s", name, dso->flaw);
}

void warn_of_dsos(Profile *draft)
{
    vec_foreach (dso, &draft->dsos)
        warn_of_dso(dso, &draft->warnings);
}

void warn_of_recording(Profile *draft)
{
    const Run *run = profile_run(draft);
    Warnings *warnings = &draft->warnings;
    if (draft->is_partial)
        warnings_add(warnings, "loading was cancelled: the profile is partial");
    /* Newer perf repeats the records that the buffer lost as lost samples, so the two are not added. */
    if (run->lost_records)
        warnings_add(warnings, "%" PRIu64 " records were lost while recording; lower -F or raise -m",
                     run->lost_records);
    else if (run->lost_samples)
        warnings_add(warnings, "%" PRIu64 " samples were lost while recording", run->lost_samples);
    warn_of_unnamed_runtimes(draft);
    /* perf inject refuses the AUX data of s390x. */
    if (run->aux_kind)
        warnings_add(warnings, "the recording holds undecoded AUX trace data (%s); %s", run->aux_kind,
                     starts_with(run->aux_kind, "s390") || text_equal(run->arch, "s390x")
                         ? "for call graphs, record with -e cpu-clock"
                         : "`perf inject --itrace` turns it into samples");
    if (!run->can_unwind && has_dumps(draft))
        warnings_add(warnings, "cannot unwind stack dumps of %s: only the kernel's own chains are shown",
                     run->arch ? run->arch : "an unknown architecture");
    warn_of_dsos(draft);
}

void warn_of_futile_stitching(Profile *draft)
{
    bool has_truncated = false, has_stitched = false, is_archive = profile_run(draft)->is_archive;
    vec_foreach (stack, &draft->stacks) {
        has_truncated |= stack->end == END_DUMP_EXHAUSTED;
        has_stitched |= stack->end == END_STITCHED;
    }
    if (has_truncated && !has_stitched && !(is_archive && draft->is_stitched))
        warnings_add(&draft->warnings, "--stitch repaired nothing: %s",
                     is_archive ? "it needs the recording, so give it to `cgbrowse archive`"
                     : profile_can_stitch(draft)
                         ? "the truncated stacks match no whole one, or conflicting ones"
                         : "the threads with truncated stacks have no whole stack to borrow from");
}
