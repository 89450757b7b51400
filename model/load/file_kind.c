#include "model/load/file_kind.h"

#include "base/compress.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/load/readers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static FileKind kind_of_start(Buffer *start)
{
    const FileStart bytes = {buffer_string(start), start->count};
    const Reader *reader = reader_for_start(bytes);
    return !reader                       ? (starts_with(start->items, "\177ELF") ? KIND_ELF : KIND_OTHER)
           : reader == &recording_reader ? KIND_RECORDING
           : reader == &archive_reader   ? KIND_ARCHIVE
           : reader->may_be_ours && reader->may_be_ours(bytes) ? KIND_EXPORT
                                                               : KIND_OTHER_PROFILE;
}

/* As far as it goes, over any number of streams. */
static void unpack(Buffer *start, Codec codec)
{
    AUTO_BUFFER bytes = *start;
    Cursor packed = cursor_over(bytes.items, bytes.count, false);
    *start = (Buffer){0};
    Decoder *decoder = decoder_new(codec);
    for (size_t left = SIZE_MAX; cursor_left(&packed) < left && start->count < FILE_START_BYTES;) {
        left = cursor_left(&packed);
        if (!decoder_step(decoder, &packed, start, FILE_START_BYTES - start->count))
            break;
    }
    decoder_free(decoder);
}

static FileKind kind_by_content(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return KIND_OTHER;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return KIND_UNREADABLE;
    AUTO_BUFFER start = {0};
    vec_reserve(&start, FILE_START_BYTES);
    ssize_t count = file_read_at(fd, start.items, FILE_START_BYTES, 0);
    start.count = (size_t)MAX(count, 0);
    close(fd);
    Codec codec;
    for (int layer = 0; layer < LIMIT_COMPRESSIONS && (codec = codec_detect(start.items, start.count)) != CODEC_NONE;
         layer++)
        unpack(&start, codec);
    return kind_of_start(&start);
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
