#include "model/query/trees/heaviest_line.h"

#include "base/text.h"
#include "model/query/totals/sums.h"

/* The lines of one key. */
typedef struct {
    uint32_t count;
    const uint32_t *frames; /* for each, the first that is on it; NONE if it is not among those that count */
    const Cost *costs;
} WeighedLines;

/* The first that weighs anything. */
static uint32_t choose_event(const SeriesList *series, WeighedLines lines)
{
    uint32_t chosen = series_event_count(series) - 1;
    for (uint32_t line = 0; line < lines.count; line++)
        for (uint32_t event = 0; event < chosen; event++)
            chosen = cost_row(series, lines.costs, line)[event].weight ? event : chosen;
    return chosen;
}

/* The file that declares the function, if that is known and has any of the lines. Else the one with most of them. */
static uint32_t home_source(const Profile *profile, WeighedLines lines)
{
    Map counts = {0};
    uint32_t home = NONE, most = 0;
    for (const uint32_t *frame = lines.frames; frame < lines.frames + lines.count; frame++) {
        const SourceLine line = *frame == NONE ? (SourceLine){NONE, 0} : frame_line(profile, *frame);
        if (line.source == NONE || !line.number)
            continue;
        const char *declared = frame_function(profile, *frame)->static_in, *file = frame_file(profile, *frame);
        bool declares = declared && starts_with(declared, file) && strchr(":", declared[strlen(file)]);
        uint32_t count = map_intern(&counts, line.source, 0, 0) + 1;
        map_set(&counts, line.source, 0, count);
        count = declares ? NONE : count;
        if (count > most || (count == most && text_compare(file, profile->sources.items[home].shown_path) < 0))
            home = line.source;
        most = MAX(most, count);
    }
    map_free(&counts);
    return home;
}

/* Line 0 comes last, and so do the lines outside the home of an own line. */
static ChosenLine choose_line(const Result *result, WeighedLines lines, LineChoice choice)
{
    const SeriesList *series = &result->series;
    const uint32_t home = choice == OWN_LINE && lines.count > 1 ? home_source(result->profile, lines) : NONE;
    ChosenLine best = {NONE, choose_event(series, lines)};
    bool best_is_preferred = false;
    uint64_t best_size = 0;
    for (uint32_t i = 0; i < lines.count; i++) {
        if (lines.frames[i] == NONE)
            continue;
        const SourceLine line = frame_line(result->profile, lines.frames[i]);
        const bool is_preferred = line.number && (home == NONE || line.source == home);
        const uint64_t size = cost_size(series, cost_row(series, lines.costs, i) + best.event);
        if (is_preferred != best_is_preferred ? is_preferred
            : size != best_size               ? size > best_size
                                              : lines.frames[i] < best.frame) {
            best.frame = lines.frames[i];
            best_is_preferred = is_preferred;
            best_size = size;
        }
    }
    return best;
}

ChosenLine heaviest_line_of_key(const Result *result, Key key)
{
    const Entry *entry = &result->entries[key];
    return choose_line(result,
                       (WeighedLines){entry->line_count, result->line_frames + entry->first_line,
                                      key_total(result, entry->first_line)},
                       OWN_LINE);
}

ChosenLine heaviest_line_of_subtrees(const Result *result, Subtrees subtrees, LineChoice choice)
{
    const uint32_t count = result->entries[key_at(result, subtrees.items->at)].line_count;
    AUTO_FREE uint32_t *frames = indices_new(count);
    Sums sums = sums_new(result->running, count);
    vec_foreach (subtree, &subtrees) {
        expect_subtree_cost(result, subtrees, subtree);
        const uint32_t line = result->line_of_frame[subtree->at.frame];
        frames[line] = MIN(frames[line], subtree->at.frame);
        if (choice == ANY_LINE)
            sums.counted[line] = 0;
        sums_add(&sums, line, subtree);
    }
    AUTO_FREE Cost *costs = sums_finish(&sums);
    return choose_line(result, (WeighedLines){count, frames, costs}, choice);
}
