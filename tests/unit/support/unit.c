#include "tests/unit/support/unit.h"

#include "base/file.h"
#include "model/profile/builder.h"

uint32_t random_below(uint64_t *seed, size_t limit)
{
    *seed += 0x9e3779b97f4a7c15U;
    return (uint32_t)(hash_mix(*seed) % limit);
}

SearchOptions fixture_search(const char *path)
{
    static Interner kept;
    AUTO_FREE char *full = path_join(PROJECT_ROOT, path), *directory = path_directory(full);
    AUTO_FREE char *symfs = path_join(directory, "symfs");
    /* Never this machine's, which may run the kernel that a fixture was recorded on. */
    AUTO_FREE char *kallsyms = path_join(symfs, "proc/kallsyms");
    return (SearchOptions){
        .symfs = intern_string(&kept, symfs), .kallsyms = intern_string(&kept, kallsyms), .no_debuginfod = true};
}

const Profile *load_fixture(const char *path, Binaries *binaries)
{
    static LoadOptions kept[64];
    static size_t used;
    LoadOptions *options = &kept[used++ % ARRAY_LENGTH(kept)];
    *options = (LoadOptions){.search = fixture_search(path), .workers = 2, .needs = NEEDS_ALL};
    AUTO_FREE char *full = path_join(PROJECT_ROOT, path);
    Error error;
    const Profile *profile = profile_load(full, options, binaries, &error);
    if (!profile)
        fail_msg("%s", error.text);
    /* A checkout gives its files times in any order. */
    for (size_t i = 0; profile && i < profile->dsos.count; i++)
        profile->dsos.items[i].modified = 0;
    return profile;
}

enum { DSOS = 4, FUNCTIONS = 24, LOCATIONS = 60, FEWEST_STACKS = 80, THREADS = 5, SOURCES = 3, DEEPEST = 12 };

static void add_random_code(Profile *draft, uint64_t *seed)
{
    static const char *const paths[DSOS] = {"[unknown]", "[kernel.kallsyms]", "/opt/program", "/lib/libc++.so.1"};
    static const DsoKind kinds[DSOS] = {DSO_UNKNOWN, DSO_KERNEL, DSO_FILE, DSO_FILE};
    static const char *const names[] = {
        "twin", "twin", "a::b<int>::c(int)", "a::b<long>::c(int)", "日本語e\xcc\x81", "\033[2J\xff", "f", "g"};
    static const char *const files[SOURCES] = {"/nowhere/file0.c", "/nowhere/file1.c", "/usr/include/file2.h"};
    static const char text[] = "one\n\ttwo\n\033three\n";
    for (size_t i = 0; i < DSOS; i++)
        builder_add_dso(draft, (Dso){.path = paths[i], .name = path_base(paths[i]), .kind = (uint8_t)kinds[i]});
    for (size_t i = 0; i < SOURCES; i++)
        builder_add_source(draft, (Source){files[i], .dso = 2, .text = i ? text : NULL, .size = sizeof text - 1});
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        builder_add_function(draft, (Function){i % DSOS, names[random_below(seed, ARRAY_LENGTH(names))], NULL, true});
    for (uint32_t i = 0; i < LOCATIONS; i++) {
        uint32_t dso = i * DSOS / LOCATIONS, count = dso < 2 ? 1 : 1 + random_below(seed, 3);
        Frame frames[4];
        for (uint32_t depth = 0; depth <= count; depth++) {
            uint32_t function =
                depth == count ? frames[depth - 1].function : random_below(seed, FUNCTIONS / DSOS) * DSOS + dso;
            SourceLine line = {dso < 2 ? NONE : random_below(seed, SOURCES), 0};
            line.number = dso < 2 ? 0 : random_below(seed, 5);
            frames[depth] = (Frame){.function = function, .line = depth == count ? frames[depth - 1].line : line};
            frames[depth].name = draft->functions.items[function].name;
        }
        Location location = {dso, 0, count, false, false, 16ULL * i, 16ULL * i, 64ULL * (i / 4), 64ULL * (i / 4 + 1),
                             NULL};
        builder_add_location(draft, location, frames);
    }
}

static void add_random_stack(Profile *draft, uint64_t *seed)
{
    uint32_t depth = 1 + random_below(seed, DEEPEST), locations[DEEPEST];
    for (uint32_t at = 0; at < depth; at++)
        locations[at] =
            at && !random_below(seed, 4) ? locations[random_below(seed, at)] : random_below(seed, LOCATIONS);
    uint8_t end = (uint8_t)(random_below(seed, 2) ? END_COMPLETE : random_below(seed, END_KINDS));
    builder_add_stack(draft, (CallChain){locations, depth, end == END_STITCHED ? 1 + depth / 2 : depth, end});
}

const Profile *random_profile(uint64_t seed, size_t sample_count)
{
    Profile *draft = builder_new("random.data", NEEDS_ALL);
    size_t stack_count = sample_count ? MAX(sample_count / 4, FEWEST_STACKS) : 0;
    builder_describe_first_run(draft, (Run){.can_unwind = true});
    builder_add_event(draft, (Event){.name = "cycles", .call_graph = CALL_GRAPH_DWARF});
    builder_add_event(draft, (Event){.name = "faults", .call_graph = CALL_GRAPH_FP});
    builder_add_layout(draft, NULL, 0);
    if (sample_count)
        add_random_code(draft, &seed);
    for (int32_t i = 0; sample_count && i < THREADS; i++)
        builder_add_thread(draft, (Thread){10 + i / 3 * 3, 10 + i,
                                           !i      ? NULL
                                           : i % 2 ? "worker"
                                                   : "main",
                                           .parent_pid = i / 3 * 10});
    while (draft->stacks.count < stack_count)
        add_random_stack(draft, &seed);
    for (uint64_t i = 0; i < sample_count; i++) {
        Sample sample = {.time = 1000000000 + i * 5000000, .weight = 1 + random_below(&seed, 1000)};
        sample.stack = random_below(&seed, stack_count);
        sample.thread = random_below(&seed, THREADS);
        sample.cpu = (uint16_t)random_below(&seed, 2);
        sample.event = !random_below(&seed, 5);
        builder_add_sample(draft, sample);
    }
    return builder_finish(draft);
}
