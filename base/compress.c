#include "base/compress.h"

#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

enum { GZIP_WINDOW = 16 + MAX_WBITS, LARGEST_STEP = 1 << 30, XZ_MEMORY = 1 << 30, ZSTD_WINDOW_LOG = 30 };

struct Decoder {
    Codec codec;
    bool finished;
    z_stream zlib;
    lzma_stream xz;
    ZSTD_DCtx *zstd;
};

Codec codec_detect(const void *data, size_t size)
{
    if (size >= 3 && memcmp(data, "\x1f\x8b\x08", 3) == 0)
        return CODEC_GZIP;
    if (size >= 6 && memcmp(data, "\3757zXZ", 6) == 0)
        return CODEC_XZ;
    return size >= 4 && load_u32(data, false) == ZSTD_MAGICNUMBER ? CODEC_ZSTD : CODEC_NONE;
}

Decoder *decoder_new(Codec codec)
{
    Decoder *decoder = xcalloc(1, sizeof *decoder);
    decoder->codec = codec;
    bool ready;
    if (codec == CODEC_ZSTD) {
        decoder->zstd = ZSTD_createDCtx();
        ready =
            decoder->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG));
    } else if (codec == CODEC_XZ) {
        ready = lzma_stream_decoder(&decoder->xz, XZ_MEMORY, 0) == LZMA_OK;
    } else {
        const int window = codec == CODEC_GZIP ? GZIP_WINDOW : codec == CODEC_DEFLATE ? -MAX_WBITS : MAX_WBITS;
        ready = inflateInit2(&decoder->zlib, window) == Z_OK;
    }
    if (!ready)
        out_of_memory();
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    ZSTD_freeDCtx(decoder->zstd);
    lzma_end(&decoder->xz);
    inflateEnd(&decoder->zlib);
    free(decoder);
}

/* Lack of memory must not pass for damage. */
static size_t checked_zstd(size_t status)
{
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        out_of_memory();
    return status;
}

static int checked_zlib(int status)
{
    if (status == Z_MEM_ERROR)
        out_of_memory();
    return status;
}

static bool step_zstd(Decoder *decoder, Cursor *input, Buffer *output, size_t room)
{
    ZSTD_inBuffer from = {input->at, cursor_left(input), 0};
    ZSTD_outBuffer to = {output->items + output->count, room, 0};
    size_t status = checked_zstd(ZSTD_decompressStream(decoder->zstd, &to, &from));
    input->at += from.pos;
    output->count += to.pos;
    decoder->finished = status == 0;
    return !ZSTD_isError(status);
}

static bool step_xz(Decoder *decoder, Cursor *input, Buffer *output, size_t room)
{
    lzma_stream *stream = &decoder->xz;
    if (decoder->finished && lzma_stream_decoder(stream, XZ_MEMORY, 0) != LZMA_OK)
        return false;
    stream->next_in = input->at;
    stream->avail_in = cursor_left(input);
    stream->next_out = (uint8_t *)output->items + output->count;
    stream->avail_out = room;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    if (status == LZMA_MEM_ERROR)
        out_of_memory();
    input->at = stream->next_in;
    output->count += room - stream->avail_out;
    decoder->finished = status == LZMA_STREAM_END;
    return decoder->finished || status == LZMA_OK || status == LZMA_BUF_ERROR;
}

static bool step_zlib(Decoder *decoder, Cursor *input, Buffer *output, size_t room)
{
    z_stream *stream = &decoder->zlib;
    if (decoder->finished)
        inflateReset(stream);
    stream->next_in = input->at;
    stream->avail_in = (uInt)MIN(cursor_left(input), LARGEST_STEP);
    stream->next_out = (Bytef *)output->items + output->count;
    stream->avail_out = (uInt)room;
    int status = checked_zlib(inflate(stream, Z_NO_FLUSH));
    input->at = stream->next_in;
    output->count += room - stream->avail_out;
    decoder->finished = status == Z_STREAM_END;
    return decoder->finished || status == Z_OK || status == Z_BUF_ERROR;
}

bool decoder_step(Decoder *decoder, Cursor *input, Buffer *output, size_t room)
{
    if (decoder->finished && !cursor_left(input))
        return true;
    room = MIN(room, LARGEST_STEP);
    vec_reserve(output, room);
    if (decoder->codec == CODEC_ZSTD)
        return step_zstd(decoder, input, output, room);
    return (decoder->codec == CODEC_XZ ? step_xz : step_zlib)(decoder, input, output, room);
}

bool decoder_is_finished(const Decoder *decoder)
{
    return decoder->finished;
}

bool decompress(Codec codec, const void *data, size_t size, uint64_t limit, Buffer *output)
{
    Decoder *decoder = decoder_new(codec);
    Cursor input = cursor_over(data, size, false);
    size_t start = output->count;
    bool good = true;
    while (good && !decoder->finished) {
        size_t before = output->count;
        uint64_t room = MIN(limit - (before - start) + 1, MAX(before - start, 1 << 16));
        good = decoder_step(decoder, &input, output, (size_t)room) && output->count - start <= limit &&
               (decoder->finished || output->count > before || cursor_left(&input));
    }
    decoder_free(decoder);
    return good;
}

/* libdeflate is about three times as fast as zlib. */
static bool inflate_into(const void *data, size_t size, void *output, size_t output_size)
{
#ifdef HAVE_LIBDEFLATE
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        out_of_memory();
    bool good = libdeflate_zlib_decompress(inflater, data, size, output, output_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return good;
#else
    uLongf written = output_size;
    return checked_zlib(uncompress(output, &written, data, size)) == Z_OK && written == output_size;
#endif
}

bool decompress_into(Codec codec, const void *data, size_t size, void *output, size_t output_size)
{
    if (codec == CODEC_ZSTD)
        return checked_zstd(ZSTD_decompress(output, output_size, data, size)) == output_size;
    return codec == CODEC_ZLIB && inflate_into(data, size, output, output_size);
}

size_t zstd_frame_size(const void *data, size_t size)
{
    size_t length = ZSTD_findFrameCompressedSize(data, size);
    return ZSTD_isError(length) ? size : length;
}

struct GzipWriter {
    z_stream stream;
};

GzipWriter *gzip_writer_new(void)
{
    GzipWriter *writer = xcalloc(1, sizeof *writer);
    if (deflateInit2(&writer->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    return writer;
}

static void deflate_all(z_stream *stream, const void *data, size_t size, int flush, Buffer *output)
{
    enum { STEP = 1 << 16 };
    stream->next_in = data;
    do {
        uInt offered = (uInt)MIN(size, LARGEST_STEP);
        vec_reserve(output, STEP);
        stream->avail_in = offered;
        stream->next_out = (Bytef *)output->items + output->count;
        stream->avail_out = STEP;
        deflate(stream, flush);
        size -= offered - stream->avail_in;
        output->count += STEP - stream->avail_out;
    } while (size || !stream->avail_out);
}

void gzip_writer_add(GzipWriter *writer, const void *data, size_t size, Buffer *output)
{
    deflate_all(&writer->stream, data, size, Z_NO_FLUSH, output);
}

void gzip_writer_finish(GzipWriter *writer, Buffer *output)
{
    deflate_all(&writer->stream, NULL, 0, Z_FINISH, output);
    deflateEnd(&writer->stream);
    free(writer);
}

void compress_zstd(const void *data, size_t size, Buffer *output)
{
    enum { LEVEL = 5 }; /* level 9 takes three times as long over an archive, and saves a tenth at most */
    size_t bound = ZSTD_compressBound(size);
    vec_reserve(output, bound);
    size_t written = ZSTD_compress(output->items + output->count, bound, data, size, LEVEL);
    if (ZSTD_isError(written))
        out_of_memory();
    output->count += written;
}

/* Each flush ends a block, and no block is smaller than its header and one byte. */
void compress_zstd_at_most(const void *data, size_t size, size_t ratio, Buffer *output)
{
    enum { SMALLEST_BLOCK = 4 };
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_inBuffer input = {data, 0, 0};
    for (size_t unwritten = 1; unwritten || input.pos < size;) {
        input.size = MIN(input.pos + SMALLEST_BLOCK * ratio, size);
        vec_reserve(output, ZSTD_CStreamOutSize());
        ZSTD_outBuffer room = {output->items, output->capacity, output->count};
        if (!context || ZSTD_isError(unwritten = ZSTD_compressStream2(context, &room, &input,
                                                                      input.size < size ? ZSTD_e_flush : ZSTD_e_end)))
            out_of_memory();
        output->count = room.pos;
    }
    ZSTD_freeCCtx(context);
}

uint32_t checksum_crc32(const void *data, size_t size)
{
    return (uint32_t)crc32_z(0, data, size);
}
