#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*before_exit)(void);

void on_out_of_memory(void (*hook)(void))
{
    before_exit = hook;
}

void out_of_memory(void)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reported))
        pause();
    if (before_exit)
        before_exit();
    fputs("cgbrowse: out of memory\n", stderr);
    _exit(1);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

static void advise_huge_pages(void *memory, size_t size, int advice)
{
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, advice);
}

void prefer_huge_pages(void *memory, size_t size)
{
    advise_huge_pages(memory, size, MADV_HUGEPAGE);
}

void release_pages(void *memory, size_t size)
{
    advise_huge_pages(memory, size, MADV_DONTNEED);
}

/* Faulting a table in page by page would cost more than filling it. Those up to LARGE are placed on whole huge pages.
 * One that grows gets that much at once, as pages cost nothing until they are touched, and each move would touch more.
 * Larger ones are left to malloc, which can clear and move them without touching them. */
enum { MEDIUM = HUGE_PAGE / 2, LARGE = 16 << 20 };

static size_t size_of_table(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        out_of_memory();
    return MAX(size, 1);
}

static void *medium_table(size_t size)
{
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = checked(aligned_alloc(HUGE_PAGE, size));
    prefer_huge_pages(memory, size);
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t item_size)
{
    size_t size = size_of_table(count, item_size);
    if (size >= MEDIUM && size < LARGE)
        return memset(medium_table(size), 0, size);
    void *memory = checked(calloc(1, size));
    prefer_huge_pages(memory, size);
    return memory;
}

void *xreallocarray(void *old, size_t count, size_t item_size)
{
    size_t size = size_of_table(count, item_size);
    if (size < MEDIUM || (size >= LARGE && old))
        return checked(realloc(old, size));
    size_t held = malloc_usable_size(old);
    if (held >= size)
        return old;
    void *memory = size < LARGE ? medium_table(old ? LARGE : size) : checked(malloc(size));
    prefer_huge_pages(memory, size);
    if (old)
        memcpy(memory, old, held);
    free(old);
    return memory;
}

void *xmemdup(const void *data, size_t size)
{
    void *copy = xmalloc(size);
    return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xprintf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

uint32_t *indices_new(size_t count)
{
    return memset(xreallocarray(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
