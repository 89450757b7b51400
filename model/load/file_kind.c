#include "model/load/file_kind.h"

#include "base/compress.h"
#include "base/file.h"
#include "base/text.h"
#include "model/load/readers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static FileKind kind_of_plain(int fd)
{
    char magic[sizeof "\177ELF"] = "";
    file_read_at(fd, magic, sizeof magic - 1, 0);
    const Reader *reader = reader_for(fd, 0);
    return !reader                       ? (starts_with(magic, "\177ELF") ? KIND_ELF : KIND_OTHER)
           : reader == &recording_reader ? KIND_RECORDING
           : reader == &archive_reader   ? KIND_ARCHIVE
           : reader->is_exported         ? KIND_EXPORT
                                         : KIND_OTHER_PROFILE;
}

/* A new descriptor of the unpacked start, or -1. */
static int unpack_start(int fd, Codec codec)
{
    AUTO_FREE char *bytes = xmalloc(FILE_START_BYTES);
    ssize_t count = file_read_at(fd, bytes, FILE_START_BYTES, 0);
    Cursor packed = cursor_over(bytes, (size_t)MAX(count, 0), false);
    AUTO_BUFFER plain = {0};
    Decoder *decoder = decoder_new(codec);
    for (size_t left = SIZE_MAX; cursor_left(&packed) < left && plain.count < FILE_START_BYTES;) {
        left = cursor_left(&packed);
        if (!decoder_step(decoder, &packed, &plain, FILE_START_BYTES))
            break;
    }
    decoder_free(decoder);
    int copy = memfd_create("start", MFD_CLOEXEC);
    if (copy >= 0)
        file_write_all(copy, plain.items, plain.count);
    return copy;
}

static FileKind kind_by_content(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return KIND_OTHER;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    char magic[8];
    ssize_t count = fd < 0 ? 0 : file_read_at(fd, magic, sizeof magic, 0);
    Codec codec = codec_detect(magic, (size_t)MAX(count, 0));
    if (codec != CODEC_NONE) {
        int plain = unpack_start(fd, codec);
        close(fd);
        fd = plain;
    }
    if (fd < 0)
        return KIND_UNREADABLE;
    FileKind kind = kind_of_plain(fd);
    close(fd);
    return kind;
}

FileKind file_kind(const char *path)
{
    uint64_t number;
    const char *name = path_base(path);
    AUTO_FREE char *folder = path_directory(path), *header = path_join(folder, "data");
    bool is_part = starts_with(name, "data.") && parse_unsigned(name + strlen("data."), UINT32_MAX, &number) &&
                   kind_by_content(header) == KIND_RECORDING;
    return is_part ? KIND_RECORDING : kind_by_content(path);
}
