#include "model/load/loader.h"

#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"
#include "model/load/frames.h"
#include "symbols/kernel.h"

typedef struct {
    uint64_t address, site;
} UsedSite;

static char *dso_name(const Binary *binary)
{
    if (binary->kind == BINARY_JIT)
        return xprintf("[JIT] pid %d", binary->pid);
    return binary->kind == BINARY_MODULE ? kernel_module_name(binary->path) : xstrdup(path_base(binary->path));
}

static Dso describe_dso(const Request *request, Interner *strings)
{
    Binary *binary = request->binary;
    const ElfFile *file = binary->file, *dwarf_file = request->has_dwarf ? binary_dwarf_file(binary) : NULL;
    AUTO_FREE char *name = dso_name(binary);
    AUTO_BUFFER tried = {0};
    vec_foreach (path, &binary->tried)
        buffer_printf(&tried, "%s\n", *path);
    /* Pages such as [vsyscall] never have a file. */
    bool is_special = binary->kind == BINARY_FILE && *binary->path == '[';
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

/* Numbers the sites that stacks use by image and address, and makes a request for each image that has any. */
static size_t list_places(const Machine *machine, const bool *site_is_used, uint32_t *location_of_site, Place *places,
                          Request *requests)
{
    VEC(UsedSite) used = {0};
    size_t request_count = 0;
    uint32_t next = 0;
    vec_foreach (image, &machine->images) {
        used.count = 0;
        vec_foreach (site, &(*image)->sites)
            if (site_is_used[(*site)->id])
                vec_push(&used, (UsedSite){(*site)->address, (*site)->id});
        if (!used.count)
            continue;
        sort_by_leading_key(used.items, used.count, sizeof(UsedSite));
        requests[request_count++] = (Request){.binary = (*image)->binary, .places = places + next, .count = used.count};
        vec_foreach (site, &used) {
            places[next].address = site->address;
            location_of_site[site->site] = next++;
        }
    }
    vec_free(&used);
    return request_count;
}

void symbolize(const bool *site_is_used, TaskQueue *queue, Profile *profile)
{
    const Machine *machine = profile->machine;
    AUTO_FREE uint32_t *location_of_site = indices_new(machine->sites.count);
    AUTO_FREE Place *places = xcalloc(machine->sites.count, sizeof *places);
    AUTO_FREE Request *requests = xcalloc(machine->images.count, sizeof *requests);
    size_t count = list_places(machine, site_is_used, location_of_site, places, requests);
    PlaceStore store = {0};
    resolve_places(requests, count, queue, profile->search->progress, &store);
    vec_foreach (stack, &profile->stacks)
        for (uint32_t i = 0, *entries = (uint32_t *)stack->locations; i < stack->depth; i++)
            entries[i] = location_of_site[entries[i]];
    for (size_t i = 0; i < count; i++)
        vec_push(&profile->dsos, describe_dso(&requests[i], &profile->strings));
    build_frames(requests, count, profile);
    place_store_free(&store);
}
