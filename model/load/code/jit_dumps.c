#include "model/load/code/jit_dumps.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/jit_code.h"
#include "symbols/jit_dump_search.h"

#include <inttypes.h>

/* A process's mapping of a dump. */
typedef struct {
    const Change *change;
    uint32_t path, life;
    bool is_overwritten;
} DumpMapping;

typedef struct {
    const Recording *recording;
    const Identities *identities;
    VEC(DumpMapping) claims;
    Interner paths;
    Map latest_claims;   /* by inode and path */
    Map shared_paths;    /* those of several files */
    Map first_at_path;   /* a claim */
    Map lives, injected; /* by pid; a life starts with a fork or an exec */
} DumpMappings;

static void add_claim(DumpMappings *mappings, const Change *change)
{
    DumpMapping claim = {change, intern(&mappings->paths, change->name, strlen(change->name)),
                         map_get(&mappings->lives, (uint32_t)change->pid, 0), false};
    uint32_t index = vec_next_index(&mappings->claims),
             known = map_get(&mappings->latest_claims, change->key.inode, claim.path);
    if (known != NONE) {
        DumpMapping *earlier = &mappings->claims.items[known];
        bool is_inherited =
            mappings->recording->is_timed && !change->time && (uint32_t)change->pid != jit_dump_pid_of(change->name);
        if (is_inherited || (earlier->change->pid == change->pid && earlier->life == claim.life))
            return;
        earlier->is_overwritten = true;
    }
    map_set(&mappings->latest_claims, change->key.inode, claim.path, index);
    vec_push(&mappings->claims, claim);
    if (mappings->claims.items[map_intern(&mappings->first_at_path, claim.path, 0, index)].change->key.inode !=
        change->key.inode)
        map_set(&mappings->shared_paths, claim.path, 0, true);
}

static void find_claims(DumpMappings *mappings)
{
    vec_foreach (change, &mappings->recording->changes) {
        bool is_new_life =
            change->kind == CHANGE_EXEC ||
            (change->kind == CHANGE_FORK && change->pid != change->parent_pid && !change->is_synthesized);
        if (is_new_life && mappings->claims.count)
            map_set(&mappings->lives, (uint32_t)change->pid, 0,
                    (uint32_t)(change - mappings->recording->changes.items));
        if (change->kind != CHANGE_MAP || change->is_kernel || change->is_data || !strstr(change->name, "/jit"))
            continue;
        if (jit_dump_pid_of(change->name))
            add_claim(mappings, change);
        else if (starts_with(path_base(change->name), "jitted-"))
            map_set(&mappings->injected, (uint32_t)change->pid, 0, true);
    }
}

/* Gives the placements the recording's times. Returns why that cannot be done, or NULL. */
static const char *match_clocks(const Recording *recording, JitDump *dump)
{
    const CycleClock *cycles = &recording->cycle_clock;
    EventClock needed = dump->has_cycle_times ? EVENT_CLOCK_PERF : EVENT_CLOCK_MONOTONIC;
    if (!recording->is_timed)
        return "the recording has no times";
    vec_foreach (attr, &recording->events.attrs)
        if (attr->clock != needed || (dump->has_cycle_times && !cycles->multiplier))
            return dump->has_cycle_times ? "the jitdump counts cycles (unset JITDUMP_USE_ARCH_TIMESTAMP)"
                                         : "the recording has another clock than the jitdump";
    if (dump->has_cycle_times) {
        vec_foreach (placement, &dump->placements)
            placement->time = cycle_clock_time(cycles, placement->time);
        sort_by_leading_key(dump->placements.items, dump->placements.count, sizeof(JitPlacement));
    }
    return NULL;
}

/* A process writes its dump between mapping it and ending. A time namespace, or a dump of another run, breaks that. */
static bool times_are_credible(const Recording *recording, const JitSource *source, const JitDump *dump)
{
    if (!dump->placements.count)
        return true;
    uint64_t first = dump->placements.items->time, mapped = source->time;
    bool has_ended = map_get(&recording->ended_processes, (uint32_t)source->dso->files->recorded.origin.pid, 0) != NONE;
    uint64_t last_change = recording->changes.count ? vec_last(&recording->changes).time : 0;
    return (first >= mapped || mapped - first < (uint64_t)SECOND) &&
           !(has_ended && first > MAX(recording->last_end_time, last_change));
}

static void add_steps(JitDumps *dumps, const Recording *recording, const Change *announcement, MappedDso *dso)
{
    const JitCode *code = dso->files->jit_code;
    size_t count = code->dump.placements.count,
           before = code->why_untimed ? count : vec_count_up_to(&code->dump.placements, time, announcement->time);
    map_set(&dumps->by_announcement, (uint64_t)(announcement - recording->changes.items), 0,
            vec_next_index(&dumps->first_steps));
    vec_push(&dumps->first_steps, (JitStep){announcement->time, dso, (uint32_t)before});
    vec_last(&dumps->sources).placed = (uint32_t)before;
    for (size_t i = before; i < count; i++)
        vec_push(&dumps->later_steps, (JitStep){code->dump.placements.items[i].time, dso, (uint32_t)i + 1});
}

static JitAnnouncement announcement_of(const DumpMappings *mappings, const DumpMapping *claim)
{
    const Recording *recording = mappings->recording;
    uint32_t file = mappings->identities->file_of_change[claim->change - recording->changes.items];
    return (JitAnnouncement){.path = claim->change->name,
                             .origin = mappings->identities->files.items[file].origin,
                             .has_namesake = map_get(&mappings->shared_paths, claim->path, 0) != NONE,
                             .recording_folder = recording->input->folder,
                             .recording_owner = recording->input->owner};
}

bool jit_source_read(const JitSource *source, const Recording *recording, size_t room, Warnings *warnings)
{
    MappedDso *dso = source->dso;
    JitDump dump = {0};
    const char *path = jit_dump_search(&dso->files->recorded, &source->announcement, &dso->files->report, &dump);
    if (!path)
        return false;
    if (dump.placements.count > room) {
        search_report_set(&dso->files->report, DSO_REFUSED,
                          xprintf("with %s, jitdumps have more than the limit of %d loads", path, LIMIT_MAPPINGS));
        jit_dump_free(&dump);
        return false;
    }
    if (dump.damage)
        warnings_add(warnings,
                     "%s %s at offset %" PRIu64
                     ": code that is lost there has no name, or that of the code it replaced",
                     path, dump.damage, dump.damage_offset);
    const char *why_untimed = match_clocks(recording, &dump);
    if (!why_untimed && !times_are_credible(recording, source, &dump)) {
        why_untimed = "the jitdump's times do not fit the recording";
        search_report_set(
            &dso->files->report, DSO_UNVERIFIED,
            xprintf("the times in %s do not fit the recording, so it may be of another run; addresses that "
                    "several functions used have no name",
                    path));
        dso->files->report.fix = "use the jitdump of this very run, and record in the time namespace of its process";
    }
    dso_attach_jit_dump(dso->files, path, dump, why_untimed);
    return true;
}

static MappedDso *dso_without_dump(Machine *machine, int32_t pid, Map *variants)
{
    uint32_t variant = map_intern(variants, (uint32_t)pid, 0, 0);
    while (machine_generated_code(machine, pid, variant)->files->jit_code)
        variant++;
    map_set(variants, (uint32_t)pid, 0, variant);
    return machine_generated_code(machine, pid, variant);
}

JitDumps jit_dumps_read(const Recording *recording, const Identities *identities, Machine *machine, Warnings *warnings)
{
    JitDumps dumps = {0};
    DumpMappings mappings = {.recording = recording, .identities = identities};
    find_claims(&mappings);
    Map counts = {0}; /* by pid */
    vec_foreach (claim, &mappings.claims) {
        uint32_t pid = (uint32_t)claim->change->pid;
        if (claim->is_overwritten || map_get(&mappings.injected, pid, 0) != NONE)
            continue;
        MappedDso *dso = dso_without_dump(machine, claim->change->pid, &counts);
        vec_push(&dumps.sources, (JitSource){announcement_of(&mappings, claim), claim->change->time, dso, 0});
        if (jit_source_read(&vec_last(&dumps.sources), recording, LIMIT_MAPPINGS - dumps.later_steps.count, warnings))
            add_steps(&dumps, recording, claim->change, dso);
    }
    sort_by_leading_key(dumps.later_steps.items, dumps.later_steps.count, sizeof(JitStep));
    Map *maps[] = {&counts,         &mappings.latest_claims, &mappings.shared_paths, &mappings.first_at_path,
                   &mappings.lives, &mappings.injected};
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++)
        map_free(maps[i]);
    interner_free(&mappings.paths);
    vec_free(&mappings.claims);
    return dumps;
}

void jit_dumps_free(JitDumps *dumps)
{
    map_free(&dumps->by_announcement);
    vec_free(&dumps->sources);
    vec_free(&dumps->first_steps);
    vec_free(&dumps->later_steps);
}
