#include "model/load/code/unnamed_runtimes.h"

#include "base/limits.h"
#include "base/text.h"

typedef enum { UNNAMED_PYTHON, UNNAMED_NODE, UNNAMED_OPENJ9, UNNAMED_KINDS } Kind;

static Kind kind_of(const Dso *dso)
{
    const char *name = dso->name;
    return dso->kind != DSO_FILE                                                 ? UNNAMED_KINDS
           : starts_with(name, "python") || starts_with(name, "libpython")       ? UNNAMED_PYTHON
           : list_contains("node,nodejs", name) || starts_with(name, "libnode.") ? UNNAMED_NODE
           : starts_with(name, "libj9vm") || starts_with(name, "libj9jit")       ? UNNAMED_OPENJ9
                                                                                 : UNNAMED_KINDS;
}

/* 0 if its file does not tell. */
static unsigned long python_minor_version(const Dso *dso)
{
    const char *version = strstr(dso->name, "python3.");
    return version ? strtoul(version + strlen("python3."), NULL, 10) : strstr(dso->name, "python2") ? 1 : 0;
}

/* Each fits a line of 80 columns, as far as its command. */
static void advise(const Dso *dso, Warnings *warnings)
{
    enum { FIRST_WITH_NAMES = 11 };
    if (kind_of(dso) == UNNAMED_PYTHON && python_minor_version(dso) >= FIRST_WITH_NAMES)
        warnings_add(warnings,
                     "Python's functions have no names: use `cgbrowse record`; if that was it, `py-spy record "
                     "-f raw -o py.txt -- COMMAND` and `cgbrowse py.txt`");
    else if (kind_of(dso) == UNNAMED_PYTHON)
        warnings_add(warnings, "this Python cannot name functions: py-spy record -f raw -o py.txt -- COMMAND; then "
                               "cgbrowse py.txt (`cgbrowse record` needs CPython 3.11)");
    else if (kind_of(dso) == UNNAMED_NODE)
        warnings_add(warnings, "JavaScript has no names: start it with `cgbrowse record -- node ...`, or with `node "
                               "--perf-prof --interpreted-frames-native-stack`");
    else
        warnings_add(warnings, "OpenJ9's methods have no names: start it with -XX:+PerfTool");
}

/* By pid, the processes that have named generated code. */
static Map find_named(const Profile *profile)
{
    enum { UNKNOWN, NAMED, UNNAMED };
    Map named = {0};
    bool has_generated_code = false;
    vec_foreach (dso, &profile->dsos)
        has_generated_code |= dso_holds_generated_code(dso);
    if (!has_generated_code)
        return named;
    AUTO_FREE uint8_t *verdicts = xcalloc(profile->stacks.count + 1, 1);
    for (size_t row = 0; row < profile->samples.count; row++) {
        uint8_t *verdict = &verdicts[profile->samples.stack[row]];
        if (*verdict == UNKNOWN) {
            uint32_t locations[LIMIT_STACK_DEPTH];
            const CallChain chain = stack_chain(&profile->stacks.items[profile->samples.stack[row]], locations);
            *verdict = UNNAMED;
            for (uint32_t depth = 0; depth < chain.depth && *verdict != NAMED; depth++)
                if (profile->locations.items[chain.locations[depth]].symbol &&
                    dso_holds_generated_code(location_dso(profile, chain.locations[depth])))
                    *verdict = NAMED;
        }
        if (*verdict == NAMED)
            map_set(&named, (uint32_t)profile->threads.items[profile->samples.thread[row]].pid, 0, true);
    }
    return named;
}

void warn_of_unnamed_runtimes(ProfileBuilder *builder)
{
    enum { LEAST_SHARE = 5 };
    const Profile *profile = builder_draft(builder);
    Map runtimes = {0}; /* by pid, the DSO */
    bool has_any = false;
    vec_foreach (dso, &profile->dsos)
        has_any |= kind_of(dso) != UNNAMED_KINDS;
    if (!has_any)
        return;
    Map named = find_named(profile);
    AUTO_FREE uint64_t *counts = xcalloc(profile->dsos.count, sizeof *counts);
    uint64_t all = 0;
    for (size_t row = 0; row < profile->samples.count; row++) {
        const Sample sample = samples_get(&profile->samples, row);
        const Stack *stack = &profile->stacks.items[sample.stack];
        const uint32_t pid = (uint32_t)profile->threads.items[sample.thread].pid;
        if (map_get(&runtimes, pid, 0) == NONE && kind_of(stack_dso(profile, stack, 0)) != UNNAMED_KINDS)
            map_set(&runtimes, pid, 0, stack_location(profile, stack, 0)->dso);
        if (map_get(&runtimes, pid, 0) != NONE && map_get(&named, pid, 0) == NONE)
            counts[map_get(&runtimes, pid, 0)] += 1 + (uint64_t)sample.merged;
        all += 1 + (uint64_t)sample.merged;
    }
    for (size_t dso = 0; dso < profile->dsos.count; dso++)
        if (counts[dso] > all / LEAST_SHARE)
            advise(&profile->dsos.items[dso], builder_warnings(builder));
    map_free(&runtimes);
    map_free(&named);
}
