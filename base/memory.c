#include "base/memory.h"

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

/* Faulting a big table in page by page would cost more than filling it. */
void prefer_huge_pages(void *memory, size_t size)
{
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static void *big_table(size_t count, size_t item_size)
{
    size_t size;
    void *memory;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        out_of_memory();
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    if (posix_memalign(&memory, HUGE_PAGE, size) != 0)
        out_of_memory();
    prefer_huge_pages(memory, size);
    return memory;
}

static bool is_big(size_t count, size_t size)
{
    return (double)count * (double)size >= 0.5 * HUGE_PAGE;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    enum { WORTH_CLEARING = 8 << 20 }; /* calloc has bigger ones fresh from the kernel, but not aligned */
    if (is_big(count, size) && count <= WORTH_CLEARING / size)
        return memset(big_table(count, size), 0, count * size);
    void *memory = checked(calloc(MAX(count, 1), MAX(size, 1)));
    prefer_huge_pages(memory, count * size);
    return memory;
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    if (!old && is_big(count, size))
        return big_table(count, size);
    return checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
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
