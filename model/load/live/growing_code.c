#include "model/load/live/growing_code.h"

#include "base/limits.h"
#include "base/sort.h"
#include "symbols/jit_code.h"

static uint64_t size_of_files(const DsoFiles *files)
{
    uint64_t size = 0;
    struct stat status;
    vec_foreach (path, &files->report.tried)
        size += stat(*path, &status) == 0 ? (uint64_t)status.st_size : 0;
    return size;
}

/* A dump that is being written often ends inside a record, which deserves no warning. */
static void read_dump_again(const GrowingCode *code, MappedDso *dso, const Recording *recording)
{
    Warnings unwanted = {0};
    vec_foreach (source, &code->sources)
        if (source->dso == dso && !dso->files->jit_code)
            jit_source_read(source, recording, LIMIT_MAPPINGS, &unwanted);
    warnings_free(&unwanted);
}

bool growing_code_renew(GrowingCode *code, Machine *machine, const Recording *recording)
{
    bool has_renewed = false;
    vec_foreach (entry, &machine->dsos) {
        MappedDso *dso = *entry;
        uint64_t size = dso->files->recorded.kind == DSO_JIT ? size_of_files(dso->files) : 0;
        if (size <= dso->read_size)
            continue;
        dso->read_size = size;
        machine_renew_dso(machine, dso);
        read_dump_again(code, dso, recording);
        has_renewed = true;
    }
    return has_renewed;
}

static void list_steps(JitSource *source, JitDumps *dumps, uint64_t until)
{
    const JitCode *code = source->dso->files->jit_code;
    if (!code)
        return;
    const JitPlacement *placements = code->dump.placements.items;
    for (; source->placed < code->dump.placements.count; source->placed++) {
        uint64_t time = code->why_untimed ? 0 : placements[source->placed].time;
        if (time > until)
            break;
        vec_push(&dumps->later_steps, (JitStep){time, source->dso, source->placed + 1});
    }
}

void growing_code_list_steps(GrowingCode *code, JitDumps *dumps, uint64_t until)
{
    vec_foreach (source, &dumps->sources) {
        vec_push(&code->sources, *source);
        vec_last(&code->sources).announcement.path = xstrdup(source->announcement.path);
        source->dso->is_followed = true;
    }
    dumps->later_steps.count = 0;
    vec_foreach (source, &code->sources)
        list_steps(source, dumps, until);
    sort_by_leading_key(dumps->later_steps.items, dumps->later_steps.count, sizeof(JitStep));
}

void growing_code_forget(GrowingCode *code, const Map *gone)
{
    size_t kept = 0;
    vec_foreach (source, &code->sources) {
        source->dso->is_followed =
            map_get(gone, (uint32_t)source->dso->files->recorded.origin.pid, GONE_PROCESS) == NONE;
        if (source->dso->is_followed)
            code->sources.items[kept++] = *source;
        else
            free((char *)source->announcement.path);
    }
    code->sources.count = kept;
}

void growing_code_free(GrowingCode *code)
{
    vec_foreach (source, &code->sources)
        free((char *)source->announcement.path);
    vec_free(&code->sources);
}
