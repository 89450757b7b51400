#include "model/load/code/symbolize.h"

#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"
#include "model/load/code/binary_reuse.h"
#include "model/load/code/frames.h"
#include "model/load/code/python_lines.h"
#include "model/load/sum/match_sources.h"
#include "symbols/kernel.h"

typedef struct {
    uint64_t address, raw;
} UsedLocation;

static char *dso_name(const DsoFiles *files)
{
    if (files->recorded.kind == DSO_JIT && !dso_is_python(&files->recorded))
        return xprintf("[JIT] pid %d", files->recorded.origin.pid);
    return files->recorded.kind == DSO_MODULE ? kernel_module_name(files->recorded.path)
                                              : xstrdup(path_base(files->recorded.path));
}

/* Its pages are read as they are needed, so some may have been the old file's and some the new one's. */
static void warn_if_changed(const ElfFile *file, ProfileBuilder *builder)
{
    if (file && !elf_file_is_unchanged(file))
        warnings_add(builder_warnings(builder),
                     "%s changed while it was read, so its names, lines and callers may be wrong", file->path);
}

void describe_dso(ProfileBuilder *builder, uint32_t index, const ResolveRequest *request)
{
    DsoFiles *files = request->dso;
    const ElfFile *file = files->file, *dwarf_file = request->has_dwarf ? dso_dwarf_file(files) : NULL;
    warn_if_changed(file, builder);
    warn_if_changed(dwarf_file == file ? NULL : dwarf_file, builder);
    AUTO_FREE char *name = dso_name(files);
    AUTO_BUFFER tried = {0};
    vec_foreach (path, &files->report.tried)
        buffer_printf(&tried, "%s\n", *path);
    /* Pages such as [vsyscall] never have a file. */
    bool is_special =
        files->recorded.kind == DSO_FILE && *files->recorded.path == '[' && files->report.status == DSO_MISSING;
    builder_set_dso(builder, index,
                    (Dso){
                        .path = files->recorded.path,
                        .name = name,
                        .kind = (uint8_t)files->recorded.kind,
                        .status = (uint8_t)files->report.status,
                        .has_file = file,
                        .has_dwarf = dwarf_file,
                        .build_id = file ? file->build_id : files->recorded.build_id,
                        .modified = file ? (uint64_t)file->modified : 0,
                        .modified_exactly = file && file->mapping ? file->mapping->facts.written : 0,
                        .problem = is_special ? NULL : files->report.problem,
                        .problem_fix = files->report.problem ? files->report.fix : NULL,
                        .flaw = request->flaw,
                        .flaw_fix = request->flaw ? request->fix : NULL,
                        .tried = buffer_string(&tried),
                        .debug_path = dwarf_file ? dwarf_file->path : NULL,
                    });
}

/* Numbers the locations that stacks use by DSO and address, and makes a request for each DSO that has any. */
static size_t list_locations(const Machine *machine, const StackTree *stacks, uint32_t *final_of_raw,
                             ResolvedLocation *resolved, ResolveRequest *requests)
{
    AUTO_FREE bool *location_is_used = xcalloc(machine->locations.count, sizeof(bool));
    vec_foreach (stack, stacks)
        for (uint32_t node = 0; node < stack->depth - stack->shared; node++)
            location_is_used[stack->own[node]] = true;
    VEC(UsedLocation) used = {0};
    size_t request_count = 0;
    uint32_t next = 0;
    vec_foreach (dso, &machine->dsos) {
        used.count = 0;
        vec_foreach (raw, &(*dso)->locations)
            if (location_is_used[(*raw)->id])
                vec_push(&used, (UsedLocation){(*raw)->address, (*raw)->id});
        if (!used.count)
            continue;
        sort_by_leading_key(used.items, used.count, sizeof(UsedLocation));
        requests[request_count++] =
            (ResolveRequest){.dso = (*dso)->files, .locations = resolved + next, .count = used.count};
        vec_foreach (raw, &used) {
            resolved[next].address = raw->address;
            final_of_raw[raw->raw] = next++;
        }
    }
    vec_free(&used);
    return request_count;
}

void add_resolved_code(ProfileBuilder *builder, const ResolveRequest *requests, size_t count, Demangling *memory,
                       const SearchOptions *search, Binaries *binaries)
{
    AUTO_FREE uint32_t *dsos = indices_new(count);
    for (uint32_t i = 0; i < count; i++) {
        describe_dso(builder, dsos[i] = i, &requests[i]);
        vec_push(&binaries->of_dso, requests[i].dso);
    }
    Namer *namer = namer_new(builder);
    namer_add(namer, requests, dsos, count, memory);
    namer_free(namer);
    match_sources(builder, search, NULL);
}

void symbolize(Loader *loader, TaskQueue *queue, Binaries *binaries)
{
    const Machine *machine = loader->machine;
    AUTO_FREE uint32_t *final_of_raw = indices_new(machine->locations.count);
    AUTO_FREE ResolvedLocation *resolved = xcalloc(machine->locations.count, sizeof *resolved);
    AUTO_FREE ResolveRequest *requests = xcalloc(machine->dsos.count, sizeof *requests);
    size_t count = list_locations(machine, &loader->tables.stacks, final_of_raw, resolved, requests);
    ResolvedStrings store = {0};
    Progress *progress = loader->options->search.progress;
    SharedBinaries *shared = loader->options->shared;
    if (shared)
        resolve_with_shared(shared, requests, count, queue, progress, &store);
    else
        resolve_locations(requests, count, queue, progress, &store);
    stack_tree_renumber(&loader->tables.stacks, final_of_raw);
    builder_adopt_samples(loader->builder, &loader->tables);
    add_resolved_code(loader->builder, requests, count, shared ? shared_demangling(shared) : NULL,
                      &loader->options->search, binaries);
    add_python_lines(loader->builder, 0, &loader->options->search);
    resolved_strings_free(&store);
}
