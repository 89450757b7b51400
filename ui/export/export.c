#include "ui/export/export.h"

#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>

static const Exporter exporters[] = {
    {"folded", "", export_folded, .follows_script = true},
    {"pprof", ".pprof,.pprof.gz,.pb,.pb.gz,.prof,.prof.gz", export_pprof, .is_binary = true, .has_addresses = true},
    {"speedscope", ".json,.speedscope", export_speedscope, .is_binary = false},
    {"svg", ".svg", export_svg, .is_binary = false},
};

const Exporter *exporter_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(exporters); i++)
        if (text_equal(exporters[i].name, name))
            return &exporters[i];
    return exporters;
}

const Exporter *exporter_for_file(const char *path)
{
    AUTO_FREE char *name = xstrdup(path_base(path));
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (const char *suffix = name; (suffix = strchr(suffix, '.')); suffix++)
        for (size_t i = 0; i < ARRAY_LENGTH(exporters); i++)
            if (list_contains(exporters[i].suffixes, suffix))
                return &exporters[i];
    return NULL;
}

void export_by_thread(const Result *result, ThreadPaths *list)
{
    Map index = {0};
    foreach_passing (at, result) {
        uint32_t found = map_intern(&index, at.path, at.sample.thread, vec_next_index(list));
        if (found == list->count)
            vec_push(list, (ThreadPath){.thread = at.sample.thread, .path = at.path});
        list->items[found].weight += at.sample.weight;
        list->items[found].count++;
    }
    map_free(&index);
    sort_by_leading_key(list->items, list->count, sizeof(ThreadPath));
}
