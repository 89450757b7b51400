#include "model/load/live/receiver.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/progress.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { PIPE_SIZE = 1 << 20, STEP = 1 << 18, SMALL_READ = 1 << 14, NAP_MILLISECONDS = 4, FULL_BATCH = 2 << 20 };

static bool is_pipe(const struct stat *status)
{
    return S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode);
}

/* 0 at the end or once `closing_fd` can be read, and -1 if reading fails. */
static ssize_t read_some(int fd, int closing_fd, char *bytes, size_t size)
{
    for (;;) {
        struct pollfd waits[] = {{fd, POLLIN, 0}, {closing_fd, POLLIN, 0}};
        if (poll(waits, ARRAY_LENGTH(waits), -1) <= 0)
            continue;
        ssize_t count = waits[1].revents ? 0 : read(fd, bytes, size);
        if (count >= 0 || (errno != EINTR && errno != EAGAIN))
            return count;
    }
}

bool live_peek(const char *path, OpenedInput *opened)
{
    bool is_standard = text_equal(path, "-");
    struct stat status;
    *opened = (OpenedInput){.fd = -1};
    if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 && is_pipe(&status))
        opened->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    Arrivals arrivals = {0};
    char bytes[SMALL_READ];
    while (opened->fd >= 0 && arrivals.form == FORM_UNKNOWN && !arrivals_are_stuck(&arrivals) &&
           opened->head.count < PIPE_SIZE) {
        ssize_t count = read_some(opened->fd, -1, bytes, sizeof bytes);
        if (count <= 0)
            break;
        vec_append(&opened->head, bytes, (size_t)count);
        arrivals_add(&arrivals, bytes, (size_t)count);
        arrivals_next(&arrivals, &(Record){0});
    }
    bool is_live = arrivals.form == FORM_PIPE;
    arrivals_free(&arrivals);
    return is_live;
}

static void open_spool(Receiver *receiver)
{
    struct statvfs volume;
    receiver->spool = file_open_temporary();
    if (receiver->spool >= 0 && fstatvfs(receiver->spool, &volume) == 0)
        receiver->spool_room = (uint64_t)volume.f_bavail * volume.f_frsize / 2;
}

static void add_to_spool(Receiver *receiver, const char *bytes, size_t size)
{
    if (receiver->spool < 0)
        return;
    if (size <= receiver->spool_room && file_write_all(receiver->spool, bytes, size)) {
        receiver->spool_room -= size;
        return;
    }
    close(receiver->spool);
    receiver->spool = -1;
}

/* A writer that waits loses records of every kind, and with a lost mapping go the names of all later samples. So where
 * no number depends on it, it is better to drop samples here. The lock is held. */
static bool make_room(Receiver *receiver, const Record *record)
{
    const LiveSource *source = receiver->source;
    const Delivery *backlog = &receiver->backlog;
    bool may_drop = source->window > 0 || source->saved_path;
    if (may_drop && record->type == RECORD_SAMPLE && backlog->size >= LIMIT_STREAM_BACKLOG / 8 * 7) {
        receiver->dropped++;
        return false;
    }
    while (backlog->size >= LIMIT_STREAM_BACKLOG && !receiver->is_closing) {
        pthread_cond_broadcast(&receiver->changed);
        pthread_cond_wait(&receiver->changed, &receiver->lock);
    }
    return !receiver->is_closing;
}

static void receive(Receiver *receiver, const char *bytes, size_t size)
{
    add_to_spool(receiver, bytes, size);
    arrivals_add(&receiver->arrivals, bytes, size);
    pthread_mutex_lock(&receiver->lock);
    for (Record record; !receiver->is_closing && arrivals_next(&receiver->arrivals, &record);)
        if (make_room(receiver, &record))
            delivery_add(&receiver->backlog, &record);
    if (receiver->backlog.size >= FULL_BATCH)
        pthread_cond_broadcast(&receiver->changed);
    pthread_mutex_unlock(&receiver->lock);
}

static void receive_all(Receiver *receiver)
{
    const LiveSource *source = receiver->source;
    AUTO_FREE char *bytes = xmalloc(STEP);
    if (source->head)
        receive(receiver, source->head->items, source->head->count);
    /* A writer that is ours is not left blocked by damage. Joined recordings are added up at the end, from the spool.
     */
    while (source->on_end || !arrivals_are_stuck(&receiver->arrivals) ||
           (receiver->spool >= 0 && receiver->arrivals.stream.state == STREAM_NEXT_RECORDING)) {
        ssize_t count = read_some(source->fd, receiver->closing_fd, bytes, STEP);
        if (count < 0)
            warnings_add(&receiver->warnings, "reading failed: %s", strerror(errno));
        if (count <= 0)
            return;
        receive(receiver, bytes, (size_t)count);
        /* Waking for each record would cost more than all else. */
        if (count < SMALL_READ)
            poll(NULL, 0, NAP_MILLISECONDS);
    }
}

static void *run(void *argument)
{
    Receiver *receiver = argument;
    const LiveSource *source = receiver->source;
    receive_all(receiver);
    arrivals_warn_at_end(&receiver->arrivals, &receiver->warnings);
    pthread_mutex_lock(&receiver->lock);
    bool is_closing = receiver->is_closing;
    pthread_mutex_unlock(&receiver->lock);
    receiver->saved_file_is_usable =
        !is_closing && (!source->on_end || source->on_end(source->context, &receiver->note)) && source->saved_path;
    pthread_mutex_lock(&receiver->lock);
    receiver->has_ended = true;
    pthread_cond_broadcast(&receiver->changed);
    pthread_mutex_unlock(&receiver->lock);
    return NULL;
}

static void release(Receiver *receiver)
{
    if (receiver->closing_fd >= 0)
        close(receiver->closing_fd);
    if (receiver->spool >= 0)
        close(receiver->spool);
    pthread_cond_destroy(&receiver->changed);
    delivery_free(&receiver->backlog);
    arrivals_free(&receiver->arrivals);
    warnings_free(&receiver->warnings);
}

bool receiver_start(Receiver *receiver, const LiveSource *source, Error *error)
{
    *receiver =
        (Receiver){source, .closing_fd = eventfd(0, EFD_CLOEXEC), .lock = PTHREAD_MUTEX_INITIALIZER, .spool = -1};
    int problem = receiver->closing_fd < 0 ? errno : 0;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&receiver->changed, &monotonic);
    fcntl(source->fd, F_SETPIPE_SZ, PIPE_SIZE);
    if (source->spools)
        open_spool(receiver);
    problem = problem ? problem : pthread_create(&receiver->thread, NULL, run, receiver);
    if (problem)
        release(receiver);
    return !problem || fail(error, "cannot start to read: %s", strerror(problem));
}

Reception receiver_take(Receiver *receiver, double seconds, Delivery *delivery, uint64_t *dropped)
{
    struct timespec deadline = timespec_of(monotonic_seconds() + seconds);
    pthread_mutex_lock(&receiver->lock);
    while (!receiver->has_ended && !receiver->is_closing && receiver->backlog.size < FULL_BATCH &&
           pthread_cond_timedwait(&receiver->changed, &receiver->lock, &deadline) == 0) {
    }
    delivery_hand_over(&receiver->backlog, delivery);
    *dropped = receiver->dropped;
    receiver->dropped = 0;
    Reception reception = receiver->is_closing ? RECEIVER_CLOSED : receiver->has_ended ? RECEIVED_ALL : RECEIVING;
    pthread_cond_broadcast(&receiver->changed);
    pthread_mutex_unlock(&receiver->lock);
    return reception;
}

void receiver_close(Receiver *receiver)
{
    pthread_mutex_lock(&receiver->lock);
    receiver->is_closing = true;
    pthread_cond_broadcast(&receiver->changed);
    pthread_mutex_unlock(&receiver->lock);
    eventfd_write(receiver->closing_fd, 1);
}

void receiver_free(Receiver *receiver)
{
    pthread_join(receiver->thread, NULL);
    release(receiver);
}
