#include "model/load/code/symbolize.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/code/binary_reuse.h"
#include "model/load/code/frames.h"
#include "model/load/code/python_lines.h"
#include "model/load/sum/match_sources.h"
#include "symbols/kernel.h"

static char *dso_name(const DsoFiles *files)
{
    if (files->recorded.kind == DSO_JIT && !dso_is_python(&files->recorded))
        return xprintf("[JIT] pid %d", files->recorded.origin.pid);
    return files->recorded.kind == DSO_MODULE ? kernel_module_name(files->recorded.path)
                                              : xstrdup(path_base(files->recorded.path));
}

/* Its pages are read as they are needed, so some may have been the old file's and some the new one's. */
static void warn_if_changed(const ElfFile *file, Profile *draft)
{
    if (file && !elf_file_is_unchanged(file))
        warnings_add(&draft->warnings, "%s changed while it was read, so its names, lines and callers may be wrong",
                     file->path);
}

void describe_dso(Profile *draft, uint32_t index, const ResolveRequest *request)
{
    DsoFiles *files = request->dso;
    const ElfFile *file = files->file, *dwarf_file = request->has_dwarf ? dso_dwarf_file(files) : NULL;
    warn_if_changed(file, draft);
    warn_if_changed(dwarf_file == file ? NULL : dwarf_file, draft);
    AUTO_FREE char *name = dso_name(files);
    AUTO_BUFFER tried = {0};
    vec_foreach (path, &files->report.tried)
        buffer_printf(&tried, "%s\n", *path);
    /* Pages such as [vsyscall] never have a file. */
    bool is_special =
        files->recorded.kind == DSO_FILE && *files->recorded.path == '[' && files->report.status == DSO_MISSING;
    builder_set_dso(draft, index,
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

/* Those that stacks use, which get their final numbers by DSO and address. */
static AddressLookup *list_locations(const Machine *machine, const StackTree *stacks, uint32_t *final_of_raw)
{
    AUTO_FREE bool *is_used = xcalloc(machine->locations.count, sizeof(bool));
    vec_foreach (stack, stacks)
        for (uint32_t node = 0; node < stack->depth - stack->shared; node++)
            is_used[stack->own[node]] = true;
    AddressLookup *lookup = lookup_new(machine->locations.count);
    vec_foreach (dso, &machine->dsos) {
        NumberedAddresses used = {0};
        vec_foreach (raw, &(*dso)->locations)
            if (is_used[(*raw)->id])
                vec_push(&used, (NumberedAddress){(*raw)->address, (*raw)->id});
        lookup_add(lookup, (ResolveRequest){.dso = (*dso)->files}, &used, final_of_raw);
    }
    return lookup;
}

void add_resolved_code(Profile *draft, AddressLookup *lookup, Demangling *memory, const SearchOptions *search,
                       Binaries *binaries)
{
    AUTO_FREE uint32_t *dsos = indices_new(lookup->requests.count);
    for (uint32_t i = 0; i < lookup->requests.count; i++) {
        describe_dso(draft, dsos[i] = i, &lookup->requests.items[i]);
        vec_push(&binaries->of_dso, lookup->requests.items[i].dso);
    }
    Namer *namer = namer_new(draft);
    namer_add(namer, lookup->requests.items, dsos, lookup->requests.count, memory);
    namer_free(namer);
    lookup_free(lookup);
    match_sources(draft, search, NULL);
}

void symbolize(Loader *loader, TaskQueue *queue, Binaries *binaries)
{
    const SearchOptions *search = &loader->options->search;
    SharedBinaries *shared = loader->options->shared;
    AUTO_FREE uint32_t *final_of_raw = indices_new(loader->machine->locations.count);
    AddressLookup *lookup = list_locations(loader->machine, &loader->tables.stacks, final_of_raw);
    if (shared)
        resolve_with_shared(shared, lookup, queue, search->progress);
    else
        lookup_resolve(lookup, queue, search->progress);
    stack_tree_renumber(&loader->tables.stacks, final_of_raw);
    builder_adopt_samples(loader->draft, &loader->tables);
    add_resolved_code(loader->draft, lookup, shared ? shared_demangling(shared) : NULL, search, binaries);
    add_python_lines(loader->draft, 0, search);
}
