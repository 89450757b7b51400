#include "ui/record/switch_rate.h"

#include "base/processes.h"
#include "base/progress.h"
#include "ui/record/record_options.h"

#include <unistd.h>

/* Those that threads ask for, and the others. */
static double count_switches(const IndexVec *tids)
{
    static const char label[] = "voluntary_ctxt_switches:";
    double count = 0;
    vec_foreach (tid, tids) {
        AUTO_BUFFER status = {0};
        process_read_entry((int32_t)*tid, "status", &status);
        for (char *at = buffer_string(&status); (at = strstr(at, label));)
            count += (double)strtoull(at + strlen(label), &at, 10);
    }
    return count;
}

/* At this rate, whole dumps come to 100 MB a second. Reading more threads would take long. */
bool processes_switch_often(const char *pids)
{
    enum { SWITCHES_A_SECOND = 3000, MOST_THREADS = 2000, WATCH_MICROSECONDS = 50000 };
    IndexVec processes = {0}, tids = {0};
    pid_list_parse(pids, &processes);
    if (processes.count)
        process_add_descendants(&processes);
    vec_foreach (pid, &processes)
        process_list_threads((int32_t)*pid, &tids);
    bool is_often = tids.count > MOST_THREADS;
    if (tids.count && !is_often) {
        const double start = monotonic_seconds(), before = count_switches(&tids);
        usleep(WATCH_MICROSECONDS);
        const double seconds = monotonic_seconds() - start;
        is_often = count_switches(&tids) - before > SWITCHES_A_SECOND * seconds;
    }
    vec_free(&processes);
    vec_free(&tids);
    return is_often;
}
