#include "model/load/loader.h"

#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"
#include "model/load/frames.h"
#include "symbols/kernel.h"

typedef struct {
    uint64_t address, raw;
} UsedLocation;

static char *dso_name(const DsoFiles *binary)
{
    if (binary->kind == DSO_JIT)
        return xprintf("[JIT] pid %d", binary->origin.pid);
    return binary->kind == DSO_MODULE ? kernel_module_name(binary->path) : xstrdup(path_base(binary->path));
}

static Dso describe_dso(const ResolveRequest *request, Interner *strings)
{
    DsoFiles *binary = request->dso;
    const ElfFile *file = binary->file, *dwarf_file = request->has_dwarf ? dso_dwarf_file(binary) : NULL;
    AUTO_FREE char *name = dso_name(binary);
    AUTO_BUFFER tried = {0};
    vec_foreach (path, &binary->tried)
        buffer_printf(&tried, "%s\n", *path);
    /* Pages such as [vsyscall] never have a file. */
    bool is_special = binary->kind == DSO_FILE && *binary->path == '[';
    return (Dso){
        .path = intern_name(strings, binary->path),
        .name = intern_name(strings, name),
        .kind = (uint8_t)binary->kind,
        .status = (uint8_t)binary->status,
        .has_file = file,
        .has_dwarf = dwarf_file,
        .build_id = file ? file->build_id : binary->recorded_id,
        .modified = file ? (uint64_t)file->modified : 0,
        .problem = is_special ? NULL : intern_string(strings, binary->problem),
        .flaw = intern_string(strings, request->flaw),
        .tried = intern_string(strings, buffer_string(&tried)),
        .debug_path = dwarf_file ? intern_string(strings, dwarf_file->path) : NULL,
        .binary = binary,
    };
}

/* Numbers the locations that stacks use by DSO and address, and makes a request for each DSO that has any. */
static size_t list_places(const Machine *machine, const bool *location_is_used, uint32_t *final_of_raw,
                          ResolvedLocation *resolved, ResolveRequest *requests)
{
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

void symbolize(const bool *location_is_used, TaskQueue *queue, Profile *profile)
{
    const Machine *machine = profile->machine;
    AUTO_FREE uint32_t *final_of_raw = indices_new(machine->locations.count);
    AUTO_FREE ResolvedLocation *resolved = xcalloc(machine->locations.count, sizeof *resolved);
    AUTO_FREE ResolveRequest *requests = xcalloc(machine->dsos.count, sizeof *requests);
    size_t count = list_places(machine, location_is_used, final_of_raw, resolved, requests);
    ResolvedStrings store = {0};
    resolve_locations(requests, count, queue, profile->search->progress, &store);
    vec_foreach (stack, &profile->stacks)
        for (uint32_t i = 0, *entries = (uint32_t *)stack->locations; i < stack->depth; i++)
            entries[i] = final_of_raw[entries[i]];
    for (size_t i = 0; i < count; i++)
        vec_push(&profile->dsos, describe_dso(&requests[i], &profile->strings));
    build_frames(requests, count, profile);
    resolved_strings_free(&store);
}
