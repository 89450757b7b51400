#include "model/names/demangle.h"

#include "base/isolate.h"
#include "base/limits.h"
#include "symbols/mangled_name.h"

const char *demangling_exchange(Demangling *job, const char *name)
{
    if (!name || !name_is_mangled(name))
        return name;
    uint32_t index = map_intern(&job->index_of_name, (uintptr_t)name, 0, vec_next_index(&job->names));
    if (index == job->names.count)
        vec_push(&job->names, name);
    return job->names.items[index];
}

static void demangle(void *context, size_t index, Buffer *answer)
{
    AUTO_FREE char *plain = name_demangle(((Demangling *)context)->names.items[index]);
    if (!plain)
        return;
    vec_append(answer, plain, strnlen(plain, LIMIT_NAME_READ));
    vec_push(answer, '\0');
}

static void adopt_demangled(void *context, size_t index, Cursor answer)
{
    Demangling *job = context;
    if (cursor_left(&answer))
        job->names.items[index] = intern_name(job->strings, (const char *)answer.at);
}

size_t demangling_run(Demangling *job)
{
    return isolate(job->names.count, LIMIT_DEMANGLING_MILLISECONDS, demangle, adopt_demangled, job);
}

void demangling_free(Demangling *job)
{
    vec_free(&job->names);
    map_free(&job->index_of_name);
}
