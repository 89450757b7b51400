#include "unwind/sites.h"

#include "base/workers.h"

/* A site whose slot is taken may have one of the next few. */
enum { SLOT_CHOICES = 4 };

void sites_init(Sites *sites)
{
    sites->recent = xcalloc(1 << RECENT_SITE_BITS, sizeof *sites->recent);
}

void sites_free(Sites *sites)
{
    free((void *)sites->recent);
}

Image *image_new(Binary *binary, uint32_t index)
{
    Image image = {.binary = binary, .index = index, .lock = PTHREAD_MUTEX_INITIALIZER};
    return xmemdup(&image, sizeof image);
}

void image_free(Image *image)
{
    binary_free(image->binary);
    map_free(&image->site_by_address);
    vec_free(&image->sites);
    arena_free(&image->site_memory);
    free(image);
}

static Site *find_in_image(Sites *sites, Image *image, uint64_t address)
{
    lock_briefly(&image->lock);
    uint32_t index = map_intern(&image->site_by_address, address, 0, vec_next_index(&image->sites));
    if (index == image->sites.count) {
        Site site = {.address = address, .id = atomic_fetch_add(&sites->count, 1), .image = image};
        vec_push(&image->sites, arena_copy(&image->site_memory, &site, sizeof site));
    }
    Site *site = image->sites.items[index];
    pthread_mutex_unlock(&image->lock);
    return site;
}

Site *sites_find_slowly(Sites *sites, Image *image, uint64_t address, size_t slot)
{
    for (size_t choice = 0; choice < SLOT_CHOICES; choice++) {
        Site *site = atomic_load_explicit(&sites->recent[slot ^ choice], memory_order_acquire);
        if (site_is_at(site, image, address))
            return site;
        if (!site) {
            slot ^= choice;
            break;
        }
    }
    Site *site = find_in_image(sites, image, address);
    atomic_store_explicit(&sites->recent[slot], site, memory_order_release);
    return site;
}
