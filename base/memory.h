/* Allocation that never returns NULL: running out of memory ends the program in one place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* Marks an index that refers to nothing. */
#define NONE UINT32_MAX

/* Frees a local pointer when it leaves its scope. */
#define AUTO_FREE __attribute__((cleanup(free_pointee)))

static inline void free_pointee(void *pointer)
{
    free(*(void **)pointer);
}

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t item_size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t item_size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Asks for memory that is about to be read, so that its cache misses overlap. The range need not be valid. */
static inline __attribute__((always_inline)) void prefetch(const void *base, size_t offset, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)base + offset + at);
}

/* For memory that is about to be filled. */
void prefer_huge_pages(void *memory, size_t size);
/* For a part of a table that is never read again. The next table to grow gets its pages, and in a guest new ones can
 * cost ten times as much. */
void release_pages(void *memory, size_t size);

/* An array of `count` indices, all NONE. */
uint32_t *indices_new(size_t count);

/* Runs before the message that memory ran out, to give the terminal back. */
void on_out_of_memory(void (*hook)(void));
_Noreturn void out_of_memory(void);
