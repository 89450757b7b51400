#include "tests/unit/support/unit.h"

#include "base/file.h"

#include <stdio.h>

uint32_t random_below(uint64_t *seed, size_t limit)
{
    *seed += 0x9e3779b97f4a7c15U;
    return (uint32_t)(hash_mix(*seed) % limit);
}

Profile *load_fixture(const char *path)
{
    static LoadOptions options[64];
    static char symfs[ARRAY_LENGTH(options)][1024];
    static size_t used;
    size_t slot = used++ % ARRAY_LENGTH(options);
    AUTO_FREE char *full = path_join(PROJECT_ROOT, path), *directory = path_directory(full);
    snprintf(symfs[slot], sizeof symfs[slot], "%s/symfs", directory);
    options[slot] = (LoadOptions){.search = {.symfs = symfs[slot], .no_debuginfod = true}, .workers = 2};
    Error error;
    Profile *profile = profile_load(full, &options[slot], &error);
    if (!profile)
        fail_msg("%s", error.text);
    /* A checkout gives its files times in any order. */
    for (size_t i = 0; profile && i < profile->dsos.count; i++)
        profile->dsos.items[i].modified = 0;
    return profile;
}

Profile *load_demo(void)
{
    return load_fixture("share/demo/perf.data");
}

enum { DSOS = 4, FUNCTIONS = 24, LOCATIONS = 60, STACKS = 80, THREADS = 5, SOURCES = 3, DEEPEST = 12 };

static void add_random_code(Profile *profile, uint64_t *seed)
{
    static const char *const paths[DSOS] = {"[unknown]", "[kernel.kallsyms]", "/bin/program", "/lib/libc++.so.1"};
    static const DsoKind kinds[DSOS] = {DSO_UNKNOWN, DSO_KERNEL, DSO_FILE, DSO_FILE};
    static const char *const names[] = {
        "twin", "twin", "a::b<int>::c(int)", "a::b<long>::c(int)", "日本語e\xcc\x81", "\033[2J\xff", "f", "g"};
    Interner *strings = &profile->strings;
    for (size_t i = 0; i < DSOS; i++)
        vec_push(&profile->dsos, (Dso){.path = intern_string(strings, paths[i]),
                                       .name = intern_string(strings, path_base(paths[i])),
                                       .kind = (uint8_t)kinds[i],
                                       .tried = intern_string(strings, "")});
    for (size_t i = 0; i < SOURCES; i++) {
        AUTO_FREE char *path = xprintf("/nowhere/file%zu.c", i);
        vec_push(&profile->sources, (Source){.path = intern_string(strings, path),
                                             .dso = 2,
                                             .text = i ? xcalloc(1, sizeof(SourceText)) : NULL});
        if (i)
            source_text_set(vec_last(&profile->sources).text, "one\n\ttwo\n\033three\n", 16);
    }
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        vec_push(
            &profile->functions,
            (Function){i % DSOS, intern_string(strings, names[random_below(seed, ARRAY_LENGTH(names))]), NULL, true});
    for (uint32_t i = 0; i < LOCATIONS; i++) {
        uint32_t dso = i * DSOS / LOCATIONS, count = dso < 2 ? 1 : 1 + random_below(seed, 3);
        vec_push(&profile->locations, (Location){dso, vec_next_index(&profile->frames), count, 16ULL * i, 16ULL * i,
                                                 64ULL * (i / 4), 64ULL * (i / 4 + 1), NULL});
        for (uint32_t depth = 0; depth <= count; depth++) {
            uint32_t function = depth == count ? vec_last(&profile->frames).function
                                               : random_below(seed, FUNCTIONS / DSOS) * DSOS + dso;
            bool repeats = depth && depth < count && vec_last(&profile->frames).function == function;
            vec_push(&profile->frames, (Frame){i, function, profile->functions.items[function].name,
                                               dso < 2 ? NONE : random_below(seed, SOURCES), random_below(seed, 5),
                                               depth + 1 < count, repeats});
        }
    }
}

Profile *random_profile(uint64_t seed, size_t sample_count)
{
    static const SearchOptions search = {.no_debuginfod = true};
    Profile *profile = xcalloc(1, sizeof *profile);
    *profile = (Profile){.path = "random.data", .search = &search, .can_unwind = true};
    vec_push(&profile->events, (Event){.name = "cycles", .call_graph = CALL_GRAPH_DUMP});
    vec_push(&profile->events, (Event){.name = "faults", .call_graph = CALL_GRAPH_CHAIN});
    intern(&profile->layouts, NULL, 0);
    if (sample_count)
        add_random_code(profile, &seed);
    for (int32_t i = 0; sample_count && i < THREADS; i++)
        vec_push(&profile->threads,
                 (Thread){10 + i / 3 * 3, 10 + i,
                          i ? intern_string(&profile->strings, i % 2 ? "worker" : "main") : NULL, false});
    for (size_t i = 0; sample_count && i < STACKS; i++) {
        uint32_t depth = 1 + random_below(&seed, DEEPEST),
                 *locations = arena_alloc(&profile->stack_memory, depth * sizeof(uint32_t));
        for (uint32_t at = 0; at < depth; at++)
            locations[at] =
                at && !random_below(&seed, 4) ? locations[random_below(&seed, at)] : random_below(&seed, LOCATIONS);
        uint8_t end = (uint8_t)(random_below(&seed, 2) ? END_COMPLETE : random_below(&seed, END_KINDS));
        vec_push(&profile->stacks, (Stack){locations, depth, end == END_STITCHED ? 1 + depth / 2 : depth, end});
    }
    for (uint64_t i = 0; i < sample_count; i++)
        vec_push(&profile->samples,
                 (Sample){1000000000 + i * 5000000, 1 + random_below(&seed, 1000), random_below(&seed, STACKS),
                          random_below(&seed, THREADS), 0, (uint16_t)random_below(&seed, 2), !random_below(&seed, 5)});
    profile_summarize(profile);
    return profile;
}
