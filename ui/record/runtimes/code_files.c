#include "ui/record/runtimes/code_files.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "model/load/record/growing_file.h"
#include "ui/output_files.h"
#include "ui/record/spawn.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/inotify.h>
#include <unistd.h>

typedef enum { FILE_DUMP, FILE_MAP, FILE_V8_LOG, FILE_OTHER } CodeFile;

/* The pid follows the last dash that a digit follows. */
static CodeFile kind_of(const char *name, int32_t *pid)
{
    static const char *const patterns[] = {"jit-[1-9]*.dump", "perf-[1-9]*.map", "isolate-0x*-[1-9]*-v8.log"};
    CodeFile kind = 0;
    while (kind < FILE_OTHER && fnmatch(patterns[kind], name, 0) != 0)
        kind++;
    for (const char *dash = name; kind != FILE_OTHER && (dash = strchr(dash, '-')); dash++)
        if (dash[1] >= '1' && dash[1] <= '9')
            *pid = (int32_t)strtol(dash + 1, NULL, 10);
    return kind;
}

/* A file that the user has asked for stays where it is. */
static bool is_due_to_us(const RuntimeSetup *setup, const RecordedProcess *member, CodeFile kind)
{
    if (member->runtime != RUNS_NODE || !setup->folder)
        return false;
    if (setup->arguments.count || kind == FILE_MAP)
        return setup->arguments.count && kind == FILE_MAP;
    AUTO_FREE char *words = xprintf("%s %s", member->words, setup->users_options ? setup->users_options : "");
    return kind == FILE_DUMP ? !strstr(words, "--perf-prof") : !node_is_asked_for_log(words);
}

static void release(CodeFiles *files, size_t index, bool is_wanted)
{
    HeldFile *file = &files->held.items[index];
    if (is_wanted && !kept_files_copy(files->kept, file->fd, file->name)) {
        AUTO_FREE char *link = path_join(files->kept->path, file->name);
        output_remove(link);
    }
    close(file->fd);
    free(file->name);
    vec_remove(&files->held, index);
}

/* After an exec, a process starts its file anew. */
static bool hold(CodeFiles *files, int fd, int32_t pid, const char *name)
{
    if (!kept_files_link(files->kept, fd, name))
        return false;
    for (size_t i = files->held.count; i--;)
        if (text_equal(files->held.items[i].name, name))
            release(files, i, false);
    vec_push(&files->held, (HeldFile){fd, pid, xstrdup(name)});
    return true;
}

static void consider(CodeFiles *files, const char *folder, const char *name)
{
    int32_t pid = 0;
    CodeFile kind = kind_of(name, &pid);
    if (kind == FILE_OTHER)
        return;
    AUTO_FREE char *path = path_join(folder, name);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtime < files->started)
        return;
    const RecordedProcess *member = members_find(files->members, pid);
    files->has_unclaimed |= !(member && member->runtime) && process_has_ended(pid);
    if (!member || !member->is_ours || !is_due_to_us(files->setup, member, kind))
        return;
    int fd = kind == FILE_V8_LOG ? -1 : open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (kind == FILE_V8_LOG || (fd >= 0 && hold(files, fd, pid, name)))
        output_remove(path);
    else
        close_once(&fd);
}

static void scan(CodeFiles *files, const char *folder)
{
    DIR *listing = directory_open(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        consider(files, folder, entry->d_name);
    if (listing)
        closedir(listing);
}

static void watch_folder(CodeFiles *files, const char *folder)
{
    char *path = files->setup->folder ? realpath(folder, NULL) : NULL;
    vec_foreach (known, &files->folders) {
        if (text_equal(known->path, path)) {
            free(path);
            return;
        }
    }
    if (!path)
        return;
    vec_push(&files->folders, (WatchedFolder){inotify_add_watch(files->news, path, IN_CREATE | IN_ONLYDIR), path});
    scan(files, path);
}

void code_files_start(CodeFiles *files, const RuntimeSetup *setup, Members *members, KeptFiles *kept)
{
    *files = (CodeFiles){setup, members, kept, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .started = time(NULL) - 1};
    files->script_watch = setup->script ? inotify_add_watch(files->news, setup->script, IN_OPEN) : -1;
    watch_folder(files, "/tmp");
    watch_folder(files, ".");
}

void code_files_watch_folder_of(CodeFiles *files, int32_t pid)
{
    AUTO_FREE char *folder = xprintf("/proc/%d/cwd", pid);
    watch_folder(files, folder);
}

/* False if there was none. */
static bool take_news(CodeFiles *files)
{
    _Alignas(struct inotify_event) char events[1 << 14];
    ssize_t size = read(files->news, events, sizeof events);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(events + at);
        vec_foreach (folder, &files->folders)
            if (folder->watch == event->wd && event->len)
                consider(files, folder->path, event->name);
        files->has_seen_node |= event->wd == files->script_watch || (event->mask & IN_Q_OVERFLOW);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return size > 0;
}

void code_files_update(CodeFiles *files)
{
    take_news(files);
    for (size_t i = files->held.count; i--;)
        if (process_has_ended(files->held.items[i].pid))
            release(files, i, true);
}

static void scan_all(CodeFiles *files)
{
    vec_foreach (folder, &files->folders)
        scan(files, folder->path);
}

static void watch_folder_of_dump(void *files, int32_t pid, const char *path)
{
    if (kind_of(path_base(path), &pid) != FILE_DUMP)
        return;
    AUTO_FREE char *folder = path_directory(path);
    watch_folder(files, folder);
}

/* A process may have come and gone between two looks. The recording has seen it, and where it put its jitdump. */
void code_files_finish(CodeFiles *files, const char *recording)
{
    enum { MOST_READS = 64 };
    for (int i = 0; i < MOST_READS && take_news(files); i++) {
    }
    if (recording && files->setup->variable && (files->has_seen_node || files->script_watch < 0))
        recording_visit_mappings(recording, watch_folder_of_dump, files);
    files->has_unclaimed = false;
    scan_all(files);
    if (files->has_unclaimed && recording) {
        members_add_recorded(files->members, recording);
        scan_all(files);
    }
    vec_foreach (folder, &files->folders)
        free(folder->path);
    while (files->held.count)
        release(files, files->held.count - 1, true);
    vec_free(&files->folders);
    vec_free(&files->held);
    close_once(&files->news);
}
