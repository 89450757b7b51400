#include "ui/record/runtimes/hotspot.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/progress.h"
#include "base/text.h"
#include "ui/output_files.h"
#include "ui/record/runtimes/attach_safety.h"
#include "ui/record/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 15, PAUSE_MICROSECONDS = 2000, LONGEST_ANSWER = 64 << 20 };

/* A link in a container would lead to our files. */
bool hotspot_open(Hotspot *jvm, int32_t pid, int stop, Error *error)
{
    AUTO_FREE char *root = xprintf("/proc/%d/root/", pid), *tmp = path_join(root, "tmp");
    struct stat its, ours;
    bool shares_root =
        stat(root, &its) == 0 && stat("/", &ours) == 0 && its.st_dev == ours.st_dev && its.st_ino == ours.st_ino;
    *jvm = (Hotspot){pid,
                     process_own_pid(pid),
                     process_owner(pid),
                     stop,
                     open(tmp, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (shares_root ? 0 : O_NOFOLLOW)),
                     NULL};
    if (jvm->tmp_fd < 0)
        return fail(error, "its /tmp cannot be opened: %s", strerror(errno));
    jvm->tmp = xprintf("/proc/self/fd/%d", jvm->tmp_fd);
    return true;
}

void hotspot_close(Hotspot *jvm)
{
    close_once(&jvm->tmp_fd);
    free(jvm->tmp);
}

static bool find_socket(const Hotspot *jvm, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path, sizeof address->sun_path, "%s/.java_pid%d", jvm->tmp, jvm->own_pid);
    struct stat status;
    return lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_uid == jvm->owner;
}

void hotspot_remove_socket(const Hotspot *jvm)
{
    struct sockaddr_un address;
    if (find_socket(jvm, &address))
        output_remove(address.sun_path);
}

/* -1 unless it is the JVM itself that listens. */
static int connect_to(const Hotspot *jvm)
{
    struct sockaddr_un address;
    if (!find_socket(jvm, &address))
        return -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval patience = {PATIENCE_SECONDS, 0};
    struct ucred peer = {0};
    if (fd >= 0 &&
        (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
         setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
         connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
         getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 || peer.pid != jvm->pid))
        close_once(&fd);
    return fd;
}

static bool listens(const Hotspot *jvm)
{
    int fd = connect_to(jvm);
    return fd >= 0 && close(fd) == 0;
}

/* The file tells the JVM what the signal is for, so it must stay until the signal has been taken. */
static bool ask_to_listen(const Hotspot *jvm, Error *error)
{
    AUTO_FREE char *path = xprintf("%s/.attach_pid%d", jvm->tmp, jvm->own_pid);
    int fd = output_create(path);
    bool good = fd >= 0 && fchown(fd, jvm->owner, (gid_t)-1) == 0 && kill(jvm->pid, SIGQUIT) == 0;
    if (!good)
        error_set(error, "/tmp/%s cannot be made: %s", path_base(path), strerror(errno));
    double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    while (good && !listens(jvm)) {
        usleep(PAUSE_MICROSECONDS);
        good = (monotonic_seconds() < deadline && !process_has_ended(jvm->pid)) || fail(error, "it does not answer");
    }
    if (fd >= 0 && (good || !attach_signal_is_pending(jvm->pid)))
        output_remove(path);
    close_once(&fd);
    return good;
}

Attachment hotspot_attach(const Hotspot *jvm, Error *error)
{
    if (jvm_is_starting(jvm->pid, jvm->tmp)) {
        error_set(error, "it has not started up");
        return STILL_STARTING;
    }
    if (listens(jvm))
        return ATTACHED;
    switch (attach_safety(jvm->pid, jvm->tmp)) {
    case ATTACH_SAFE:
        return ask_to_listen(jvm, error) ? ATTACHED : NOT_ATTACHABLE;
    case ATTACH_DISABLED:
        error_set(error, "run it without -XX:+DisableAttachMechanism");
        return NOT_ATTACHABLE;
    case ATTACH_IN_DOUBT:
        error_set(error, "it may not let tools attach; run it with -XX:+StartAttachListener");
        return NOT_ATTACHABLE;
    case ATTACH_SOCKET_LOST:
        error_set(error, "its socket /tmp/.java_pid%d has been removed", jvm->own_pid);
        return NOT_ATTACHED_YET;
    default:
        error_set(error, "it is stopped, or has not started up");
        return NOT_ATTACHED_YET;
    }
}

/* A request is the protocol's version, an operation and three arguments. An answer starts with a line that is 0. */
bool hotspot_run(const Hotspot *jvm, Buffer *answer, const char *format, ...)
{
    char command[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    const char *const parts[] = {"1", "jcmd", command, "", ""};
    AUTO_BUFFER request = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        vec_append(&request, parts[i], strlen(parts[i]) + 1);
    answer->count = 0;
    int fd = connect_to(jvm);
    bool good = fd >= 0 && send(fd, request.items, request.count, MSG_NOSIGNAL) == (ssize_t)request.count;
    /* On a crowded guest, JFR can take a minute to start. */
    struct pollfd waits[] = {{fd, POLLIN, 0}, {jvm->stop, POLLIN, 0}};
    while (good && poll(waits, ARRAY_LENGTH(waits), -1) < 0 && errno == EINTR) {
    }
    char bytes[1 << 12];
    for (ssize_t count; good && answer->count < LONGEST_ANSWER && (count = read(fd, bytes, sizeof bytes)) > 0;)
        vec_append(answer, bytes, (size_t)count);
    close_once(&fd);
    good = starts_with(buffer_string(answer), "0\n");
    vec_drop_front(answer, MIN(answer->count, strcspn(buffer_string(answer), "\n") + 1));
    return good;
}

int hotspot_open_output(const Hotspot *jvm, const char *path)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != jvm->owner))
        close_once(&fd);
    return fd;
}
