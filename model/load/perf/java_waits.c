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

void add_waits_of_jfr(ProfileBuilder *builder, const JavaThreads *java)
{
    const Profile *profile = builder_draft(builder);
    bool has_any = false;
    vec_foreach (thread, &java->threads)
        has_any |= thread->waits.count > 0;
    Run run = *profile_run(profile);
    if (!has_any || run.has_waits)
        return;
    run.has_waits = true;
    builder_describe_first_run(builder, run);
    if (!(profile->has & NEEDS_DERIVED_EVENTS))
        return;
    Map recorded = find_recorded_threads(profile, java);
    const uint32_t layout = builder_add_layout(builder, &(Placement){0, 0}, 0);
    vec_foreach (thread, &java->threads) {
        uint32_t id = map_get(&recorded, (uintptr_t)thread, 0);
        if (id == NONE && thread->waits.count)
            id = builder_add_thread(builder, thread->identity);
        vec_foreach (wait, &thread->waits)
            builder_add_wait(builder, (Interval){wait->start, wait->end - wait->start, wait->stack, id, layout, NO_CPU,
                                                 .state = STATE_BLOCKED});
    }
    map_free(&recorded);
    jfr_add_off_cpu(builder);
    warnings_add(builder_warnings(builder), "off-cpu has only Java's waits, from JFR; record with sudo to get all");
}
