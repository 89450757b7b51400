#include "model/load/input.h"

#include "base/compress.h"
#include "base/file.h"
#include "base/files_read.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/load/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STEP = 1 << 18, POLL_MILLISECONDS = 100 };

static bool fail_to_spool(Error *error)
{
    return fail(error, "cannot keep a temporary copy: %s; set TMPDIR to a place with room", strerror(errno));
}

static void replace_fd(Input *input, int fd)
{
    close(input->fd);
    input->fd = fd;
    input->size = (uint64_t)lseek(fd, 0, SEEK_END);
}

static bool starts_unlike_a_profile(int fd)
{
    char start[8] = {0};
    return file_read_at(fd, start, sizeof start, 0) >= 0 && codec_detect(start, sizeof start) == CODEC_NONE &&
           !reader_for(fd, 0);
}

/* Text or zeros without end must not fill the disk. The copy has just grown from `before` to `size` bytes. */
static bool is_hopeless(int copy, uint64_t before, uint64_t size)
{
    return before < FILE_START_BYTES && size >= FILE_START_BYTES && starts_unlike_a_profile(copy);
}

/* Ctrl-C also stops a `perf record` at the other end, which then has more to say: only a second one stops us. */
static bool spool_stream(Input *input, const Buffer *head, Progress *progress, Error *error)
{
    int copy = file_open_temporary();
    bool good = (copy >= 0 && file_write_all(copy, head->items, head->count)) || fail_to_spool(error);
    bool is_wanted = good && !is_hopeless(copy, 0, head->count);
    AUTO_FREE char *bytes = xmalloc(STEP);
    progress_begin(progress, STAGE_RECEIVING, 0);
    for (uint64_t total = head->count; good && is_wanted && !(progress && progress->cancel.requests > 1);) {
        if (poll(&(struct pollfd){input->fd, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        ssize_t count = read(input->fd, bytes, STEP);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            good = fail(error, "%s", strerror(errno));
        if (count < 0)
            continue;
        good = file_write_all(copy, bytes, (size_t)count) || fail_to_spool(error);
        if (!count || is_hopeless(copy, total, total + (size_t)count))
            break;
        total += (size_t)count;
        progress_advance(progress, (size_t)count);
    }
    progress_take_cancel(progress);
    replace_fd(input, copy);
    return good;
}

static bool spool_decompressed(Input *input, Codec codec, Progress *progress, Warnings *warnings, Error *error)
{
    int copy = file_open_temporary();
    bool good = copy >= 0 || fail_to_spool(error), intact = true;
    AUTO_FREE char *bytes = xmalloc(STEP);
    AUTO_BUFFER plain = {0};
    Decoder *decoder = decoder_new(codec);
    Cursor packed = cursor_over(bytes, 0, false);
    uint64_t offset = 0, total = 0;
    progress_begin(progress, "Decompressing", input->size);
    bool is_given_up = false;
    while (good && intact && !is_given_up && !progress_cancelled(progress)) {
        if (!cursor_left(&packed)) {
            ssize_t count = file_read_at(input->fd, bytes, STEP, offset);
            packed = cursor_over(bytes, (size_t)MAX(count, 0), false);
            offset += cursor_left(&packed);
            progress_advance(progress, cursor_left(&packed));
        }
        bool had_input = cursor_left(&packed);
        plain.count = 0;
        intact = decoder_step(decoder, &packed, &plain, STEP);
        good = file_write_all(copy, plain.items, plain.count) || fail_to_spool(error);
        total += plain.count;
        if (good && total > LIMIT_INFLATED_SIZE)
            good =
                fail(error, "it unpacks to more than the limit of %llu bytes; unpack it yourself", LIMIT_INFLATED_SIZE);
        if (!had_input && !plain.count)
            break;
        is_given_up = is_hopeless(copy, total - plain.count, total);
    }
    input->is_cut = good && !is_given_up && !decoder_is_finished(decoder) && !progress_cancelled(progress);
    if (input->is_cut && starts_unlike_a_profile(copy))
        good = fail(error, "the compressed file is damaged or cut off near offset %" PRIu64 ", before any profile",
                    offset - cursor_left(&packed));
    else if (input->is_cut)
        warnings_add(warnings, "the compressed file is damaged or cut off near offset %" PRIu64,
                     offset - cursor_left(&packed));
    decoder_free(decoder);
    replace_fd(input, copy);
    return good;
}

static bool fail_to_open(const char *path, Error *error)
{
    int problem = errno;
    struct stat status;
    if (problem == EACCES && stat(path, &status) == 0 && status.st_uid == 0)
        return fail(error, "Permission denied: it belongs to root; use sudo, or make it yours with chown");
    return fail(error, "%s", strerror(problem));
}

static bool open_fd(Input *input, const char *path, const OpenedInput *opened, Error *error)
{
    if (opened || text_equal(path, "-")) {
        input->fd = dup(opened ? opened->fd : STDIN_FILENO);
    } else if (is_directory(path)) {
        AUTO_FREE char *data = path_join(path, "data");
        input->directory = xstrdup(path);
        input->fd = file_open_regular(data);
        if (input->fd < 0 && errno != EACCES && !file_lacks_descriptors(errno))
            return fail(error, "a directory without a `data` file, so not a recording");
    } else {
        input->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    }
    if (input->fd < 0)
        return fail_to_open(path, error);
    if (!input->directory)
        files_read_add(input->fd, text_equal(path, "-") ? "/dev/stdin" : path);
    return !isatty(input->fd) || fail(error, "a terminal, not a recording");
}

bool input_open(Input *input, const char *path, const OpenedInput *opened, Progress *progress, Warnings *warnings,
                Error *error)
{
    *input = (Input){.fd = -1};
    struct stat status;
    if (!open_fd(input, path, opened, error))
        return false;
    if (fstat(input->fd, &status) != 0)
        return fail(error, "%s", strerror(errno));
    input->size = (uint64_t)status.st_size;
    input->owner = status.st_uid;
    if (!text_equal(path, "-"))
        input->folder = input->directory ? path_join(path, "..") : path_directory(path);
    if (!S_ISREG(status.st_mode) && !spool_stream(input, opened ? &opened->head : &(Buffer){0}, progress, error))
        return false;
    for (int layer = 0; layer < LIMIT_COMPRESSIONS && !(layer && progress_cancelled(progress)); layer++) {
        char magic[8];
        ssize_t count = file_read_at(input->fd, magic, sizeof magic, 0);
        if (count <= 0)
            return fail(error, "%s", count ? strerror(errno) : "the file is empty");
        Codec codec = codec_detect(magic, (size_t)count);
        if (codec == CODEC_NONE)
            break;
        if (!spool_decompressed(input, codec, progress, warnings, error))
            return false;
    }
    return true;
}

void input_close(Input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    free(input->directory);
    free(input->folder);
    *input = (Input){.fd = -1};
}
