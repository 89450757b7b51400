#include "symbols/mangled_name.h"

#include "base/limits.h"
#include "base/text.h"

#define PACKAGE "cgbrowse" /* upstream's bfd.h insists on it */
#include <bfd.h>

/* Without the last, names of over 1,024 bytes stay mangled. Callers guard against the worst with a child process. */
enum { DEMANGLE_PARAMETERS = 1, DEMANGLE_QUALIFIERS = 2, DEMANGLE_ANY_LENGTH = 1 << 18 };

bool name_is_mangled(const char *name)
{
    return starts_with(name, "_Z") || starts_with(name, "_R");
}

/* Without a bfd this only calls libiberty, which keeps no state. */
char *name_demangle(const char *name)
{
    if (!name_is_mangled(name) || strlen(name) > LIMIT_NAME_LENGTH)
        return NULL;
    return bfd_demangle(NULL, name, DEMANGLE_PARAMETERS | DEMANGLE_QUALIFIERS | DEMANGLE_ANY_LENGTH);
}
