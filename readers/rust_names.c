#include "readers/rust_names.h"

#include "base/buffer.h"

const char *remangled_if_rust(const char *name, Arena *memory)
{
    enum { HASH_DIGITS = 16 };
    const char *colon = strrchr(name, ':');
    if (!colon || colon[1] != 'h' || strlen(colon + 2) != HASH_DIGITS ||
        strspn(colon + 2, "0123456789abcdef") != HASH_DIGITS)
        return name;
    AUTO_BUFFER mangled = {0};
    buffer_add(&mangled, "_ZN");
    for (const char *part = name; *part; part += strspn(part, ":")) {
        int length = (int)strcspn(part, ":");
        buffer_printf(&mangled, "%d%.*s", length, length, part);
        part += length;
    }
    buffer_add(&mangled, "E");
    return arena_strdup(memory, buffer_string(&mangled));
}
