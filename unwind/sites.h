/* The addresses that stacks have led to, each kept once for all processes that map its binary. Any thread may ask. */
#pragma once

#include "base/map.h"
#include "unwind/rule.h"

/* One address of one binary. */
typedef struct {
    uint64_t address; /* ELF address; file offset if the file is missing; runtime address if there is no file */
    uint32_t id;      /* counts from 0, in no particular order */
    atomic_bool is_no_trampoline; /* known not to be */
    struct Image *image;
    _Atomic(const Rule *) rule;
} Site;

/* A binary with the addresses in it that were met so far. */
typedef struct Image {
    Binary *binary;
    uint32_t index;
    pthread_mutex_t lock;
    Map site_by_address;
    VEC(Site *) sites;
    Arena site_memory;
} Image;

enum { RECENT_SITE_BITS = 18 };

typedef struct {
    _Atomic(Site *) *recent; /* by hash, to be found without a lock */
    atomic_uint count;
} Sites;

void sites_init(Sites *sites);
void sites_free(Sites *sites);

/* Takes the binary over. */
Image *image_new(Binary *binary, uint32_t index);
void image_free(Image *image);

static inline bool site_is_at(const Site *site, const Image *image, uint64_t address)
{
    return site && site->address == address && site->image == image;
}

Site *sites_find_slowly(Sites *sites, Image *image, uint64_t address, size_t slot);

/* The site is made if it is new. */
static inline Site *sites_find(Sites *sites, Image *image, uint64_t address)
{
    size_t slot = (size_t)((address + (uintptr_t)image * 0x10001) * 0x9e3779b97f4a7c15U >> (64 - RECENT_SITE_BITS));
    Site *site = atomic_load_explicit(&sites->recent[slot], memory_order_acquire);
    return site_is_at(site, image, address) ? site : sites_find_slowly(sites, image, address, slot);
}
