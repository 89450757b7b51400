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
    const Demangling *job = context;
    AUTO_FREE char *plain = name_demangle(job->names.items[job->done + index]);
    if (!plain)
        return;
    vec_append(answer, plain, strnlen(plain, LIMIT_NAME_READ));
    vec_push(answer, '\0');
}

static void adopt_demangled(void *context, size_t index, Cursor answer)
{
    Demangling *job = context;
    if (cursor_left(&answer))
        job->names.items[job->done + index] = intern_name(job->strings, (const char *)answer.at);
}

static size_t demangle_new_names(Demangling *job)
{
    job->failures +=
        isolate(job->names.count - job->done, LIMIT_DEMANGLING_MILLISECONDS, demangle, adopt_demangled, job);
    job->done = job->names.count;
    return job->failures;
}

size_t demangling_run(Demangling *job)
{
    Demangling *memory = job->memory;
    if (!memory)
        return demangle_new_names(job);
    vec_foreach (name, &job->names)
        demangling_exchange(memory, *name = intern_string(memory->strings, *name));
    size_t failures = demangle_new_names(memory);
    vec_foreach (name, &job->names)
        *name = intern_name(job->strings, demangling_exchange(memory, *name));
    return failures;
}

void demangling_run_and_warn(Demangling *job, Warnings *warnings)
{
    const char *lack = NULL;
    for (size_t i = 0; i < job->names.count && !lack; i++)
        lack = name_demangling_warning(job->names.items[i]);
    if (lack)
        warnings_add(warnings, "%s", lack);
    size_t failures = demangling_run(job);
    if (failures)
        warnings_add(warnings, "demangling takes more work than the limit allows: %zu names stay mangled", failures);
}

void demangling_free(Demangling *job)
{
    vec_free(&job->names);
    map_free(&job->index_of_name);
}

void demangle_strings(StringVec *names, Interner *strings, Warnings *warnings)
{
    Demangling job = {.strings = strings};
    vec_foreach (name, names)
        demangling_exchange(&job, *name);
    demangling_run_and_warn(&job, warnings);
    vec_foreach (name, names)
        *name = demangling_exchange(&job, *name);
    demangling_free(&job);
}
