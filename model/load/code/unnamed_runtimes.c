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

/* Of a DSO, a stack or a process. */
typedef struct {
    uint32_t runtime;    /* the DSO of one that was sampled in it, or NONE */
    bool has_named_code; /* that was generated */
} RuntimeSigns;

static RuntimeSigns joined(RuntimeSigns first, RuntimeSigns later)
{
    return (RuntimeSigns){first.runtime == NONE ? later.runtime : first.runtime,
                          first.has_named_code || later.has_named_code};
}

static RuntimeSigns *signs_of_stacks(const Profile *profile)
{
    AUTO_FREE RuntimeSigns *of_dso = xcalloc(profile->dsos.count, sizeof *of_dso);
    for (uint32_t i = 0; i < profile->dsos.count; i++)
        of_dso[i] = (RuntimeSigns){kind_of(&profile->dsos.items[i]) == UNNAMED_KINDS ? NONE : i,
                                   dso_holds_generated_code(&profile->dsos.items[i])};
    RuntimeSigns *signs = xcalloc(profile->stacks.count, sizeof *signs);
    AUTO_FREE uint32_t *first_named = indices_new(profile->stacks.count); /* a level */
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const Stack *stack = &profile->stacks.items[i];
        first_named[i] = first_named[i - stack->to_parent] < stack->shared ? first_named[i - stack->to_parent] : NONE;
        for (uint32_t level = stack->shared; level < stack->depth && first_named[i] == NONE; level++) {
            const Location *location = &profile->locations.items[stack->own[level - stack->shared]];
            first_named[i] = of_dso[location->dso].has_named_code && location->symbol ? level : NONE;
        }
        signs[i] = (RuntimeSigns){of_dso[stack_location(profile, stack, 0)->dso].runtime, first_named[i] != NONE};
    }
    return signs;
}

typedef struct {
    RuntimeSigns signs;
    uint64_t samples;
} RuntimeUse;

/* For each process, in the row of its first thread. */
static RuntimeUse *find_uses(const Profile *profile)
{
    const Samples *samples = &profile->samples;
    AUTO_FREE RuntimeSigns *of_stack = signs_of_stacks(profile);
    AUTO_FREE uint32_t *first_threads = indices_new(profile->threads.count);
    RuntimeUse *uses = xcalloc(profile->threads.count, sizeof *uses);
    Map by_pid = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        first_threads[i] = map_intern(&by_pid, (uint32_t)profile->threads.items[i].pid, 0, i);
        uses[i].signs.runtime = NONE;
    }
    map_free(&by_pid);
    for (size_t row = 0; row < samples->count; row++) {
        const Sample sample = samples_get(samples, row);
        RuntimeUse *use = &uses[first_threads[sample.thread]];
        use->signs = joined(use->signs, of_stack[sample.stack]);
        use->samples += 1 + (uint64_t)sample.merged;
    }
    return uses;
}

void warn_of_unnamed_runtimes(Profile *draft)
{
    enum { LEAST_SHARE = 5 };
    bool has_any = false;
    vec_foreach (dso, &draft->dsos)
        has_any |= kind_of(dso) != UNNAMED_KINDS;
    if (!has_any)
        return;
    AUTO_FREE RuntimeUse *uses = find_uses(draft);
    AUTO_FREE uint64_t *counts = xcalloc(draft->dsos.count, sizeof *counts);
    uint64_t all = 0;
    for (const RuntimeUse *use = uses; use < uses + draft->threads.count; use++) {
        if (use->signs.runtime != NONE && !use->signs.has_named_code)
            counts[use->signs.runtime] += use->samples;
        all += use->samples;
    }
    for (size_t dso = 0; dso < draft->dsos.count; dso++)
        if (counts[dso] > all / LEAST_SHARE)
            advise(&draft->dsos.items[dso], &draft->warnings);
}
