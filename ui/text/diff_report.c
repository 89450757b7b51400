#include "ui/text/diff_report.h"

#include "base/file.h"
#include "ui/text/diff_json.h"
#include "ui/text/diff_words.h"
#include "ui/text/gate.h"
#include "ui/text/report.h"

#include <unistd.h>

static void add_result(const Result *result, Buffer *text)
{
    const char *scaling = sides_scaling(&result->series);
    buffer_add(text, "# ");
    add_change(result, result->passed, text);
    AUTO_BUFFER hidden = {0};
    add_hidden_changes(result, &hidden);
    if (hidden.count)
        buffer_printf(text, ", but %s below", buffer_string(&hidden));
    if (result->series.compares_spans) {
        AUTO_BUFFER cause = {0};
        add_main_cause(result, false, &cause);
        buffer_add(text, "; ");
        buffer_add_safe(text, buffer_string(&cause));
    }
    buffer_printf(text, "%s%s\n#\n", scaling ? "; " : "", scaling ? scaling : "");
}

/* A run that failed at once would count as one that cost nothing. A program need not wait, though, so for waits it is
 * enough that the run has other samples. */
static bool runs_have_samples(const Result *result, Error *error)
{
    const Profile *profile = result->profile;
    AUTO_FREE bool *has_samples = xcalloc(profile->runs.count, sizeof *has_samples),
                   *has_passing = xcalloc(profile->runs.count, sizeof *has_passing);
    const Range samples = event_samples(profile, result->filter.event);
    for (size_t number = samples.start; number < samples.end; number++) {
        uint32_t thread = profile_sample(profile, number).thread, run = profile->threads.items[thread].run;
        has_samples[run] = true;
        has_passing[run] |= result->filter.thread_passes[thread];
    }
    Derivation derivation = result_event(result)->derivation;
    for (size_t i = 0; i < profile->runs.count; i++) {
        const Run *run = &profile->runs.items[i];
        if (!has_passing[i] && !(derivation && derivation != DERIVED_WALL_TIME && run->start_time))
            return fail(error, "--fail-above has nothing to judge: the %s run %s has no samples%s",
                        run->is_baseline ? "old" : "new", run->name,
                        has_samples[i] ? " of the threads that pass the filters" : "");
    }
    return true;
}

/* A gate that passes because nothing was measured would never be noticed. */
static bool can_be_judged(const Result *result, Error *error)
{
    const Cost *passed = result->passed;
    if (!passed[SERIES_NEW].count && !passed[SERIES_OLD].count && result->emptied_by > STAGE_EVENT)
        return fail(error, "--fail-above has nothing to judge: no sample passes the filters");
    return runs_have_samples(result, error);
}

int diff_print(const Result *result, const Options *options, Output *output, Error *error)
{
    if (options->has_gate && !can_be_judged(result, error))
        return EXIT_UNUSABLE;
    Regressions regressions = options->has_gate ? regressions_find(result, options->fail_above) : (Regressions){0};
    if (options->json) {
        diff_json_print(result, options, &regressions, output);
    } else {
        add_result(result, &output->text);
        if (options->has_gate) {
            add_gate_report(result, &regressions, options->fail_above, "# ", &output->text);
            buffer_add(&output->text, "#\n");
        }
        report_print(result, options, output);
    }
    AUTO_BUFFER failure = {0};
    bool has_failed = regressions.verdict == GATE_FAILED;
    /* A build's log should say why, even if the report goes to a file or a program. */
    if (regressions.verdict != GATE_PASSED && (options->json || options->output)) {
        add_gate_report(result, &regressions, options->fail_above, "", &failure);
        file_write_all(STDERR_FILENO, failure.items, failure.count);
        failure.count = 0;
    }
    if (has_failed) {
        add_gate_failure(result, &regressions, options->fail_above, &failure);
        error_set(error, "%s", buffer_string(&failure));
    }
    regressions_free(&regressions);
    return has_failed ? EXIT_REGRESSION : EXIT_SUCCESS;
}
