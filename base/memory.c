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
static void *in_huge_pages(void *memory, size_t size)
{
    enum { WORTHWHILE = 16 << 20, LARGEST_PAGE = 64 << 10 };
    size_t skipped = -(uintptr_t)memory % LARGEST_PAGE;
    if (size >= WORTHWHILE)
        madvise((char *)memory + skipped, (size - skipped) / LARGEST_PAGE * LARGEST_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return in_huge_pages(checked(calloc(MAX(count, 1), MAX(size, 1))), count * size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    void *memory = checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
    return old ? memory : in_huge_pages(memory, count * size);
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
