#include "symbols/resolve.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/bfd_lines.h"
#include "symbols/cfi.h"
#include "symbols/debug_files.h"
#include "symbols/scopes.h"

#include <dwarf.h>

/* Binaries are taken in batches, so that memory holds the inflated DWARF of only a few. */
enum { BATCH_BINARIES = 64, BATCH_BYTES = 64 << 20 };

/* Each binary's sections are inflated, then its addresses are sorted into units, and then those are walked. The tasks
 * that others wait for go first, and among equals the big ones. */
typedef enum { WALKING = 1, NAMING, INFLATING, SORTING } Step;

static uint64_t urgency_of(Step step, uint64_t bytes)
{
    return ((uint64_t)step << 56) + bytes;
}

typedef struct {
    DwarfHandle own, shared;
    bool is_open;
} Handles;

typedef struct {
    Dwarf_Off offset;
    uint64_t size;
    WantedVec wanted;
} Unit;

/* One request while it is worked on. */
typedef struct {
    ResolveRequest *request;
    TaskQueue *queue;
    Progress *progress;
    ResolvedStrings *store;
    const ElfFile *dwarf_file;
    ElfFile *dwz_file;
    DwarfImage *image, *dwz_image;
    Handles *handles; /* one for each worker */
    VEC(Inflation *) inflations;
    VEC(Unit) units;
    atomic_size_t unfinished; /* tasks of the current step */
    atomic_bool lacks_dwo, lacks_lines, was_cancelled;
} Job;

static void find_debug_files(void *context, size_t index, size_t worker)
{
    (void)worker;
    Job *job = (Job *)context + index;
    job->dwarf_file = dso_dwarf_file(job->request->dso);
    job->request->has_dwarf = job->dwarf_file;
}

static const char *without_version(const DsoFiles *dso, const char *name, Interner *strings)
{
    const char *at = dso->kind == DSO_JIT ? NULL : strchr(name, '@');
    size_t length = at && !text_equal(at, "@plt") ? (size_t)(at - name) : strlen(name);
    return interned(strings, intern(strings, name, MIN(length, LIMIT_NAME_READ)));
}

static void find_symbols(void *context, size_t index, size_t worker)
{
    (void)index;
    const Job *job = context;
    const ResolveRequest *request = job->request;
    Interner *strings = &job->store->items[worker];
    for (ResolvedLocation *location = request->locations; location < request->locations + request->count; location++) {
        const Symbol *symbol = dso_symbol(request->dso, location->address);
        Range range = {location->address, location->address + 1};
        if (symbol) {
            range = (Range){symbol->start, symbol->end};
            location->symbol = without_version(request->dso, symbol->name, strings);
            location->symbol_origin = intern_string(strings, symbol->origin);
        } else {
            cfi_range(request->dso, location->address, &range);
        }
        location->start = range.start;
        location->end = range.end;
    }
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
        if (wanted->location)
            vec_push(&sorting->unit.wanted, *wanted);
        wanted->location = NULL;
    }
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const Wanted *)a)->address, ((const Wanted *)b)->address);
}

/* The units' own ranges are used because clang writes no .debug_aranges. Returns how many units there are in all. */
static size_t sort_into_units(Job *job, Dwarf *dwarf)
{
    Sorting sorting = {0};
    for (size_t i = 0; i < job->request->count; i++)
        vec_push(&sorting.all, (Wanted){job->request->locations[i].address, &job->request->locations[i]});
    size_t header_size, count = 0;
    for (Dwarf_Off at = 0, next; dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        Dwarf_Die die;
        sorting.unit = (Unit){.offset = at + header_size, .size = next - at};
        if (dwarf_offdie(dwarf, sorting.unit.offset, &die))
            scopes_match_ranges(&die, &sorting.all, give_to_unit, &sorting);
        vec_sort(&sorting.unit.wanted, compare_addresses);
        if (sorting.unit.wanted.count)
            vec_push(&job->units, sorting.unit);
        count++;
    }
    vec_free(&sorting.all);
    return count;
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
    AUTO_FREE char *path = text ? locate_dwo_file(job->request->dso, job->dwarf_file, text, directory) : NULL;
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

static void walk_unit(Job *job, const Unit *unit, size_t worker)
{
    Dwarf_Die die, tree;
    if (progress_cancelled(job->progress))
        job->was_cancelled = true;
    if (job->was_cancelled || !dwarf_offdie(dwarf_for(job, worker), unit->offset, &die))
        return;
    if (!find_split_tree(job, &die, &tree))
        job->lacks_dwo = true;
    bool needs_lines = !job->request->dso->target->search->skips_lines;
    if (!scopes_find(&die, &tree, job->image, needs_lines, &unit->wanted, &job->store->items[worker]))
        job->lacks_lines = true;
    progress_advance(job->progress, unit->size);
}

static void finish_job(Job *job, size_t worker)
{
    for (size_t i = 0; i < job->request->count; i++)
        if (job->request->locations[i].is_cut)
            job->request->flaw = "its inline chains are deeper than the limit, so their outer calls are left out";
    if (job->was_cancelled)
        job->request->flaw = "loading was cancelled before all its inline frames and lines were read";
    if (job->lacks_dwo)
        job->request->flaw = "a .dwo file with its inline frames is missing or of another build";
    if (job->dwarf_file && (job->lacks_lines || !dwarf_for(job, worker)))
        job->request->flaw = "its debug information is damaged, too big, or of an unknown form";
    for (Handles *handles = job->handles; handles < job->handles + job->queue->workers; handles++) {
        dwarf_handle_close(&handles->own);
        dwarf_handle_close(&handles->shared);
    }
    vec_foreach (unit, &job->units)
        vec_free(&unit->wanted);
    vec_free(&job->units);
    vec_free(&job->inflations);
    free(job->handles);
    dwarf_image_free(job->image);
    dwarf_image_free(job->dwz_image);
    elf_file_close(job->dwz_file);
}

static void run_walk(void *context, size_t index, size_t worker)
{
    Job *job = context;
    walk_unit(job, &job->units.items[index], worker);
    if (!--job->unfinished)
        finish_job(job, worker);
}

static void run_sorting(void *context, size_t index, size_t worker)
{
    /* Each worker that joins in first has libdw list all units again, which costs as much as walking this much. */
    enum { BYTES_PER_LISTED_UNIT = 500 };
    (void)index;
    Job *job = context;
    elf_file_release_pages(job->dwarf_file);
    Dwarf *dwarf = dwarf_for(job, worker);
    uint64_t listed = dwarf ? sort_into_units(job, dwarf) : 0, bytes = 0;
    vec_foreach (unit, &job->units)
        bytes += unit->size;
    progress_extend(job->progress, bytes);
    if (bytes <= listed * BYTES_PER_LISTED_UNIT) {
        vec_foreach (unit, &job->units)
            walk_unit(job, unit, worker);
        finish_job(job, worker);
        return;
    }
    size_t count = job->units.count; /* the last walk frees the units */
    job->unfinished = count;
    for (size_t i = 0; i < count; i++)
        task_queue_add(job->queue, (QueuedTask){urgency_of(WALKING, job->units.items[i].size), run_walk, job, i});
}

static void count_off_inflation(Job *job)
{
    if (!--job->unfinished)
        task_queue_add(job->queue, (QueuedTask){urgency_of(SORTING, 0), run_sorting, job, 0});
}

static void run_inflation(void *context, size_t index, size_t worker)
{
    (void)worker;
    Job *job = context;
    inflation_run(job->inflations.items[index]);
    progress_advance(job->progress, job->inflations.items[index]->size);
    count_off_inflation(job);
}

static DwarfImage *add_image(Job *job, const ElfFile *file)
{
    DwarfImage *image = file ? dwarf_image_new(file, DWARF_FOR_SOURCES) : NULL;
    for (size_t i = 0; image && i < image->inflations.count; i++)
        vec_push(&job->inflations, &image->inflations.items[i]);
    return image;
}

/* Returns how many bytes will be inflated. */
static size_t start_job(Job *job)
{
    const DsoFiles *dso = job->request->dso;
    /* The running kernel's list of symbols is slower to read than most sections are to inflate. */
    task_queue_add(job->queue,
                   (QueuedTask){urgency_of(dso->kind == DSO_KERNEL ? SORTING : NAMING, 0), find_symbols, job, 0});
    job->handles = xcalloc(job->queue->workers, sizeof *job->handles);
    job->was_cancelled = job->dwarf_file && progress_cancelled(job->progress);
    if (job->was_cancelled)
        job->dwarf_file = NULL;
    job->dwz_file = job->dwarf_file ? locate_dwz_file(job->request->dso, job->dwarf_file) : NULL;
    if (job->dwarf_file && !job->dwz_file && elf_file_section(job->dwarf_file, ".gnu_debugaltlink"))
        job->request->flaw = "the dwz file that its debug information shares is missing";
    job->image = add_image(job, job->dwarf_file);
    job->dwz_image = add_image(job, job->dwz_file);
    size_t bytes = 0;
    job->unfinished = job->inflations.count + 1;
    for (size_t i = 0; i < job->inflations.count; i++) {
        size_t size = job->inflations.items[i]->size;
        task_queue_add(job->queue, (QueuedTask){urgency_of(INFLATING, size), run_inflation, job, i});
        bytes += size;
    }
    count_off_inflation(job);
    return bytes;
}

void resolve_locations(ResolveRequest *requests, size_t count, TaskQueue *queue, Progress *progress,
                       ResolvedStrings *store)
{
    while (store->count < queue->workers)
        vec_push(store, (Interner){0});
    AUTO_FREE Job *jobs = xcalloc(count, sizeof *jobs);
    for (size_t i = 0; i < count; i++)
        jobs[i] = (Job){.request = &requests[i], .queue = queue, .progress = progress, .store = store};
    progress_begin(progress, "Finding debug files", 0);
    workers_run(queue->workers, count, find_debug_files, jobs);
    size_t end = 0;
    do {
        size_t first = end, bytes = 0;
        while (end < count && end - first < BATCH_BINARIES && bytes < BATCH_BYTES)
            bytes += start_job(&jobs[end++]);
        progress_begin(progress, "Reading symbols", bytes);
        task_queue_run(queue);
        for (Job *job = jobs + first; job < jobs + end; job++)
            if (job->lacks_lines)
                bfd_lines_fill(job->request, job->dwarf_file, store->items);
    } while (end < count);
}

void resolved_strings_free(ResolvedStrings *store)
{
    vec_foreach (strings, store)
        interner_free(strings);
    vec_free(store);
}
