#include "symbols/mangled_name.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "base/text.h"

#define PACKAGE "cgbrowse" /* upstream's bfd.h insists on it */
#include <bfd.h>
#include <ctype.h>

/* libiberty's options. Callers guard against the worst of any length with a child process. */
enum {
    DEMANGLE_PARAMETERS = 1,
    DEMANGLE_QUALIFIERS = 2,
    DEMANGLE_CXX = 1 << 14,
    DEMANGLE_RUST = 1 << 17,
    DEMANGLE_ANY_LENGTH = 1 << 18, /* or names of over 1,024 bytes stay mangled */
};

enum { RUST_HASH_DIGITS = 16 };
static const char hex_digits[] = "0123456789abcdef";

/* "caml", a module, and "__" or from OCaml 5.1 on "." before the function. */
static bool is_ocaml(const char *name)
{
    return starts_with(name, "caml") && isupper((unsigned char)name[4]) && (strstr(name, "__") || strchr(name, '.'));
}

bool name_is_mangled(const char *name)
{
    return starts_with(name, "_Z") || starts_with(name, "_R") || is_ocaml(name);
}

/* Without a bfd this only calls libiberty, which keeps no state. Left to choose the style, an old one would try those
 * of the 1990s on whatever else fails. */
static char *demangle_in_style(const char *name, int style)
{
    return bfd_demangle(NULL, name, style | DEMANGLE_PARAMETERS | DEMANGLE_QUALIFIERS | DEMANGLE_ANY_LENGTH);
}

/* Rust's legacy form is decoded here, as each binutils knows other escapes, and none those beyond ASCII. */

/* What $CODE$ stands for, or 0. */
static uint32_t escaped_character(const char *code, size_t length)
{
    static const struct {
        const char *code;
        uint32_t character;
    } signs[] = {{"SP$", '@'}, {"BP$", '*'}, {"RF$", '&'}, {"LT$", '<'},
                 {"GT$", '>'}, {"LP$", '('}, {"RP$", ')'}, {"C$", ','}};
    for (size_t i = 0; i < ARRAY_LENGTH(signs); i++)
        if (starts_with(code, signs[i].code))
            return signs[i].character;
    if (*code != 'u' || length > strlen("u10ffff") || strspn(code + 1, hex_digits) != length - 1)
        return 0;
    uint32_t character = (uint32_t)strtoul(code + 1, NULL, 16);
    bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
    return character > 0x10ffff || is_surrogate || is_control((int32_t)character) ? 0 : character;
}

static void add_unescaped(Buffer *plain, Cursor part)
{
    AUTO_FREE char *text = xstrndup((const char *)part.at, cursor_left(&part));
    /* rustc puts an underscore before an escape that comes first. */
    const char *at = text + starts_with(text, "_$");
    while (*at) {
        if (*at == '$') {
            size_t length = strcspn(at + 1, "$");
            uint32_t character = at[1 + length] ? escaped_character(at + 1, length) : 0;
            if (!character)
                break;
            buffer_add_utf8(plain, character);
            at += length + 2;
        } else if (starts_with(at, "..")) {
            buffer_add(plain, "::");
            at += 2;
        } else {
            vec_push(plain, *at++);
        }
    }
    buffer_add(plain, at);
}

/* A decimal length, and that many bytes. The cursor must be over a whole string. */
static Cursor next_part(Cursor *rest)
{
    char *after;
    unsigned long length = strtoul((const char *)rest->at, &after, 10);
    cursor_take(rest, (size_t)(after - (const char *)rest->at));
    return cursor_slice(rest, length);
}

static bool is_rust_hash(Cursor part)
{
    return cursor_left(&part) == 1 + RUST_HASH_DIGITS && *part.at == 'h' &&
           strspn((const char *)part.at + 1, hex_digits) == RUST_HASH_DIGITS;
}

/* It looks like a nested C++ name that ends in a hash. The hash goes, with any .llvm.N after it; @plt stays. */
static char *demangle_legacy_rust(const char *name)
{
    if (!starts_with(name, "_ZN") || !strstr(name, "17h"))
        return NULL;
    AUTO_BUFFER plain = {0};
    Cursor rest = cursor_over(name + strlen("_ZN"), strlen(name) - strlen("_ZN"), false);
    while (isdigit(*rest.at)) {
        Cursor part = next_part(&rest);
        if (plain.count && is_rust_hash(part) && *rest.at == 'E' && strchr(".@", rest.at[1]))
            return xprintf("%s%s", buffer_string(&plain), strchrnul((const char *)rest.at, '@'));
        buffer_add(&plain, plain.count ? "::" : "");
        add_unescaped(&plain, part);
    }
    return NULL;
}

/* Not every binutils that knows Rust's v0 form steps over .llvm.N. */
static char *demangle_rust_v0(const char *name)
{
    AUTO_FREE char *bare = xprintf("%.*s%s", (int)strcspn(name, ".@"), name, strchrnul(name, '@'));
    return demangle_in_style(bare, DEMANGLE_RUST);
}

/* Other characters than a name's are $ and two hex digits. The number at the end changes with each build, so it stays
 * only where it is all that tells a function apart: an anonymous one is fun_N. */
static char *demangle_ocaml(const char *name)
{
    const char *at = name + strlen("caml"), *end = strchrnul(name, '@'), *number = end;
    while (isdigit((unsigned char)number[-1]))
        number--;
    bool has_number = number < end && number[-1] == '_', is_in_modules = true;
    AUTO_BUFFER plain = {0};
    for (const char *stop = has_number ? number - 1 : end; at < stop;) {
        if (is_in_modules && starts_with(at, "__") && at + 2 < stop) {
            vec_push(&plain, '.');
            at += 2;
            is_in_modules = isupper((unsigned char)*at);
        } else if (*at == '$' && strspn(at + 1, hex_digits) >= 2) {
            vec_push(&plain, (char)strtoul((char[]){at[1], at[2], 0}, NULL, 16));
            at += 3;
        } else {
            is_in_modules &= *at != '.';
            vec_push(&plain, *at++);
        }
    }
    return xprintf("%s%s", buffer_string(&plain),
                   has_number && ends_with(buffer_string(&plain), ".fun") ? number - 1 : end);
}

char *name_demangle(const char *name)
{
    if (!name_is_mangled(name) || strlen(name) > LIMIT_NAME_LENGTH)
        return NULL;
    if (is_ocaml(name))
        return demangle_ocaml(name);
    if (starts_with(name, "_R"))
        return demangle_rust_v0(name);
    char *plain = demangle_legacy_rust(name);
    return plain ? plain : demangle_in_style(name, DEMANGLE_CXX);
}

/* A C name may start with _R too. A Rust function's goes on with a path, in which "Cs" starts the crate. */
static bool is_rust_v0(const char *name)
{
    return (starts_with(name, "_RN") || starts_with(name, "_RIN")) && strstr(name, "Cs");
}

const char *name_demangling_warning(const char *name)
{
    if (!is_rust_v0(name))
        return NULL;
    AUTO_FREE char *plain = demangle_rust_v0("_RNvCs_5crate4main");
    return plain ? NULL : "Rust names that start with _R stay mangled: build cgbrowse with binutils 2.36 or later";
}
