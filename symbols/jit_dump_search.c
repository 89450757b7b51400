#include "symbols/jit_dump_search.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/jit_map.h"
#include "symbols/live.h"

#include <errno.h>

typedef struct {
    char *path;
    bool is_anyones; /* the user chose the folder */
    uid_t keeper;    /* who may own the file, besides root and the user */
    bool is_live;
} Place;

typedef VEC(Place) Places;

uint32_t jit_dump_pid_of(const char *path)
{
    const char *name = path_base(path);
    if (!starts_with(name, "jit-"))
        return 0;
    const char *digits = name + strlen("jit-"), *rest = digits + strspn(digits, "0123456789");
    bool is_dump = text_equal(rest, ".dump") || text_equal(rest, ".dump (deleted)");
    return is_dump ? (uint32_t)strtoul(digits, NULL, 10) : 0;
}

static bool is_recorded_file(const JitAnnouncement *announcement, const struct stat *status)
{
    return announcement->origin.key.inode && is_same_inode(announcement->origin.key.inode, status->st_ino);
}

/* As for a map: a link in a container would lead to our files, and the process's user may name its code. */
static void add_live_place(Places *places, const JitAnnouncement *announcement, const char *recorded)
{
    AUTO_FREE char *path = live_path(&announcement->origin, recorded),
                   *process = xprintf("/proc/%d", announcement->origin.witness.pid);
    struct stat of_process, of_dump, of_ours;
    if (!path || stat(process, &of_process) != 0 || lstat(path, &of_dump) != 0 || !S_ISREG(of_dump.st_mode))
        return;
    if (lstat(recorded, &of_ours) != 0 || of_ours.st_dev != of_dump.st_dev || of_ours.st_ino != of_dump.st_ino)
        vec_push(places, (Place){xstrdup(path), .keeper = of_process.st_uid, .is_live = true});
}

/* Pids repeat, above all in containers, so a copy beside the recording beats another file at the recorded path. */
static Places list_places(const SearchOptions *search, const JitAnnouncement *announcement)
{
    Places places = {0};
    AUTO_FREE char *recorded = path_without_deleted_mark(announcement->path);
    struct stat status;
    bool comes_first = search->symfs || stat(recorded, &status) != 0 || is_recorded_file(announcement, &status);
    Place rooted = {search_rooted(search, recorded), .is_anyones = search->symfs};
    if (!search->symfs)
        add_live_place(&places, announcement, recorded);
    if (comes_first)
        vec_push(&places, rooted);
    if (announcement->recording_folder)
        vec_push(&places, (Place){path_join(announcement->recording_folder, path_base(recorded)),
                                  .keeper = announcement->recording_owner});
    if (!comes_first)
        vec_push(&places, rooted);
    return places;
}

/* V8 and CPython put the time of day in the header, in microseconds. Others use the clock of their records. */
static bool is_of_later_run(const JitDump *dump, const Occasion *occasion)
{
    const uint64_t per_second = 1000000, year = per_second * 86400 * 365;
    if (!occasion || occasion->host != HOST_THIS || occasion->ended <= 0 || !dump->placements.count ||
        dump->placements.items->time - dump->created < year / 12)
        return false;
    uint64_t ended = (uint64_t)(occasion->ended / SECOND + 2) * per_second;
    return dump->created > ended && dump->created < ended + year;
}

static const char *why_unfit(const DsoFiles *dso, const JitAnnouncement *announcement, const JitDump *dump)
{
    const Target *target = dso->target;
    bool is_of_machine = !target->elf_machines[0] || !dump->elf_machine ||
                         dump->elf_machine == target->elf_machines[0] || dump->elf_machine == target->elf_machines[1];
    if (dump->big_endian != target->big_endian || !is_of_machine)
        return "is of another architecture";
    if (dump->pid && dump->pid != jit_dump_pid_of(announcement->path))
        return "is of another process";
    return is_of_later_run(dump, announcement->origin.occasion) ? "was written after the recording, by another run"
                                                                : NULL;
}

static bool try_place(DsoFiles *dso, const JitAnnouncement *announcement, const Place *place, JitDump *dump)
{
    struct stat status;
    if (lstat(place->path, &status) != 0) {
        if (!dso->problem)
            dso_set_problem(dso, DSO_MISSING, xprintf("%s: %s", place->path, file_problem(errno)));
        return false;
    }
    const char *fault;
    if (!place->is_anyones && status.st_uid != place->keeper && !jit_file_is_trusted(dso, &status))
        fault = "belongs to another user; --force trusts it";
    else if (announcement->has_namesake && !place->is_live && !is_recorded_file(announcement, &status))
        fault = "may be that of another process with the same pid in its container";
    else if (!file_read_whole(place->path, LIMIT_JIT_DUMP_SIZE, &dump->bytes))
        fault = NULL;
    else if (!(fault = jit_dump_parse(dump)) && !(fault = why_unfit(dso, announcement, dump)))
        return true;
    dso_set_problem(dso, fault ? DSO_REFUSED : DSO_MISSING,
                    fault ? xprintf("%s %s", place->path, fault) : xprintf("%s: %s", place->path, file_problem(errno)));
    jit_dump_free(dump);
    *dump = (JitDump){0};
    return false;
}

const char *jit_dump_search(DsoFiles *dso, const JitAnnouncement *announcement, JitDump *dump)
{
    Places places = list_places(dso->target->search, announcement);
    const char *found = NULL;
    vec_foreach (place, &places) {
        size_t tried = dso->tried.count;
        if (!found)
            paths_add(&dso->tried, xstrdup(place->path));
        if (dso->tried.count > tried && try_place(dso, announcement, place, dump))
            found = vec_last(&dso->tried);
        free(place->path);
    }
    vec_free(&places);
    if (found)
        dso_set_problem(dso, DSO_FOUND, NULL);
    else if (dso->status == DSO_MISSING)
        dso->fix = "copy the process's jit-PID.dump to the folder of the recording";
    return found;
}
