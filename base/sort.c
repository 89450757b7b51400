#include "base/sort.h"

#include "base/vec.h"

static inline uint64_t key_of(const char *item)
{
    uint64_t key;
    memcpy(&key, item, sizeof key);
    return key;
}

/* Only the part of the left run that overlaps the right one moves, so little of `spare` is ever touched. */
static inline __attribute__((always_inline)) void merge(char *start, char *middle, const char *end, size_t size,
                                                        char *spare)
{
    size_t low = 0, high = (size_t)(middle - start) / size;
    while (low < high) {
        size_t probe = low + (high - low) / 2;
        if (key_of(start + probe * size) <= key_of(middle))
            low = probe + 1;
        else
            high = probe;
    }
    char *out = start + low * size;
    const char *left = memcpy(spare, out, (size_t)(middle - out)), *left_end = spare + (middle - out);
    for (const char *right = middle; left < left_end; out += size) {
        if (right < end && key_of(right) < key_of(left)) {
            memcpy(out, right, size);
            right += size;
        } else {
            memcpy(out, left, size);
            left += size;
        }
    }
}

/* For items in no order. Only the bits in which keys differ take a pass. */
static inline __attribute__((always_inline)) void sort_by_digits(char *items, size_t count, size_t size, char *spare)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= key_of(items + i * size) ^ key_of(items);
    char *from = items, *to = spare;
    while (differences) {
        int shift = __builtin_ctzll(differences);
        differences &= ~((DIGITS - 1ULL) << shift);
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(key_of(from + i * size) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            memcpy(to + starts[(key_of(from + i * size) >> shift) % DIGITS]++ * size, from + i * size, size);
        to = from;
        from = from == items ? spare : items;
    }
    if (from != items)
        memcpy(items, from, count * size);
}

static inline __attribute__((always_inline)) void sort(void *items, size_t count, size_t item_size)
{
    char *bytes = items;
    VEC(size_t) runs = {0};
    vec_push(&runs, 0);
    enum { MANY_RUNS = 512, SHORT_RUN = 16 };
    const size_t most_runs = MAX(MANY_RUNS, count / SHORT_RUN);
    for (size_t at = item_size; at < count * item_size && runs.count <= most_runs; at += item_size)
        if (key_of(bytes + at) < key_of(bytes + at - item_size))
            vec_push(&runs, at);
    vec_push(&runs, count * item_size);
    size_t last = runs.count - 1;
    AUTO_FREE char *spare = xreallocarray(NULL, last > 1 ? count : 0, item_size);
    if (last > most_runs) {
        sort_by_digits(bytes, count, item_size, spare);
        last = 1;
    }
    for (size_t width = 1; width < last; width *= 2)
        for (size_t i = 0; i + width < last; i += 2 * width)
            merge(bytes + runs.items[i], bytes + runs.items[i + width], bytes + runs.items[MIN(i + 2 * width, last)],
                  item_size, spare);
    vec_free(&runs);
}

/* The common sizes get code of their own, in which an item moves in an instruction or two. */
void sort_by_leading_key(void *items, size_t count, size_t item_size)
{
    if (item_size == 16)
        sort(items, count, 16);
    else if (item_size == 48)
        sort(items, count, 48);
    else
        sort(items, count, item_size);
}
