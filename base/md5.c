#include "base/md5.h"

#include "base/cursor.h"

#include <math.h>

enum { BLOCK = 64 };

static void digest_block(uint32_t state[4], const uint32_t sines[BLOCK], const uint8_t *block)
{
    static const unsigned turns[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (size_t i = 0; i < BLOCK; i++) {
        const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const size_t words[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
        uint32_t sum = a + mixes[i / 16] + sines[i] + load_u32(block + words[i / 16] % 16 * 4, false);
        unsigned turn = turns[i / 16][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << turn | sum >> (32 - turn);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

Md5 md5_of(const void *data, size_t size, Cancel *cancel)
{
    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}, sines[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        sines[i] = (uint32_t)(fabs(sin(i + 1)) * 0x1p32);
    const uint8_t *bytes = data;
    size_t left = size;
    for (; left >= BLOCK; left -= BLOCK, bytes += BLOCK) {
        if (is_cancelled(cancel))
            return (Md5){{0}};
        digest_block(state, sines, bytes);
    }

    uint8_t tail[2 * BLOCK] = {0};
    uint64_t bits = htole64((uint64_t)size * 8);
    size_t tail_size = left + sizeof bits < BLOCK ? BLOCK : sizeof tail;
    memcpy(tail, bytes, left);
    tail[left] = 0x80;
    memcpy(tail + tail_size - sizeof bits, &bits, sizeof bits);
    for (size_t at = 0; at < tail_size; at += BLOCK)
        digest_block(state, sines, tail + at);

    Md5 digest;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        digest.bytes[i] = (uint8_t)(state[i / 4] >> i % 4 * 8);
    return digest;
}
