#include "model/query/lines.h"

#include "base/text.h"

typedef struct {
    const Result *result;
    bool by_address;
    LineCosts *lines;
    Map index;
    IndexVec last_path;
} Tally;

static uint32_t line_for(Tally *tally, uint32_t frame_index)
{
    const Frame *frame = frame_at(tally->result->profile, frame_index);
    uint32_t fresh = vec_next_index(tally->lines);
    uint32_t index = map_intern(&tally->index, tally->by_address ? frame->location : frame->source,
                                tally->by_address ? 0 : frame->line, fresh);
    if (index == fresh) {
        vec_push(tally->lines, (LineCost){.frame = frame_index});
        vec_push(&tally->last_path, NONE);
    }
    return index;
}

static void count(Tally *tally, uint32_t index, uint32_t path, bool is_self)
{
    const Cost *cost = &tally->result->paths.items[path].cost;
    LineCost *line = &tally->lines->items[index];
    if (is_self)
        cost_add(&line->self, cost);
    if (tally->last_path.items[index] != path)
        cost_add(&line->total, cost);
    tally->last_path.items[index] = path;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const Tally *tally = context;
    const Profile *profile = tally->result->profile;
    uint32_t a = ((const LineCost *)left)->frame, b = ((const LineCost *)right)->frame;
    if (tally->by_address)
        return COMPARE(a, b);
    int order = text_compare(frame_file(profile, a), frame_file(profile, b));
    return order ? order : COMPARE(frame_at(profile, a)->line, frame_at(profile, b)->line);
}

static void finish(Tally *tally)
{
    size_t kept = 0;
    vec_foreach (line, tally->lines)
        if (!cost_is_empty(&line->total))
            tally->lines->items[kept++] = *line;
    tally->lines->count = kept;
    vec_sort_with(tally->lines, compare_lines, tally);
    map_free(&tally->index);
    vec_free(&tally->last_path);
}

void lines_of_occurrences(const Result *result, Occurrences steps, LineCosts *lines)
{
    Tally tally = {.result = result, .lines = lines};
    lines->count = 0;
    AUTO_FREE uint32_t *line_of_frame = indices_new(result->profile->frames.count);
    vec_foreach (step, &steps) {
        const Location *location = frame_location(result->profile, occurrence_frame(result, *step));
        for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++) {
            if (line_of_frame[frame] == NONE)
                line_of_frame[frame] = line_for(&tally, frame);
            count(&tally, line_of_frame[frame], step->path, !step->step && frame == location->first_frame);
        }
    }
    finish(&tally);
}

/* Paths may hold plain frames or lack repeated ones, so they are read by location. */
void lines_of_frames(const Result *result, const IndexVec *frames, bool by_address, LineCosts *lines)
{
    const Profile *profile = result->profile;
    Tally tally = {.result = result, .by_address = by_address, .lines = lines};
    AUTO_FREE uint32_t *line_of_frame = indices_new(profile->frames.count);
    AUTO_FREE bool *is_wanted = xcalloc(profile->frames.count, sizeof(bool));
    lines->count = 0;
    vec_foreach (frame, frames) {
        const Location *location = frame_location(profile, *frame);
        line_of_frame[*frame] = line_for(&tally, *frame);
        lines->items[line_of_frame[*frame]].has_inlined_code |= *frame > location->first_frame;
        memset(is_wanted + location->first_frame, true, location->frame_count + 1);
    }
    for (uint32_t index = 0; index < result->paths.count; index++) {
        const Path *path = &result->paths.items[index];
        for (uint32_t step = 0; step < path->length; step++) {
            if (!is_wanted[path_frame(result, path, step)])
                continue;
            const Location *location = frame_location(profile, path_frame(result, path, step));
            uint32_t owner =
                result->query.no_inline || by_address ? location_host_frame(location) : location->first_frame;
            for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++)
                if (line_of_frame[frame] != NONE)
                    count(&tally, line_of_frame[frame], index, !step && frame == owner);
        }
    }
    finish(&tally);
}

void frames_in_source(const Profile *profile, uint32_t source, IndexVec *frames)
{
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        if (frame_at(profile, frame)->source == source && frame != location_plain_frame(frame_location(profile, frame)))
            vec_push(frames, frame);
}

void frames_inlined_at(const Profile *profile, const IndexVec *frames, uint32_t source, uint32_t line, IndexVec *inner)
{
    vec_foreach (frame, frames)
        if (frame_at(profile, *frame)->source == source && frame_at(profile, *frame)->line == line &&
            *frame > frame_location(profile, *frame)->first_frame)
            vec_push(inner, *frame - 1);
}

void frames_in_symbol(const Profile *profile, const Location *location, IndexVec *frames)
{
    vec_foreach (other, &profile->locations)
        if (other->dso == location->dso && other->start == location->start)
            vec_push(frames, location_host_frame(other));
}

const LineCost *lines_find(const Profile *profile, const LineCosts *lines, uint32_t source, uint32_t line)
{
    vec_foreach (cost, lines)
        if (frame_at(profile, cost->frame)->source == source && frame_at(profile, cost->frame)->line == line)
            return cost;
    return NULL;
}
