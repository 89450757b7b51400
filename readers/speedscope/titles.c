#include "readers/speedscope/titles.h"

#include "base/text.h"

#include <stdlib.h>

/* Moves past the prefix and the id after it, if both are there. */
static bool take_id(char **at, const char *prefix, int32_t *id)
{
    if (!starts_with(*at, prefix))
        return false;
    char *digits = *at + strlen(prefix), *end;
    long long number = strtoll(digits, &end, 10);
    if (end == digits || *digits == ' ' || number < INT32_MIN || number > INT32_MAX)
        return false;
    *id = (int32_t)number;
    *at = end;
    return true;
}

bool thread_of_our_title(char *title, TitledThread *thread)
{
    for (char *space = strchr(title, ' '); space; space = strchr(space + 1, ' ')) {
        char *at = space;
        if (take_id(&at, " ", &thread->pid) && take_id(&at, "/", &thread->tid) && (!*at || starts_with(at, " ("))) {
            *space = '\0';
            thread->name = title;
            return true;
        }
    }
    return false;
}

bool thread_of_py_spy_title(char *title, TitledThread *thread)
{
    thread->pid = 1;
    const bool has_process = take_id(&title, "Process ", &thread->pid);
    if (!take_id(&title, has_process ? " Thread " : "Thread ", &thread->tid) || !starts_with(title, " \"") ||
        !ends_with(title += 2, "\""))
        return false;
    title[strlen(title) - 1] = '\0';
    thread->name = *title ? title : "python";
    return true;
}
