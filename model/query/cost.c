#include "model/query/cost.h"

/* The runs of each side lie together. */
SeriesList series_of_event(const Profile *profile, uint32_t event)
{
    SeriesList list = {.is_diff = profile_baseline(profile)};
    Unit unit = event == NONE ? UNIT_COUNT : profile->events.items[event].unit;
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        if (!run || profile->runs.items[run].is_baseline != profile->runs.items[run - 1].is_baseline)
            list.items[list.count++] = (Series){run, 0, event, unit};
        list.items[list.count - 1].run_count++;
    }
    return list;
}
