/* The archive's section of where functions start, and of the versions that a source file has in several builds. */
#include "model/profile/archive_coder.h"

static bool has_lines(const Profile *profile)
{
    vec_foreach (frame, &profile->frames)
        if (frame->start_line)
            return true;
    for (uint32_t i = 0; i < profile->sources.count; i++)
        if (profile->sources.items[i].family != i || profile->sources.items[i].date)
            return true;
    return false;
}

static void code_lines(Coder *coder)
{
    const Profile *profile = coder->profile;
    for (uint32_t i = 0, previous = 0; has_row(coder, i, profile->frames.count); i++) {
        previous = (uint32_t)code_near(coder, frame_at(profile, i)->start_line, previous);
        if (is_read(coder))
            coder->draft->frames.items[i].start_line = previous;
    }
    for (uint32_t i = 0; has_row(coder, i, profile->sources.count); i++) {
        Source source = profile->sources.items[i];
        BELOW(source.family, profile->sources.count);
        code_name(coder, &source.shown_path);
        uint64_t state = code_below(coder, 2U * source.date + source.is_outdated, 2 * (size_t)SOURCE_DATES);
        source.is_outdated = state % 2;
        source.date = (uint8_t)(state / 2);
        if (is_read(coder))
            coder->draft->sources.items[i] = source;
    }
    vec_foreach (source, &profile->sources)
        require(coder, profile->sources.items[source->family].family == source->family);
}

const ArchiveSection lines_section = {5, has_lines, code_lines};
