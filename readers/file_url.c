#include "readers/file_url.h"

#include "base/text.h"

#include <ctype.h>

char *path_of_url(const char *url)
{
    if (!url || !starts_with(url, "file:///"))
        return url ? xstrdup(url) : NULL;
    char *path = xstrdup(url + strlen("file://")), *end = path;
    for (const char *at = path; *at; end++) {
        bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        *end = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += is_escape ? 3 : 1;
    }
    *end = '\0';
    return path;
}
