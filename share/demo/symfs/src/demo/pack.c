#include "pack.h"

enum { BLOCK_SIZE = 1 << 15, HASH_BITS = 12, MIN_MATCH = 4, MAX_MATCH = 127, MATCH_FLAG = 128 };

struct match {
    unsigned distance, length;
};

static unsigned short last_seen[1 << HASH_BITS];
static unsigned char packed[BLOCK_SIZE];

static inline unsigned crc_of_byte(unsigned crc, unsigned char byte)
{
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++)
        crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    return crc;
}

static unsigned checksum(const char *text, unsigned length)
{
    unsigned crc = ~0u;
    for (unsigned i = 0; i < length; i++)
        crc = crc_of_byte(crc, text[i]);
    return ~crc;
}

static inline unsigned hash_prefix(const char *text)
{
    unsigned prefix;
    __builtin_memcpy(&prefix, text, MIN_MATCH);
    return prefix * 2654435761u >> (32 - HASH_BITS);
}

static inline unsigned common_length(const char *left, const char *right, unsigned limit)
{
    unsigned length = 0;
    while (length < limit && left[length] == right[length])
        length++;
    return length;
}

static struct match find_match(const char *block, unsigned position, unsigned left)
{
    if (left < MIN_MATCH)
        return (struct match){0, 0};
    unsigned short *slot = &last_seen[hash_prefix(block + position)];
    unsigned earlier = *slot;
    *slot = position;
    if (earlier >= position)
        return (struct match){0, 0};
    unsigned limit = left < MAX_MATCH ? left : MAX_MATCH;
    return (struct match){position - earlier, common_length(block + earlier, block + position, limit)};
}

static unsigned pack_block(const char *block, unsigned length)
{
    unsigned size = 0;
    for (unsigned position = 0; position < length;) {
        struct match match = find_match(block, position, length - position);
        if (match.length < MIN_MATCH) {
            packed[size++] = block[position++];
            continue;
        }
        packed[size++] = MATCH_FLAG | match.length;
        packed[size++] = match.distance >> 8;
        packed[size++] = match.distance;
        position += match.length;
    }
    return size;
}

void pack_text(const char *text, unsigned length, pack_sink *sink)
{
    for (unsigned start = 0; start < length; start += BLOCK_SIZE) {
        unsigned size = length - start < BLOCK_SIZE ? length - start : BLOCK_SIZE;
        sink(packed, pack_block(text + start, size), checksum(text + start, size));
    }
}
