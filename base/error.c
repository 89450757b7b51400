#include "base/error.h"

#include "base/vec.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, const char *format, ...)
{
    Error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void warnings_add(Warnings *warnings, const char *format, ...)
{
    Error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.text, sizeof warning.text, format, arguments);
    va_end(arguments);
    if (!warnings->count || strcmp(vec_last(warnings), warning.text) != 0)
        vec_push(warnings, xstrdup(warning.text));
}

void warnings_free(Warnings *warnings)
{
    vec_foreach (text, warnings)
        free(*text);
    vec_free(warnings);
}
