#include "model/load/live/places.h"

#include "base/limits.h"
#include "base/sort.h"

static uint32_t dso_number(Places *places, const DsoFiles *files)
{
    AUTO_BUFFER key = {0};
    bool is_jit = files->recorded.kind == DSO_JIT;
    const BuildId *id = !is_jit && dso_is_open(files) && files->file ? &files->file->build_id : &(BuildId){0};
    const uint64_t traits[] = {files->recorded.kind, id->size ? 0 : (uintptr_t)files};
    if (is_jit)
        buffer_printf(&key, "%d.%u", files->recorded.origin.pid, files->recorded.origin.variant);
    else
        vec_append(&key, traits, sizeof traits);
    vec_append(&key, id->bytes, id->size);
    buffer_add(&key, files->recorded.path);
    return intern(&places->dso_keys, key.items, key.count);
}

uint32_t places_dso(Places *places, DsoFiles *files)
{
    uint32_t dso = dso_number(places, files);
    if (dso == places->dsos.count) {
        files->holders++;
        vec_push(&places->dsos, (ResolveRequest){.dso = files});
    }
    return dso;
}

/* A jitdump only adds functions. In a map, a later entry may cover an earlier one. */
void places_renew(Places *places, DsoFiles *files)
{
    uint32_t dso = places_dso(places, files);
    ResolveRequest *known = &places->dsos.items[dso];
    if (known->dso == files)
        return;
    files->holders++;
    known->dso->holders--;
    *known = (ResolveRequest){.dso = files};
    vec_foreach (place, &places->all)
        if (place->dso == dso && !(files->jit_code && place->resolved.symbol))
            place->state = PLACE_NEW;
}

bool places_is_in_kernel(const Places *places, uint32_t place)
{
    return dso_kind_is_kernel(places->dsos.items[places->all.items[place].dso].dso->recorded.kind);
}

bool places_know_flaw(const Places *places, const DsoFiles *files)
{
    vec_foreach (known, &places->dsos)
        if (known->dso == files)
            return known->flaw;
    return false;
}

uint32_t places_find(Places *places, uint32_t dso, uint64_t address, double seconds)
{
    uint32_t place = map_intern(&places->by_address, address, dso, vec_next_index(&places->all));
    if (place == places->all.count)
        vec_push(&places->all, (Place){.resolved.address = address, .dso = dso});
    places->all.items[place].last_met = seconds;
    return place;
}

typedef struct {
    uint64_t key, place;
} Sorted;

static Lookup *list_in_order(const Places *places, uint32_t *numbers)
{
    VEC(Sorted) order = {0};
    for (uint32_t i = 0; i < places->all.count; i++)
        if (numbers[i] != NONE)
            vec_push(&order, (Sorted){places->all.items[i].resolved.address, i});
    sort_by_leading_key(order.items, order.count, sizeof(Sorted));
    vec_foreach (entry, &order)
        entry->key = places->all.items[entry->place].dso;
    sort_by_leading_key(order.items, order.count, sizeof(Sorted));

    Lookup *lookup = xcalloc(1, sizeof *lookup);
    vec_reserve(&lookup->locations, order.count);
    vec_foreach (entry, &order) {
        if (entry == order.items || entry->key != entry[-1].key) {
            ResolveRequest request = places->dsos.items[entry->key];
            request.locations = lookup->locations.items + lookup->locations.count;
            request.dso->holders++;
            vec_push(&lookup->requests, request);
        }
        vec_last(&lookup->requests).count++;
        numbers[entry->place] = vec_next_index(&lookup->locations);
        vec_push(&lookup->locations, places->all.items[entry->place].resolved);
    }
    vec_free(&order);
    return lookup;
}

Lookup *places_ask(Places *places, bool is_generated)
{
    AUTO_FREE uint32_t *numbers = NULL;
    vec_foreach (place, &places->all) {
        if (place->state != PLACE_NEW || (places->dsos.items[place->dso].dso->recorded.kind == DSO_JIT) != is_generated)
            continue;
        numbers = numbers ? numbers : indices_new(places->all.count);
        numbers[place - places->all.items] = 0;
        place->state = PLACE_ASKED;
    }
    if (!numbers)
        return NULL;
    Lookup *lookup = list_in_order(places, numbers);
    vec_foreach (location, &lookup->locations)
        *location = (ResolvedLocation){.address = location->address};
    if (is_generated)
        return lookup;
    lookup->room_to_keep = LIMIT_KEPT_DWARF;
    vec_foreach (known, &places->dsos)
        lookup->room_to_keep -= MIN(lookup->room_to_keep, dso_kept_dwarf_size(known->dso));
    vec_foreach (request, &lookup->requests)
        request->room_to_keep_dwarf = &lookup->room_to_keep;
    return lookup;
}

void lookup_run(Lookup *lookup, Progress *progress)
{
    TaskQueue queue = task_queue_new(1);
    resolve_locations(lookup->requests.items, lookup->requests.count, &queue, progress, &lookup->strings);
    vec_foreach (request, &lookup->requests)
        if (dso_kept_dwarf_size(request->dso) > LIMIT_KEPT_DWARF)
            dso_drop_kept_dwarf(request->dso);
}

static const SourceFile *keep_file(Interner *strings, const SourceFile *file)
{
    if (!file)
        return NULL;
    SourceFile kept = {intern_string(strings, file->path),
                       file->checksum ? interned(strings, intern(strings, file->checksum, sizeof(Md5))) : NULL};
    return interned(strings, intern(strings, &kept, sizeof kept));
}

static void add_host(Places *places, const Place *place)
{
    const ResolvedLocation *resolved = &place->resolved;
    const Scope *host = resolved->scope_count ? &resolved->scopes[resolved->scope_count - 1] : NULL;
    uint32_t next = vec_next_index(&places->hosts);
    if (!host || !host->name || map_intern(&places->host_by_start, resolved->start, place->dso, next) != next)
        return;
    Scope function = {host->name, host->identity, host->static_in, .start_line = host->start_line};
    vec_push(&places->hosts, arena_copy(&places->strings.arena, &function, sizeof function));
}

static void set_resolved(Places *places, Place *place, ResolvedLocation resolved)
{
    Interner *strings = &places->strings;
    Scope *scopes = arena_copy(&strings->arena, resolved.scopes, resolved.scope_count * sizeof *scopes);
    for (Scope *scope = scopes; scope < scopes + resolved.scope_count; scope++)
        *scope = (Scope){intern_string(strings, scope->name),
                         intern_string(strings, scope->identity),
                         intern_string(strings, scope->static_in),
                         keep_file(strings, scope->file),
                         scope->line,
                         scope->start_line};
    resolved.scopes = scopes;
    resolved.symbol = intern_string(strings, resolved.symbol);
    resolved.symbol_origin = intern_string(strings, resolved.symbol_origin);
    place->resolved = resolved;
    add_host(places, place);
}

static void learn_of_dso(ResolveRequest *known, const ResolveRequest *answer)
{
    known->has_dwarf = answer->has_dwarf;
    if (answer->flaw) {
        known->flaw = answer->flaw;
        known->fix = answer->fix;
    }
}

void places_learn(Places *places, Lookup *lookup)
{
    vec_foreach (request, &lookup->requests) {
        uint32_t dso = places_dso(places, request->dso);
        if (places->dsos.items[dso].dso != request->dso) /* it was renewed meanwhile */
            continue;
        learn_of_dso(&places->dsos.items[dso], request);
        for (size_t i = 0; i < request->count; i++) {
            uint32_t place = map_get(&places->by_address, request->locations[i].address, dso);
            if (place == NONE)
                continue;
            set_resolved(places, &places->all.items[place], request->locations[i]);
            places->all.items[place].state = PLACE_RESOLVED;
        }
    }
    lookup_free(lookup);
}

/* With the function of a neighbour, it joins that one's row. */
static void give_function(Places *places, Place *place)
{
    ResolvedLocation *resolved = &place->resolved;
    ResolveRequest *known = &places->dsos.items[place->dso];
    if (!resolved->start && !resolved->end) {
        resolve_symbol(resolved, known->dso, &places->strings);
        known->has_dwarf = known->has_dwarf || dso_dwarf_file(known->dso);
    }
    uint32_t host = map_get(&places->host_by_start, resolved->start, place->dso);
    if (host != NONE) {
        resolved->scopes = places->hosts.items[host];
        resolved->scope_count = 1;
    }
}

Lookup *places_list(Places *places, uint32_t *numbers)
{
    for (uint32_t i = 0; i < places->all.count; i++)
        if (numbers[i] != NONE && places->all.items[i].state != PLACE_RESOLVED)
            give_function(places, &places->all.items[i]);
    return list_in_order(places, numbers);
}

void lookup_free(Lookup *lookup)
{
    vec_foreach (request, &lookup->requests)
        request->dso->holders--;
    vec_free(&lookup->requests);
    vec_free(&lookup->locations);
    resolved_strings_free(&lookup->strings);
    free(lookup);
}

void places_forget(Places *places, uint32_t *numbers, double met_before)
{
    Places kept = {0};
    AUTO_FREE uint32_t *dsos = indices_new(places->dsos.count);
    for (uint32_t i = 0; i < places->all.count; i++) {
        const Place *old = &places->all.items[i];
        if (numbers[i] == NONE && old->last_met < met_before)
            continue;
        if (dsos[old->dso] == NONE) {
            dsos[old->dso] = places_dso(&kept, places->dsos.items[old->dso].dso);
            learn_of_dso(&kept.dsos.items[dsos[old->dso]], &places->dsos.items[old->dso]);
        }
        numbers[i] = places_find(&kept, dsos[old->dso], old->resolved.address, old->last_met);
        kept.all.items[numbers[i]].state = old->state;
        set_resolved(&kept, &kept.all.items[numbers[i]], old->resolved);
    }
    places_free(places);
    *places = kept;
}

void places_free(Places *places)
{
    vec_foreach (known, &places->dsos)
        known->dso->holders--;
    vec_free(&places->all);
    map_free(&places->by_address);
    vec_free(&places->dsos);
    interner_free(&places->dso_keys);
    vec_free(&places->hosts);
    map_free(&places->host_by_start);
    interner_free(&places->strings);
}
