#include "ui/record/trial.h"

#include "model/load/record/growing_file.h"
#include "ui/record/causes.h"
#include "ui/record/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 20000, STEP = 1 << 16, MOST_BYTES = 64 << 20 };

typedef struct {
    Buffer complaint;
    int status;
    bool is_accepted;
} TrialOutcome;

static void read_some(struct pollfd *source, Buffer *bytes)
{
    if (!source->revents)
        return;
    vec_reserve(bytes, STEP);
    ssize_t count = read(source->fd, bytes->items + bytes->count, STEP);
    bytes->count += (size_t)MAX(count, 0);
    if (!count || (count < 0 && errno != EINTR))
        source->fd = -1;
}

/* perf starts its stream once all events are open. False if it has ended before that. */
static bool await_preamble(int stream, int errors, Buffer *preamble, Buffer *complaint)
{
    struct pollfd sources[] = {{stream, POLLIN, 0}, {errors, POLLIN, 0}};
    while (sources[0].fd >= 0 || sources[1].fd >= 0) {
        if (preamble_is_whole(preamble) || preamble->count + complaint->count > MOST_BYTES ||
            poll(sources, ARRAY_LENGTH(sources), PATIENCE_MILLISECONDS) == 0)
            return true;
        read_some(&sources[0], preamble);
        read_some(&sources[1], complaint);
    }
    return false;
}

static bool run_trial(const RecordPlan *plan, Buffer *preamble, TrialOutcome *verdict, Error *error)
{
    int stream[2] = {-1, -1}, errors[2] = {-1, -1}, control[2] = {-1, -1};
    pid_t perf = -1;
    if (pipe2(stream, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 && pipe2(control, O_CLOEXEC) == 0) {
        PerfCommand command = plan_trial_command(plan, control[0]);
        /* Standard input belongs to the user's command. */
        perf = perf_spawn(&command, &(PerfFiles){control[0], stream[1], errors[1], control[0], true});
        perf_command_free(&command);
    }
    bool good = perf > 0 || fail(error, "cannot start perf: %s", strerror(errno));
    close_once(&stream[1]);
    close_once(&errors[1]);
    preamble->count = verdict->complaint.count = 0;
    if (good) {
        bool has_started = await_preamble(stream[0], errors[0], preamble, &verdict->complaint);
        if (has_started)
            kill(-perf, SIGKILL);
        while (waitpid(perf, &verdict->status, 0) < 0 && errno == EINTR) {
        }
        /* A file does not mind what only a stream cannot describe. */
        verdict->is_accepted = has_started || verdict->status == 0 ||
                               (plan->keeps_file && complaint_is_of_stream(buffer_string(&verdict->complaint)));
        if (verdict->is_accepted && complaint_is_of_dropped_event(buffer_string(&verdict->complaint))) {
            verdict->is_accepted = false;
            verdict->status = W_EXITCODE(EXIT_FAILURE, 0);
        }
    }
    close_once(&stream[0]);
    close_once(&errors[0]);
    close_once(&control[0]);
    close_once(&control[1]);
    return good;
}

/* A thread that has ended says nothing against the plan. */
static bool prepare_another_trial(RecordPlan *plan, const Buffer *preamble, TrialOutcome *verdict, Error *error)
{
    const char *complaint = buffer_string(&verdict->complaint);
    if (verdict->is_accepted)
        return preamble_misses_switches(preamble) && plan_concede_kernel(plan);
    if (descendants_drop_ended(&plan->descendants))
        return true;
    if (perf_missed_thread(plan->options, complaint, verdict->status))
        return descendants_prepare_retry(&plan->descendants, plan->options->pids) || fail_to_attach(error);
    return plan_concede(plan, complaint) ||
           fail_as_perf_did(plan->options, &plan->host, complaint, verdict->status, error);
}

bool plan_try(RecordPlan *plan, Buffer *preamble, Error *error)
{
    TrialOutcome verdict = {0};
    bool good;
    while ((good = run_trial(plan, preamble, &verdict, error)) &&
           prepare_another_trial(plan, preamble, &verdict, error)) {
    }
    buffer_free(&verdict.complaint);
    return good && verdict.is_accepted;
}
