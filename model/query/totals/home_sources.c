#include "model/query/totals/home_sources.h"

uint32_t *home_sources(const Profile *profile)
{
    AUTO_FREE uint32_t *of_function = indices_new(profile->functions.count);
    for (uint32_t frame = vec_next_index(&profile->frames); frame--;)
        if (frame_line(profile, frame).number)
            of_function[frame_at(profile, frame)->function] = frame_line(profile, frame).source;
    uint32_t *sources = indices_new(profile->frames.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        SourceLine line = frame_line(profile, frame);
        uint32_t home = of_function[frame_at(profile, frame)->function];
        sources[frame] = frame_is_plain(profile, frame) ? sources[frame - 1]
                         : line.number || home == NONE  ? line.source
                                                        : home;
        if (sources[frame] != NONE)
            sources[frame] = profile->sources.items[sources[frame]].family;
    }
    return sources;
}
