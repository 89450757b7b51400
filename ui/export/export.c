#include "ui/export/export.h"

#include "base/text.h"

static const Exporter exporters[] = {
    {"folded", export_folded, .follows_script = true},
    {"pprof", export_pprof, .is_binary = true},
    {"speedscope", export_speedscope, .is_binary = false},
    {"svg", export_svg, .is_binary = false},
};

const Exporter *exporter_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(exporters); i++)
        if (text_equal(exporters[i].name, name))
            return &exporters[i];
    return NULL;
}

void export_tally(const Result *result, Tallies *tallies)
{
    Map index = {0};
    vec_foreach (sample, &result->profile->samples) {
        const Path *path = result_path_of(result, sample);
        if (!path)
            continue;
        uint32_t found = map_intern(&index, sample->stack, sample->thread, vec_next_index(tallies));
        if (found == tallies->count)
            vec_push(tallies, (Tally){.thread = sample->thread, .path = path});
        cost_add_sample(&tallies->items[found].cost, sample->period, false);
    }
    map_free(&index);
}

bool export_counts_time(const Result *result)
{
    const char *name = result->profile->events.items[result->filter.event].name;
    return starts_with(name, "cpu-clock") || starts_with(name, "task-clock") || starts_with(name, "offcpu-time");
}
