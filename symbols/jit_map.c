#include "symbols/jit_map.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/processes.h"
#include "base/text.h"
#include "symbols/running_process.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone can write to /tmp, and so put names of their choice, or a link to a secret, on another user's profile. The
 * sticky bit keeps them from replacing a file once it has passed. */
bool jit_file_is_trusted(const DsoDescription *dso, const struct stat *status)
{
    return dso->target->search->force || !status->st_uid || status->st_uid == geteuid();
}

/* A file that was emptied while a program still wrote to it has a run of zeros, which must not end it. */
static char *all_lines(Buffer *text)
{
    char *start = buffer_string(text), *end = start + text->count;
    for (char *at = start; (at += strlen(at)) < end;)
        *at++ = '\n';
    return text_skip_bom(start);
}

void jit_map_parse(JitMap *map, Buffer *text)
{
    char *rest = all_lines(text);
    for (char *line; (line = text_next_line(&rest));) {
        uint64_t start, size;
        if (take_hex(&line, &start) && take_hex(&line, &size) && *line && start + size > start)
            vec_push(&map->lines,
                     {.symbol = {start, start + size, .name = intern_string(&map->names, text_trim(line))}});
    }
    jit_timeline_free(&map->timeline);
    map->timeline = jit_timeline_new(&map->lines);
}

void jit_map_free(JitMap *map)
{
    interner_free(&map->names);
    vec_free(&map->lines);
    jit_timeline_free(&map->timeline);
}

const Symbol *jit_map_find(const JitMap *map, uint64_t address, bool *is_contested)
{
    JitCoverage coverage = jit_timeline_find(&map->timeline, address, NONE);
    *is_contested = coverage.has_several_names;
    return coverage.count ? &map->lines.items[coverage.latest].symbol : NULL;
}

/* Returns whether there is such a file. */
static bool read_map(const DsoDescription *dso, SearchReport *report, JitMap *map, const char *path,
                     bool is_shared_folder)
{
    paths_add(&report->tried, xstrdup(path));
    AUTO_BUFFER text = {0};
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && is_shared_folder && !jit_file_is_trusted(dso, &status)) {
        search_report_set(report, DSO_REFUSED, xprintf("%s belongs to another user; --force trusts it", path));
    } else if (!exists || !file_read_whole(path, LIMIT_SYMBOL_LIST_SIZE, &text)) {
        search_report_set(report, DSO_MISSING, xprintf("%s: %s", path, file_problem(errno)));
    } else {
        search_report_set(report, DSO_FOUND, NULL);
        jit_map_parse(map, &text);
        if (text.count && !map->lines.count)
            search_report_set(report, DSO_REFUSED, xprintf("%s has no line of the form START SIZE NAME", path));
    }
    return exists;
}

static bool read_rooted_map(const DsoDescription *dso, SearchReport *report, JitMap *map, int32_t pid)
{
    AUTO_FREE char *name = xprintf("/tmp/perf-%d.map", pid), *path = search_rooted(dso->target->search, name);
    return read_map(dso, report, map, path, text_equal(path, name));
}

/* A link in a container would lead to our files, not to its own. The process's user may name its code. */
static bool read_container_map(const DsoDescription *dso, SearchReport *report, JitMap *map, int32_t own_pid)
{
    AUTO_FREE char *process = xprintf("/proc/%d", dso->origin.pid), *folder = path_join(process, "root/tmp"),
                   *path = xprintf("%s/perf-%d.map", folder, own_pid);
    struct stat of_process, of_folder, of_our_folder, of_map;
    if (stat(process, &of_process) != 0 || lstat(folder, &of_folder) != 0 || !S_ISDIR(of_folder.st_mode))
        return false;
    if (stat("/tmp", &of_our_folder) == 0 && of_folder.st_dev == of_our_folder.st_dev &&
        of_folder.st_ino == of_our_folder.st_ino)
        return read_rooted_map(dso, report, map, own_pid);
    paths_add(&report->tried, xstrdup(path));
    return lstat(path, &of_map) == 0 && S_ISREG(of_map.st_mode) &&
           read_map(dso, report, map, path, of_map.st_uid != of_process.st_uid);
}

static bool read_kept_map(const DsoDescription *dso, SearchReport *report, JitMap *map)
{
    const char *folder = dso->target->search->runtime_folder;
    if (!folder)
        return false;
    AUTO_FREE char *path =
        dso_is_python(dso) ? path_join(folder, PYTHON_MAP) : xprintf("%s/perf-%d.map", folder, dso->origin.pid);
    return read_map(dso, report, map, path, false) || dso_is_python(dso);
}

void jit_map_load(const DsoDescription *dso, bool has_dump, SearchReport *report, JitMap *map)
{
    DsoStatus dump_status = report->status;
    AUTO_FREE char *dump_problem = report->problem;
    report->problem = NULL;
    int32_t pid = dso->origin.pid, own_pid = running_process_is_generator(&dso->origin) ? process_own_pid(pid) : 0;
    bool exists =
        read_kept_map(dso, report, map) ||
        (dso->target->search->symfs
             ? read_rooted_map(dso, report, map, pid) || (own_pid && read_rooted_map(dso, report, map, own_pid))
             : (own_pid && read_container_map(dso, report, map, own_pid)) || read_rooted_map(dso, report, map, pid));
    /* A process with a jitdump needs no map, and one whose jitdump is missing should hear of that. */
    if (has_dump ? dump_problem || !exists : dump_problem && !exists)
        search_report_set(report, dump_status, dump_problem ? xstrdup(dump_problem) : NULL);
    else if (exists)
        report->fix = NULL;
    else if (dso->origin.is_memfd)
        report->fix = "for a binary in a memfd, record with --buildid-mmap or load while it runs; a JIT must write "
                      "/tmp/perf-PID.map";
}
