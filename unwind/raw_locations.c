#include "unwind/raw_locations.h"

#include "base/file.h"
#include "base/text.h"
#include "base/workers.h"

/* A location whose slot is taken may have one of the next few. */
enum { SLOT_CHOICES = 4 };

void raw_locations_init(RawLocations *locations)
{
    locations->recent = xcalloc(1 << RECENT_LOCATION_BITS, sizeof *locations->recent);
}

void raw_locations_free(RawLocations *locations)
{
    free((void *)locations->recent);
}

MappedDso *mapped_dso_new(DsoFiles *files, uint32_t index)
{
    MappedDso dso = {.files = files, .index = index, .lock = PTHREAD_MUTEX_INITIALIZER};
    dso.is_of_uprobes = text_equal(files->recorded.path, UPROBES_PATH);
    files->holders++;
    return xmemdup(&dso, sizeof dso);
}

static void free_locations(MappedDso *dso)
{
    map_free(&dso->location_by_address);
    vec_free(&dso->locations);
    arena_free(&dso->location_memory);
}

bool mapped_dso_has_locations(MappedDso *dso)
{
    lock_briefly(&dso->lock);
    bool has_any = dso->locations.count;
    pthread_mutex_unlock(&dso->lock);
    return has_any;
}

CallSites *mapped_dso_call_sites(MappedDso *dso, const DsoFileSet *others)
{
    lock_briefly(&dso->lock);
    if (!dso->call_sites)
        dso->call_sites = call_sites_new(dso->files, others);
    pthread_mutex_unlock(&dso->lock);
    return dso->call_sites;
}

void mapped_dso_forget_call_sites(MappedDso *dso)
{
    call_sites_free(dso->call_sites);
    dso->call_sites = NULL;
}

void mapped_dso_free(MappedDso *dso)
{
    mapped_dso_forget_call_sites(dso);
    free_locations(dso);
    free(dso);
}

void raw_locations_forget(RawLocations *locations, MappedDso *const *dsos, size_t count)
{
    memset((void *)locations->recent, 0, sizeof *locations->recent << RECENT_LOCATION_BITS);
    for (size_t i = 0; i < count; i++)
        free_locations(dsos[i]);
}

static RawLocation *find_in_dso(RawLocations *locations, MappedDso *dso, uint64_t address)
{
    lock_briefly(&dso->lock);
    uint32_t index = map_intern(&dso->location_by_address, address, 0, vec_next_index(&dso->locations));
    if (index == dso->locations.count) {
        RawLocation location = {.address = address, .id = atomic_fetch_add(&locations->count, 1), .dso = dso};
        vec_push(&dso->locations, arena_copy(&dso->location_memory, &location, sizeof location));
    }
    RawLocation *location = dso->locations.items[index];
    pthread_mutex_unlock(&dso->lock);
    return location;
}

RawLocation *raw_locations_find_slowly(RawLocations *locations, MappedDso *dso, uint64_t address)
{
    size_t slot = raw_location_slot(dso, address);
    for (size_t choice = 0; choice < SLOT_CHOICES; choice++) {
        RawLocation *location = atomic_load_explicit(&locations->recent[slot ^ choice], memory_order_acquire);
        if (raw_location_is_at(location, dso, address))
            return location;
        if (!location) {
            slot ^= choice;
            break;
        }
    }
    RawLocation *location = find_in_dso(locations, dso, address);
    atomic_store_explicit(&locations->recent[slot], location, memory_order_release);
    return location;
}

bool location_function(const RawLocation *location, Range *range)
{
    const Symbol *symbol = dso_symbol(location->dso->files, location->address);
    if (symbol)
        *range = (Range){symbol->start, symbol->end};
    return symbol || dso_cfi_range(location->dso->files, location->address, range);
}

bool dso_is_jvm(const DsoFiles *files)
{
    return starts_with(path_base(files->recorded.path), "libjvm.so");
}
