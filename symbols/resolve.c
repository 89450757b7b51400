#include "symbols/resolve.h"

#include "base/file.h"
#include "base/isolate.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/workers.h"
#include "symbols/cfi.h"
#include "symbols/libbfd.h"
#include "symbols/locate.h"
#include "symbols/scopes.h"

#include <dwarf.h>

/* Binaries are taken in batches, so that memory holds the inflated DWARF of only a few. */
enum { BATCH_BINARIES = 64, BATCH_BYTES = 64 << 20 };

typedef struct {
    DwarfHandle own, shared;
    bool is_open;
} Handles;

typedef struct Unit Unit;

/* One request while it is worked on. */
typedef struct {
    Request *request;
    const ElfFile *dwarf_file;
    ElfFile *dwz_file;
    DwarfImage *image, *dwz_image;
    Handles *handles; /* one for each worker */
    VEC(Unit) units;
    atomic_bool lacks_dwo, lacks_lines, was_cancelled;
} Job;

struct Unit {
    Job *job;
    Dwarf_Off offset;
    uint64_t size;
    WantedVec wanted;
};

typedef struct {
    Job *jobs;
    size_t job_count, workers;
    VEC(Inflation *) inflations;
    VEC(Unit *) units;
    Progress *progress;
    PlaceStore *store;
} Batch;

static void find_debug_files(void *context, size_t index, size_t worker)
{
    (void)worker;
    Job *job = (Job *)context + index;
    job->dwarf_file = binary_dwarf_file(job->request->binary);
    job->request->has_dwarf = job->dwarf_file;
}

static size_t add_image(Batch *batch, const ElfFile *file, DwarfImage **image)
{
    *image = file ? dwarf_image_new(file, DWARF_FOR_SOURCES) : NULL;
    size_t bytes = 0;
    for (size_t i = 0; *image && i < (*image)->inflations.count; i++) {
        vec_push(&batch->inflations, &(*image)->inflations.items[i]);
        bytes += vec_last(&batch->inflations)->size;
    }
    return bytes;
}

/* Returns how many bytes will be inflated. */
static size_t start_job(Batch *batch, Job *job)
{
    job->handles = xcalloc(batch->workers, sizeof *job->handles);
    job->was_cancelled = job->dwarf_file && progress_cancelled(batch->progress);
    if (job->was_cancelled)
        job->dwarf_file = NULL;
    if (!job->dwarf_file)
        return 0;
    job->dwz_file = locate_dwz_file(job->request->binary, job->dwarf_file);
    if (!job->dwz_file && elf_file_section(job->dwarf_file, ".gnu_debugaltlink"))
        job->request->flaw = "the dwz file that its debug information shares is missing";
    return add_image(batch, job->dwarf_file, &job->image) + add_image(batch, job->dwz_file, &job->dwz_image);
}

static const char *without_version(const Binary *binary, const char *name, Interner *strings)
{
    const char *at = binary->kind == BINARY_JIT ? NULL : strchr(name, '@');
    size_t length = at && !text_equal(at, "@plt") ? (size_t)(at - name) : strlen(name);
    return interned(strings, intern(strings, name, MIN(length, LIMIT_NAME_READ)));
}

static void find_symbols(const Request *request, Interner *strings)
{
    for (Place *place = request->places; place < request->places + request->count; place++) {
        const Symbol *symbol = binary_symbol(request->binary, place->address);
        Range range = {place->address, place->address + 1};
        if (symbol) {
            range = (Range){symbol->start, symbol->end};
            place->symbol = without_version(request->binary, symbol->name, strings);
            place->symbol_origin = intern_string(strings, symbol->origin);
        } else {
            cfi_range(request->binary, place->address, &range);
        }
        place->start = range.start;
        place->end = range.end;
    }
}

/* Inflations come first and biggest first, as one of them is often the longest task of all. */
static void inflate_or_find_symbols(void *context, size_t index, size_t worker)
{
    Batch *batch = context;
    if (index < batch->inflations.count)
        inflation_run(batch->inflations.items[index]);
    else
        find_symbols(batch->jobs[index - batch->inflations.count].request, &batch->store->items[worker]);
}

static Dwarf *dwarf_for(Job *job, size_t worker)
{
    Handles *handles = &job->handles[worker];
    if (!handles->is_open) {
        *handles = (Handles){dwarf_handle_open(job->image), dwarf_handle_open(job->dwz_image), true};
        if (handles->own.dwarf && handles->shared.dwarf)
            dwarf_setalt(handles->own.dwarf, handles->shared.dwarf);
    }
    return handles->own.dwarf;
}

typedef struct {
    WantedVec all;
    Unit unit;
} Sorting;

/* Every unit that had a copy of an inline function claims the one that the linker kept: the first is its source. */
static void give_to_unit(void *context, size_t first, size_t end)
{
    Sorting *sorting = context;
    for (Wanted *wanted = &sorting->all.items[first]; wanted < &sorting->all.items[end]; wanted++) {
        if (wanted->place)
            vec_push(&sorting->unit.wanted, *wanted);
        wanted->place = NULL;
    }
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const Wanted *)a)->address, ((const Wanted *)b)->address);
}

/* The units' own ranges are used because clang writes no .debug_aranges. */
static void sort_into_units(void *context, size_t index, size_t worker)
{
    Job *job = &((Batch *)context)->jobs[index];
    Dwarf *dwarf = dwarf_for(job, worker);
    if (!dwarf)
        return;
    Sorting sorting = {0};
    for (size_t i = 0; i < job->request->count; i++)
        vec_push(&sorting.all, (Wanted){job->request->places[i].address, &job->request->places[i]});
    size_t header_size;
    for (Dwarf_Off at = 0, next; dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        Dwarf_Die die;
        sorting.unit = (Unit){.job = job, .offset = at + header_size, .size = next - at};
        if (dwarf_offdie(dwarf, sorting.unit.offset, &die))
            scopes_match_ranges(&die, &sorting.all, give_to_unit, &sorting);
        vec_sort(&sorting.unit.wanted, compare_addresses);
        if (sorting.unit.wanted.count)
            vec_push(&job->units, sorting.unit);
    }
    vec_free(&sorting.all);
}

static bool is_built_as(const char *directory, const char *name, const char *real_path)
{
    AUTO_FREE char *as_built = path_join(*name == '/' ? NULL : directory, name), *real = realpath(as_built, NULL);
    return text_equal(real, real_path);
}

/* libdw looks for a .dwo file only where it was built, so the skeleton is told where we found it. Where
 * that cannot be done, libdw must not be left to open whatever lies at the old place. */
static bool find_split_tree(Job *job, Dwarf_Die *unit, Dwarf_Die *tree)
{
    Dwarf_Attribute name;
    *tree = *unit;
    if (!dwarf_attr(unit, DW_AT_dwo_name, &name) && !dwarf_attr(unit, DW_AT_GNU_dwo_name, &name))
        return true;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){0})),
               *text = dwarf_formstring(&name);
    AUTO_FREE char *path = text ? locate_dwo_file(job->request->binary, job->dwarf_file, text, directory) : NULL;
    if (!path)
        return false;
    if (!dwarf_image_replace_string(job->image, unit, &name, path) && !is_built_as(directory, text, path))
        return false;
    Dwarf_Die split = {0};
    if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.cu)
        return false;
    *tree = split;
    return true;
}

static void resolve_unit(void *context, size_t index, size_t worker)
{
    Batch *batch = context;
    Unit *unit = batch->units.items[index];
    Dwarf_Die die, tree;
    if (progress_cancelled(batch->progress))
        unit->job->was_cancelled = true;
    if (unit->job->was_cancelled || !dwarf_offdie(dwarf_for(unit->job, worker), unit->offset, &die))
        return;
    if (!find_split_tree(unit->job, &die, &tree))
        unit->job->lacks_dwo = true;
    bool needs_lines = !unit->job->request->binary->target->search->skips_lines;
    if (!scopes_find(&die, &tree, unit->job->image, needs_lines, &unit->wanted, &batch->store->items[worker]))
        unit->job->lacks_lines = true;
    progress_advance(batch->progress, unit->size);
}

typedef struct {
    Request *request;
    const char *path;
    Interner *strings;
} SecondTry;

static void adopt_line(SecondTry *second, size_t index, const char *path, uint32_t line)
{
    Place *place = &second->request->places[index];
    if (place->scope_count && place->scopes[0].file)
        return;
    Arena *arena = &second->strings->arena;
    Scope *scopes = place->scope_count ? arena_copy(arena, place->scopes, place->scope_count * sizeof(Scope))
                                       : arena_alloc(arena, sizeof(Scope));
    scopes[0].file = arena_copy(arena, &(SourceFile){intern_string(second->strings, path), NULL}, sizeof(SourceFile));
    scopes[0].line = line;
    place->scopes = scopes;
    place->scope_count = MAX(place->scope_count, 1);
}

static void note_line(void *answer, size_t index, const char *path, uint32_t line)
{
    buffer_add_varint(answer, index);
    buffer_add_varint(answer, line);
    buffer_printf(answer, "%.*s%c", LIMIT_NAME_READ, path, 0);
}

static void find_lines(void *context, size_t errand, Buffer *answer)
{
    (void)errand;
    const SecondTry *second = context;
    AUTO_FREE uint64_t *addresses = xcalloc(second->request->count, sizeof *addresses);
    for (size_t i = 0; i < second->request->count; i++)
        addresses[i] = second->request->places[i].address;
    libbfd_find_lines(second->path, addresses, second->request->count, note_line, answer);
}

static void adopt_lines(void *context, size_t errand, Cursor answer)
{
    (void)errand;
    SecondTry *second = context;
    while (cursor_left(&answer)) {
        uint64_t index = cursor_varint(&answer), line = cursor_varint(&answer);
        const uint8_t *path = cursor_take(&answer, strnlen((const char *)answer.at, cursor_left(&answer)) + 1);
        if (path && index < second->request->count)
            adopt_line(second, (size_t)index, (const char *)path, (uint32_t)line);
    }
}

/* libbfd reads all of a file's DWARF for one question, so it is asked only where libdw has failed: mostly of damaged
 * files, which it may not survive. It would follow the link to a dwz file without any check. */
static void ask_libbfd_for_lines(Job *job, Interner *strings)
{
    SecondTry second = {job->request, job->dwarf_file->path, strings};
    if (second.path && !elf_file_section(job->dwarf_file, ".gnu_debugaltlink"))
        isolate(1, LIMIT_SECOND_TRY_MILLISECONDS, find_lines, adopt_lines, &second);
}

static void finish_job(void *context, size_t index, size_t worker)
{
    Batch *batch = context;
    Job *job = &batch->jobs[index];
    for (size_t i = 0; i < job->request->count; i++)
        if (job->request->places[i].is_cut)
            job->request->flaw = "its inline chains are deeper than the limit, so their outer calls are left out";
    if (job->was_cancelled)
        job->request->flaw = "loading was cancelled before all its inline frames and lines were read";
    if (job->lacks_dwo)
        job->request->flaw = "a .dwo file with its inline frames is missing or of another build";
    if (job->dwarf_file && (job->lacks_lines || !dwarf_for(job, worker)))
        job->request->flaw = "its debug information is damaged, too big, or of an unknown form";
    for (Handles *handles = job->handles; handles < job->handles + batch->workers; handles++) {
        dwarf_handle_close(&handles->own);
        dwarf_handle_close(&handles->shared);
    }
    vec_foreach (unit, &job->units)
        vec_free(&unit->wanted);
    vec_free(&job->units);
    free(job->handles);
    dwarf_image_free(job->image);
    dwarf_image_free(job->dwz_image);
    elf_file_close(job->dwz_file);
}

static int biggest_inflation_first(const void *a, const void *b)
{
    return COMPARE((*(Inflation *const *)b)->size, (*(Inflation *const *)a)->size);
}

static int biggest_unit_first(const void *a, const void *b)
{
    return COMPARE((*(Unit *const *)b)->size, (*(Unit *const *)a)->size);
}

static void run_batch(Batch *batch)
{
    progress_begin(batch->progress, "Reading symbols", 0);
    vec_sort(&batch->inflations, biggest_inflation_first);
    workers_run(batch->workers, batch->inflations.count + batch->job_count, inflate_or_find_symbols, batch);
    workers_run(batch->workers, batch->job_count, sort_into_units, batch);
    uint64_t bytes = 0;
    for (Job *job = batch->jobs; job < batch->jobs + batch->job_count; job++) {
        elf_file_release_pages(job->dwarf_file);
        vec_foreach (unit, &job->units) {
            vec_push(&batch->units, unit);
            bytes += unit->size;
        }
    }
    progress_begin(batch->progress, "Finding inline frames", bytes);
    vec_sort(&batch->units, biggest_unit_first);
    workers_run(batch->workers, batch->units.count, resolve_unit, batch);
    for (Job *job = batch->jobs; job < batch->jobs + batch->job_count; job++)
        if (job->lacks_lines)
            ask_libbfd_for_lines(job, batch->store->items);
    workers_run(batch->workers, batch->job_count, finish_job, batch);
    vec_free(&batch->inflations);
    vec_free(&batch->units);
}

void resolve_places(Request *requests, size_t count, size_t workers, Progress *progress, PlaceStore *store)
{
    while (store->count < workers)
        vec_push(store, (Interner){0});
    AUTO_FREE Job *jobs = xcalloc(count, sizeof *jobs);
    for (size_t i = 0; i < count; i++)
        jobs[i].request = &requests[i];
    progress_begin(progress, "Finding debug files", 0);
    workers_run(workers, count, find_debug_files, jobs);
    for (size_t done = 0; done < count;) {
        Batch batch = {.jobs = jobs + done, .workers = workers, .progress = progress, .store = store};
        for (size_t bytes = 0; done < count && batch.job_count < BATCH_BINARIES && bytes < BATCH_BYTES;
             batch.job_count++)
            bytes += start_job(&batch, &jobs[done++]);
        run_batch(&batch);
    }
}

void place_store_free(PlaceStore *store)
{
    vec_foreach (strings, store)
        interner_free(strings);
    vec_free(store);
}
