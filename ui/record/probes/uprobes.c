#include "ui/record/probes/uprobes.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "model/profile/span_probes.h"
#include "ui/record/probes/targets.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing"
#define OLD_TRACEFS "/sys/kernel/debug/tracing"

enum { LONGEST_LIST = 64 << 20, FIRST_PAUSE = 10, LONGEST_PAUSE = 500, PATIENCE = 5000 }; /* the last in milliseconds */

/* Truncating the list would remove everyone's probes. */
static bool append_line(const char *list, const char *line)
{
    const int fd = open(list, O_WRONLY | O_APPEND | O_CLOEXEC);
    const bool good = fd >= 0 && file_write_all(fd, line, strlen(line));
    const int problem = errno;
    if (fd >= 0)
        close(fd);
    errno = problem;
    return good;
}

/* A line reads "p:GROUP/EVENT PATH:OFFSET". Only ours have both such a group and such a path. Returns the process that
 * set it, or 0. */
static pid_t owner_of(const char *line)
{
    if (!*line || !starts_with(line + 1, ":" SPAN_PROBE_GROUP))
        return 0;
    char *rest;
    const long pid = strtol(line + 1 + strlen(":" SPAN_PROBE_GROUP), &rest, 10);
    return *rest == '/' && starts_with(rest + strcspn(rest, " "), " " HELD_FILES) ? (pid_t)pid : 0;
}

/* The owner's, and those that an earlier run has left because even its remover was killed. Returns whether any of the
 * owner's is still in use. */
static bool remove_probes(const char *list, pid_t owner)
{
    AUTO_BUFFER lines = {0};
    bool is_busy = false;
    file_read_whole(list, LONGEST_LIST, &lines);
    for (char *rest = buffer_string(&lines), *line; (line = text_next_line(&rest));) {
        const pid_t pid = owner_of(line);
        if (pid <= 0 || (pid != owner && !process_has_ended(pid)))
            continue;
        AUTO_FREE char *removal = xprintf("-%.*s\n", (int)strcspn(line + 1, " "), line + 1);
        is_busy |= !append_line(list, removal) && errno == EBUSY && pid == owner;
    }
    return is_busy;
}

/* They would keep pipes open and files locked. */
static void close_all_but(int kept)
{
    DIR *all = directory_open(HELD_FILES);
    uint64_t fd;
    for (const struct dirent *entry; all && (entry = readdir(all));)
        if (parse_unsigned(entry->d_name, INT32_MAX, &fd) && (int)fd != kept && (int)fd != dirfd(all))
            close((int)fd);
    if (all)
        closedir(all);
}

/* Its own session and name keep it out of a kill that is aimed at our group, or at all that are called like us. */
static _Noreturn void remove_in_the_end(const char *list, pid_t owner, int line)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "probe-remover");
    close_all_but(line);
    char byte = 0;
    if (file_write_all(line, &byte, 1))
        while (read(line, &byte, 1) < 0 && errno == EINTR) {
        }
    for (int pause = FIRST_PAUSE; remove_probes(list, owner); pause = MIN(2 * pause, LONGEST_PAUSE))
        poll(NULL, 0, pause);
    _exit(EXIT_SUCCESS);
}

static bool start_remover(UprobeGroup *group)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const pid_t owner = getpid(), child = fork();
    if (!child)
        remove_in_the_end(group->list, owner, ends[1]);
    close(ends[1]);
    char is_ready;
    if (child < 0 || read(ends[0], &is_ready, 1) != 1) {
        close(ends[0]);
        return false;
    }
    group->remover = child;
    group->line = ends[0];
    return true;
}

/* Like perf, it mounts tracefs where that has not been done. */
bool uprobe_group_open(UprobeGroup *group, Error *error)
{
    snprintf(group->name, sizeof group->name, SPAN_PROBE_GROUP "%d", (int)getpid());
    const bool is_old = !is_directory(TRACEFS "/events") && is_directory(OLD_TRACEFS "/events");
    if (!is_old && !is_directory(TRACEFS "/events"))
        mount("nodev", TRACEFS, "tracefs", 0, NULL);
    group->list = xstrdup(is_old ? OLD_TRACEFS "/uprobe_events" : TRACEFS "/uprobe_events");
    if (append_line(group->list, ""))
        return true;
    if (geteuid() != 0)
        return fail(error, "setting probes needs root: use sudo. Without probes, --waits finds the requests too");
    if (errno == ENOENT && (is_old || is_directory(TRACEFS "/events")))
        return fail(error, "this kernel has no probes for programs, as it was built without CONFIG_UPROBE_EVENTS");
    return fail(error,
                "cannot set probes in %s: %s. That needs tracefs, and a kernel that is not locked down; a process in a "
                "container can be recorded from the host",
                group->list, strerror(errno));
}

bool uprobe_group_add(UprobeGroup *group, bool is_return_probe, const char *event, const char *place)
{
    if (!group->remover && remove_probes(group->list, getpid())) { /* of a process with our pid in another container */
        errno = EBUSY;
        return false;
    }
    AUTO_FREE char *line = xprintf("%c:%s/%s %s\n", is_return_probe ? 'r' : 'p', group->name, event, place);
    AUTO_FREE char *tracefs = path_directory(group->list),
                   *id_path = xprintf("%s/events/%s/%s/id", tracefs, group->name, event);
    AUTO_BUFFER id = {0};
    if (!(group->remover || start_remover(group)) || !append_line(group->list, line) ||
        !file_read_whole(id_path, LONGEST_LIST, &id))
        return false;
    vec_push(&group->event_ids, strtoull(buffer_string(&id), NULL, 10));
    return true;
}

bool uprobe_group_close(UprobeGroup *group)
{
    bool are_gone = true;
    if (group->remover) {
        shutdown(group->line, SHUT_WR);
        int count;
        while ((count = poll(&(struct pollfd){group->line, POLLIN, 0}, 1, PATIENCE)) < 0 && errno == EINTR) {
        }
        if (count > 0)
            waitpid(group->remover, NULL, 0);
        are_gone = !remove_probes(group->list, getpid()); /* the remover may have been killed */
        close(group->line);
    }
    free(group->list);
    vec_free(&group->event_ids);
    *group = (UprobeGroup){0};
    return are_gone;
}
