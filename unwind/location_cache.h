/* One thread's quick way from runtime addresses to their locations and rules. Private to unwind/. */
#pragma once

#include "unwind/compile_rule.h"
#include "unwind/machine.h"

enum { KNOWN_SPACES = 256, KNOWN_RANGES = 12, KNOWN_ADDRESS_BITS = 11 };

/* The ranges of one address space that frames lay in lately. */
typedef struct {
    Space space;
    uint32_t found; /* so far; the oldest are overwritten */
    MappedRange ranges[KNOWN_RANGES];
} KnownSpace;

/* A runtime address that a dump led to lately. */
typedef struct {
    uint64_t address;
    Space space;
    RawLocation *location;
    const Rule *rule;
} KnownAddress;

/* Runs of words, each a count and then that many addresses, by the question that they answer. */
typedef struct {
    Interner questions;
    IndexVec starts;
    WordVec answers;
} AnswerCache;

typedef struct LocationCache {
    Machine *machine;
    Interner rules; /* other threads use them too, so all caches are freed together */
    KnownSpace user_spaces[KNOWN_SPACES], kernel_space;
    KnownAddress addresses[1 << KNOWN_ADDRESS_BITS];
    AnswerCache tail_calls, direct_callers;
} LocationCache;

/* And the addresses and answers. */
void location_cache_forget_ranges(LocationCache *cache);

/* If the question is new, the caller must append its answer. */
bool answer_cache_is_new(AnswerCache *cache, const void *question, size_t size, size_t *start);

const MappedRange *location_cache_add_range(LocationCache *cache, KnownSpace *known, Space space, uint64_t address);

static inline const MappedRange *cached_range(LocationCache *cache, Space space, bool is_kernel, uint64_t address)
{
    KnownSpace *known =
        is_kernel ? &cache->kernel_space : &cache->user_spaces[space * 0x9e3779b1U / (UINT32_MAX / KNOWN_SPACES + 1)];
    const MappedRange *range = known->ranges,
                      *end = range + (known->space == space ? MIN(known->found, KNOWN_RANGES) : 0);
    while (range < end && !mapped_range_has(range, address))
        range++;
    return range == end ? location_cache_add_range(cache, known, space, address) : range;
}

static inline RawLocation *cached_location(LocationCache *cache, Space space, bool is_kernel, uint64_t address)
{
    const MappedRange *range = cached_range(cache, space, is_kernel, address);
    return raw_locations_find(&cache->machine->locations, range->dso, address - range->bias);
}

/* NULL if the location has no binary, or is generated code without CFI. */
static inline const Rule *cached_rule(LocationCache *cache, const Arch *arch, RawLocation *location)
{
    const Rule *rule = atomic_load_explicit(&location->rule, memory_order_acquire);
    const ElfFile *binary = rule ? NULL : binary_of(location->dso);
    if (binary && binary->header.e_machine == arch->elf_machine)
        location->rule = rule = rule_compile(arch, location->dso->files, location->address, &cache->rules);
    return rule && rule->kind == RULE_NO_CFI && location->dso->files->recorded.kind == DSO_JIT ? NULL : rule;
}

/* Both of a user address, in one read of memory that is this thread's alone. It lasts until the next call. */
static inline const KnownAddress *cached_address(LocationCache *cache, const Arch *arch, Space space, uint64_t address)
{
    KnownAddress *known = &cache->addresses[address * 0x9e3779b97f4a7c15U >> (64 - KNOWN_ADDRESS_BITS)];
    if (known->address != address || known->space != space || !known->rule) {
        RawLocation *location = cached_location(cache, space, false, address);
        *known = (KnownAddress){address, space, location, cached_rule(cache, arch, location)};
    }
    return known;
}
