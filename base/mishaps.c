#include "base/mishaps.h"

#include "base/vec.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Warnings noted;

void mishap_note(const char *format, ...)
{
    Error mishap;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mishap.text, sizeof mishap.text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    warnings_add(&noted, "%s", mishap.text);
    pthread_mutex_unlock(&lock);
}

void mishaps_collect(Warnings *warnings)
{
    pthread_mutex_lock(&lock);
    vec_foreach (text, &noted)
        warnings_add(warnings, "%s", *text);
    warnings_free(&noted);
    pthread_mutex_unlock(&lock);
}
