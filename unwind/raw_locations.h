/* The addresses that stacks have led to, each kept once for all processes that map its binary. Any thread may ask. */
#pragma once

#include "base/map.h"
#include "symbols/call_sites.h"
#include "unwind/rule.h"

/* One address of one binary. */
typedef struct {
    uint64_t address;  /* ELF address; file offset if the file is missing; runtime address if there is no file */
    uint32_t id;       /* counts from 0, in no particular order */
    atomic_uchar role; /* in chains; 0 until it is known */
    atomic_uint function, usual_callee; /* see tail_calls.c; 0 until they are known */
    struct MappedDso *dso;
    _Atomic(const Rule *) rule;
} RawLocation;

/* A binary with the addresses in it that were met so far. */
typedef struct MappedDso {
    DsoFiles *files;
    uint32_t index;
    pthread_mutex_t lock;
    Map location_by_address;
    VEC(RawLocation *) locations;
    Arena location_memory;
    CallSites *call_sites; /* made when first needed */
    uint64_t read_size;    /* of a live JIT's files, when they were last read */
    bool is_of_uprobes;    /* the page where the kernel keeps its trampoline, and runs what probes displaced */
    bool is_of_jvm;        /* generated code in a process that has libjvm.so */
    bool is_followed;      /* its jitdump is, so it must stay even if no space leads to it yet */
} MappedDso;

enum { RECENT_LOCATION_BITS = 18 };

typedef struct {
    _Atomic(RawLocation *) *recent; /* by hash, to be found without a lock */
    atomic_uint count;
} RawLocations;

void raw_locations_init(RawLocations *locations);
void raw_locations_free(RawLocations *locations);

/* The DSO's addresses get new locations when they are next met. No unwinder may be at work. */
void raw_locations_forget(RawLocations *locations, MappedDso *const *dsos, size_t count);

MappedDso *mapped_dso_new(DsoFiles *files, uint32_t index);
void mapped_dso_free(MappedDso *dso);
CallSites *mapped_dso_call_sites(MappedDso *dso, const DsoFileSet *others);
bool mapped_dso_has_locations(MappedDso *dso);

/* For when it is freed, or gets other files. */
void mapped_dso_forget_call_sites(MappedDso *dso);

static inline bool raw_location_is_at(const RawLocation *location, const MappedDso *dso, uint64_t address)
{
    return location && location->address == address && location->dso == dso;
}

static inline size_t raw_location_slot(const MappedDso *dso, uint64_t address)
{
    return (size_t)((address + (uintptr_t)dso * 0x10001) * 0x9e3779b97f4a7c15U >> (64 - RECENT_LOCATION_BITS));
}

/* Most often the location, if it was met before; otherwise another, or NULL. */
static inline RawLocation *raw_locations_guess(const RawLocations *locations, const MappedDso *dso, uint64_t address)
{
    return atomic_load_explicit(&locations->recent[raw_location_slot(dso, address)], memory_order_acquire);
}

RawLocation *raw_locations_find_slowly(RawLocations *locations, MappedDso *dso, uint64_t address);

/* The location is made if it is new. */
static inline RawLocation *raw_locations_find(RawLocations *locations, MappedDso *dso, uint64_t address)
{
    RawLocation *location = raw_locations_guess(locations, dso, address);
    return raw_location_is_at(location, dso, address) ? location : raw_locations_find_slowly(locations, dso, address);
}

/* The bounds of the function around a location, from its symbol or its CFI. */
bool location_function(const RawLocation *location, Range *range);

/* A separate debug file may stand in for the binary, but it has neither code nor .eh_frame. */
static inline const ElfFile *binary_of(const MappedDso *dso)
{
    const ElfFile *file = dso->files->file;
    return file && !file->lacks_code ? file : NULL;
}

/* Runtime addresses that lie in one DSO, all at the same distance from their addresses within it. */
typedef struct {
    uint64_t first, last;
    uint64_t bias; /* runtime address minus address within */
    MappedDso *dso;
} MappedRange;

static inline bool mapped_range_has(const MappedRange *range, uint64_t address)
{
    return address - range->first <= range->last - range->first;
}

bool dso_is_jvm(const DsoFiles *files);
