#include "symbols/jit_map.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/processes.h"
#include "base/text.h"
#include "symbols/live.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone can write to /tmp, and so put names of their choice, or a link to a secret, on another user's profile. The
 * sticky bit keeps them from replacing a file once it has passed. */
bool jit_file_is_trusted(const DsoFiles *dso, const struct stat *status)
{
    return dso->target->search->force || !status->st_uid || status->st_uid == geteuid();
}

/* Returns whether there is such a file. */
static bool read_map(DsoFiles *dso, const char *path, bool is_shared_folder)
{
    paths_add(&dso->tried, xstrdup(path));
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && is_shared_folder && !jit_file_is_trusted(dso, &status)) {
        dso_set_problem(dso, DSO_REFUSED, xprintf("%s belongs to another user; --force trusts it", path));
    } else if (!exists || !file_read_whole(path, LIMIT_SYMBOL_LIST_SIZE, &dso->symbols.text)) {
        dso_set_problem(dso, DSO_MISSING, xprintf("%s: %s", path, file_problem(errno)));
    } else {
        dso_set_problem(dso, DSO_FOUND, NULL);
        symbol_table_add_jit_map(&dso->symbols);
        if (dso->symbols.text.count && !dso->symbols.symbols.count)
            dso_set_problem(dso, DSO_REFUSED, xprintf("%s has no line of the form START SIZE NAME", path));
    }
    return exists;
}

static bool read_rooted_map(DsoFiles *dso, int32_t pid)
{
    AUTO_FREE char *name = xprintf("/tmp/perf-%d.map", pid), *path = search_rooted(dso->target->search, name);
    return read_map(dso, path, text_equal(path, name));
}

/* A link in a container would lead to our files, not to its own. The process's user may name its code. */
static bool read_live_map(DsoFiles *dso, int32_t own_pid)
{
    AUTO_FREE char *process = xprintf("/proc/%d", dso->origin.pid), *folder = path_join(process, "root/tmp"),
                   *path = xprintf("%s/perf-%d.map", folder, own_pid);
    struct stat of_process, of_folder, of_our_folder, of_map;
    if (stat(process, &of_process) != 0 || lstat(folder, &of_folder) != 0 || !S_ISDIR(of_folder.st_mode))
        return false;
    if (stat("/tmp", &of_our_folder) == 0 && of_folder.st_dev == of_our_folder.st_dev &&
        of_folder.st_ino == of_our_folder.st_ino)
        return read_rooted_map(dso, own_pid);
    paths_add(&dso->tried, xstrdup(path));
    return lstat(path, &of_map) == 0 && S_ISREG(of_map.st_mode) &&
           read_map(dso, path, of_map.st_uid != of_process.st_uid);
}

static void warn_of_overlap(void *context)
{
    DsoFiles *dso = context;
    pthread_mutex_lock(&dso->lock);
    if (!dso->problem) {
        dso_set_problem(dso, DSO_UNVERIFIED,
                        xstrdup("entries of its map overlap in sampled code, and a map has no times, so names may be "
                                "wrong"));
        dso->fix = "record with `-k 1` and let the runtime write a jitdump (e.g. node --perf-prof)";
    }
    pthread_mutex_unlock(&dso->lock);
}

void jit_map_load(DsoFiles *dso)
{
    dso->symbols.on_contest = warn_of_overlap;
    dso->symbols.context = dso;
    DsoStatus dump_status = dso->status;
    AUTO_FREE char *dump_problem = dso->problem;
    dso->problem = NULL;
    int32_t pid = dso->origin.pid, own_pid = live_is_generator(&dso->origin) ? process_own_pid(pid) : 0;
    bool exists = dso->target->search->symfs ? read_rooted_map(dso, pid) || (own_pid && read_rooted_map(dso, own_pid))
                                             : (own_pid && read_live_map(dso, own_pid)) || read_rooted_map(dso, pid);
    /* A process with a jitdump needs no map, and one whose jitdump is missing should hear of that. */
    if (dso->jit_code ? dump_problem || !exists : dump_problem && !exists)
        dso_set_problem(dso, dump_status, dump_problem ? xstrdup(dump_problem) : NULL);
    else if (exists)
        dso->fix = NULL;
    else if (dso->origin.is_memfd)
        dso->fix = "for a binary in a memfd, record with --buildid-mmap or load while it runs; a JIT must write "
                   "/tmp/perf-PID.map";
}
