/* gzip, xz and zstd behind one interface. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

typedef enum { CODEC_NONE, CODEC_ZLIB, CODEC_GZIP, CODEC_XZ, CODEC_ZSTD, CODEC_DEFLATE } Codec;

/* The codec whose magic number the bytes start with. */
Codec codec_detect(const void *data, size_t size);

typedef struct Decoder Decoder;

Decoder *decoder_new(Codec codec);
void decoder_free(Decoder *decoder);

/* Consumes input and appends at most `room` bytes. A stream is drained when the input is empty and a call appends
 * nothing. False if the data is damaged. */
bool decoder_step(Decoder *decoder, Cursor *input, Buffer *output, size_t room);

/* Whether the last step ended where a stream may end. */
bool decoder_is_finished(const Decoder *decoder);

/* Appends the whole stream. Memory grows only with what really comes out, up to `limit`. */
bool decompress(Codec codec, const void *data, size_t size, uint64_t limit, Buffer *output);

/* A zlib or zstd stream that must fill the output exactly. */
bool decompress_into(Codec codec, const void *data, size_t size, void *output, size_t output_size);

/* The length of the zstd frame that the bytes start with; `size` if that is damaged. */
size_t zstd_frame_size(const void *data, size_t size);

/* Appends one gzip stream to the output, piece by piece. Finishing frees the writer. */
typedef struct GzipWriter GzipWriter;
GzipWriter *gzip_writer_new(void);
void gzip_writer_add(GzipWriter *writer, const void *data, size_t size, Buffer *output);
void gzip_writer_finish(GzipWriter *writer, Buffer *output);

void compress_zstd(const void *data, size_t size, Buffer *output);
/* The same, but the data never becomes more than `ratio` times smaller. */
void compress_zstd_at_most(const void *data, size_t size, size_t ratio, Buffer *output);
uint32_t checksum_crc32(const void *data, size_t size);
