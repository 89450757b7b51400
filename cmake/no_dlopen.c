/* libbfd would load the machine's linker plugins, and a second C library with them, which a static program may not
 * survive. The static build sends its dlopen here. */
#include <stddef.h>

void *refuse_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *path, int flags)
{
    (void)path;
    (void)flags;
    return NULL;
}
