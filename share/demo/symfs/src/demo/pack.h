/* libpack.so: LZ77 compression with a checksum for each block. */
#pragma once

typedef void pack_sink(const unsigned char *block, unsigned length, unsigned checksum);

void pack_text(const char *text, unsigned length, pack_sink *sink);
