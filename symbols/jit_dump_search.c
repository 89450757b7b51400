#include "symbols/jit_dump_search.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/jit_map.h"
#include "symbols/running_process.h"

#include <errno.h>

typedef struct {
    char *path;
    bool is_anyones; /* the user chose the folder */
    uid_t owner;     /* who may own the file, besides root and the user */
    bool is_in_container;
    bool is_kept; /* by `record` */
} Candidate;

typedef VEC(Candidate) Candidates;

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
static void add_container_candidate(Candidates *candidates, const JitAnnouncement *announcement, const char *recorded)
{
    AUTO_FREE char *path = running_process_path(&announcement->origin, recorded),
                   *process = xprintf("/proc/%d", announcement->origin.survivor.pid);
    struct stat of_process, of_dump, of_ours;
    if (!path || stat(process, &of_process) != 0 || lstat(path, &of_dump) != 0 || !S_ISREG(of_dump.st_mode))
        return;
    if (lstat(recorded, &of_ours) != 0 || of_ours.st_dev != of_dump.st_dev || of_ours.st_ino != of_dump.st_ino)
        vec_push(candidates, (Candidate){xstrdup(path), .owner = of_process.st_uid, .is_in_container = true});
}

/* Pids repeat, above all in containers, so a copy beside the recording beats another file at the recorded path. */
static Candidates list_candidates(const SearchOptions *search, const JitAnnouncement *announcement)
{
    Candidates candidates = {0};
    AUTO_FREE char *recorded = path_without_deleted_mark(announcement->path);
    struct stat status;
    bool comes_first = search->symfs || stat(recorded, &status) != 0 || is_recorded_file(announcement, &status);
    Candidate rooted = {search_rooted(search, recorded), .is_anyones = search->symfs};
    if (search->runtime_folder)
        vec_push(&candidates, (Candidate){path_join(search->runtime_folder, path_base(recorded)), .is_anyones = true,
                                          .is_kept = true});
    if (!search->symfs)
        add_container_candidate(&candidates, announcement, recorded);
    if (comes_first)
        vec_push(&candidates, rooted);
    if (announcement->recording_folder)
        vec_push(&candidates, (Candidate){path_join(announcement->recording_folder, path_base(recorded)),
                                          .owner = announcement->recording_owner});
    if (!comes_first)
        vec_push(&candidates, rooted);
    return candidates;
}

/* V8 and CPython put the time of day in the header, in microseconds. Others use the clock of their records. */
static bool is_of_later_run(const JitDump *dump, const RecordingFacts *recording)
{
    const uint64_t per_second = 1000000, year = per_second * 86400 * 365;
    if (!recording || recording->host != HOST_THIS || recording->ended <= 0 || !dump->placements.count ||
        dump->placements.items->time - dump->created < year / 12)
        return false;
    uint64_t ended = (uint64_t)(recording->ended / SECOND + 2) * per_second;
    return dump->created > ended && dump->created < ended + year;
}

static const char *why_unfit(const DsoDescription *dso, const JitAnnouncement *announcement, const JitDump *dump)
{
    const Target *target = dso->target;
    bool is_of_machine = !target->elf_machines[0] || !dump->elf_machine ||
                         dump->elf_machine == target->elf_machines[0] || dump->elf_machine == target->elf_machines[1];
    if (dump->big_endian != target->big_endian || !is_of_machine)
        return "is of another architecture";
    if (dump->pid && dump->pid != jit_dump_pid_of(announcement->path))
        return "is of another process";
    return is_of_later_run(dump, announcement->origin.recording) ? "was written after the recording, by another run"
                                                                 : NULL;
}

static bool try_candidate(const DsoDescription *dso, const JitAnnouncement *announcement, SearchReport *report,
                          const Candidate *candidate, JitDump *dump)
{
    struct stat status;
    if (lstat(candidate->path, &status) != 0) {
        if (!report->problem && !candidate->is_kept)
            search_report_set(report, DSO_MISSING, xprintf("%s: %s", candidate->path, file_problem(errno)));
        return false;
    }
    const char *fault;
    if (!candidate->is_anyones && status.st_uid != candidate->owner && !jit_file_is_trusted(dso, &status))
        fault = "belongs to another user; --force trusts it";
    else if (announcement->has_namesake && !candidate->is_in_container && !is_recorded_file(announcement, &status))
        fault = "may be that of another process with the same pid in its container";
    else if (!file_read_whole(candidate->path, LIMIT_JIT_DUMP_SIZE, &dump->bytes))
        fault = NULL;
    else if (!(fault = jit_dump_parse(dump)) && !(fault = why_unfit(dso, announcement, dump)))
        return true;
    search_report_set(report, fault ? DSO_REFUSED : DSO_MISSING,
                      fault ? xprintf("%s %s", candidate->path, fault)
                            : xprintf("%s: %s", candidate->path, file_problem(errno)));
    jit_dump_free(dump);
    *dump = (JitDump){0};
    return false;
}

const char *jit_dump_search(const DsoDescription *dso, const JitAnnouncement *announcement, SearchReport *report,
                            JitDump *dump)
{
    Candidates candidates = list_candidates(dso->target->search, announcement);
    const char *found = NULL;
    vec_foreach (candidate, &candidates) {
        size_t tried = report->tried.count;
        if (!found)
            paths_add(&report->tried, xstrdup(candidate->path));
        if (report->tried.count > tried && try_candidate(dso, announcement, report, candidate, dump))
            found = vec_last(&report->tried);
        free(candidate->path);
    }
    vec_free(&candidates);
    if (found)
        search_report_set(report, DSO_FOUND, NULL);
    else if (report->status == DSO_MISSING)
        report->fix = "copy the process's jit-PID.dump to the folder of the recording";
    return found;
}
