#include "base/check.h"

#include "base/file.h"

#include <stdio.h>

void check_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "cgbrowse: internal error at %s:%d: not true: %s\n", path_base(file), line, condition);
    abort();
}
