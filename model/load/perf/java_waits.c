#include "model/load/perf/java_waits.h"

#include "readers/jfr/waits.h"

/* By the address of each JavaThread, the last of the recording's threads that it is. */
static Map find_recorded_threads(const Profile *profile, const JavaThreads *java)
{
    Map found = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++)
        map_set(&found, (uintptr_t)java_thread_of(java, &profile->threads.items[i]), 0, i);
    return found;
}

void add_waits_of_jfr(Profile *draft, const JavaThreads *java)
{
    bool has_any = false;
    vec_foreach (thread, &java->threads)
        has_any |= thread->waits.count > 0;
    Run run = *profile_run(draft);
    if (!has_any || run.has_waits)
        return;
    run.has_waits = true;
    builder_describe_first_run(draft, run);
    if (!(draft->has & NEEDS_DERIVED_EVENTS))
        return;
    Map recorded = find_recorded_threads(draft, java);
    const uint32_t layout = builder_add_layout(draft, &(Placement){0, 0}, 0);
    vec_foreach (thread, &java->threads) {
        uint32_t id = map_get(&recorded, (uintptr_t)thread, 0);
        if (id == NONE && thread->waits.count)
            id = builder_add_thread(draft, thread->identity);
        vec_foreach (wait, &thread->waits)
            builder_add_wait(draft, (Interval){wait->start, wait->end - wait->start, wait->stack, id, layout, NO_CPU,
                                               .state = STATE_BLOCKED});
    }
    map_free(&recorded);
    jfr_add_off_cpu(draft);
    warnings_add(&draft->warnings, "off-cpu has only Java's waits, from JFR; record with sudo to get all");
}
