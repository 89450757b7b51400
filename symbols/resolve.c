#include "symbols/resolve.h"

#include "base/limits.h"
#include "base/text.h"
#include "symbols/bfd_lines.h"
#include "symbols/identical_code.h"
#include "symbols/scopes.h"
#include "symbols/unit_list.h"

/* Binaries are taken in batches, so that memory holds the inflated DWARF of only a few. */
enum { BATCH_BINARIES = 64, BATCH_BYTES = 64 << 20 };

/* Each binary's sections are inflated, then its addresses are sorted into units, and then those are walked. The tasks
 * that others wait for go first, and among equals the big ones. */
typedef enum { WALKING = 1, NAMING, INFLATING, SORTING } ResolveStage;

static uint64_t urgency_of(ResolveStage stage, uint64_t bytes)
{
    return ((uint64_t)stage << 56) + bytes;
}

/* One request while it is worked on. */
typedef struct {
    ResolveRequest *request;
    TaskQueue *queue;
    Progress *progress;
    ResolvedStrings *store;
    const ElfFile *dwarf_file;
    DebugInfo info;
    bool keeps_info;
    DwarfHandles *handles; /* one for each worker */
    Inflations inflations;
    UnitList list;
    SplitFiles split_files;
    Progress *inflation_progress;
    atomic_size_t unfinished; /* tasks of the current stage */
    atomic_size_t open_parts; /* of the two: symbols and DWARF */
    _Atomic DebugFlaws flaws;
} ResolveJob;

static void find_debug_files(void *context, size_t index, size_t worker)
{
    (void)worker;
    ResolveJob *job = (ResolveJob *)context + index;
    DsoFiles *dso = job->request->dso;
    const ElfFile *file = dso_dwarf_file(dso);
    job->request->has_dwarf = file;
    job->dwarf_file = elf_file_has_dwarf(file, DWARF_FOR_SOURCES) ? file : NULL;
    job->flaws = dso_debug_file_flaws(dso);
    /* A load is worth the fastest inflation. Later the user is in the browser, and must not be kept waiting. */
    job->inflation_progress = dso_note_resolve(dso) ? job->progress : NULL;
}

static bool is_given_up(ResolveJob *job)
{
    if (progress_cancelled(job->progress))
        job->flaws |= FLAW_CANCELLED;
    return job->flaws & FLAW_CANCELLED;
}

static Dwarf *dwarf_for(ResolveJob *job, size_t worker)
{
    return debug_info_dwarf(&job->info, &job->handles[worker]);
}

static void free_job(ResolveJob *job)
{
    job->info.kept_handles = job->handles[0];
    for (size_t i = 1; i < job->queue->workers; i++)
        dwarf_handles_close(&job->handles[i]);
    unit_list_free(&job->list);
    split_files_free(&job->split_files);
    vec_free(&job->inflations);
    free(job->handles);
    if (job->keeps_info && !(job->flaws & FLAW_CANCELLED))
        dso_keep_debug_info(job->request->dso, job->info);
    else
        debug_info_free(&job->info);
}

static void finish_part(ResolveJob *job, size_t worker)
{
    if (--job->open_parts)
        return;
    ResolveRequest *request = job->request;
    Interner *strings = &job->store->items[worker];
    if (job->list.units.count && !is_given_up(job))
        name_folded_code(request->dso, request->locations, request->count, dwarf_for(job, worker), &job->list.suspects,
                         strings);
    job->flaws |= dso_add_own_scopes(request->dso, request->locations, request->count, strings);
    for (size_t i = 0; i < request->count; i++)
        if (request->locations[i].is_cut)
            job->flaws |= FLAW_TOO_DEEP;
    FlawWords words = debug_flaw_words(job->flaws);
    request->flaw = words.flaw;
    request->fix = words.fix;
    free_job(job);
}

void resolve_symbol(ResolvedLocation *location, DsoFiles *dso, Interner *strings)
{
    const Symbol *symbol = dso_symbol(dso, location->address);
    Range range = {location->address, location->address + 1};
    if (symbol) {
        range = (Range){symbol->start, symbol->end};
        location_set_symbol(location, dso->recorded.kind, symbol, strings);
    } else {
        dso_cfi_range(dso, location->address, &range);
    }
    location->start = range.start;
    location->end = range.end;
}

static void find_symbols(void *context, size_t index, size_t worker)
{
    (void)index;
    ResolveJob *job = context;
    const ResolveRequest *request = job->request;
    for (size_t i = 0; i < request->count; i++)
        resolve_symbol(&request->locations[i], request->dso, &job->store->items[worker]);
    finish_part(job, worker);
}

static void walk_unit(ResolveJob *job, const ListedUnit *listed, size_t worker)
{
    CompilationUnit unit = {.dso = job->request->dso,
                            .image = job->info.image,
                            .shared_image = job->info.dwz_image,
                            .strings = &job->store->items[worker],
                            .progress = job->progress};
    if (is_given_up(job) || !dwarf_offdie(dwarf_for(job, worker), listed->offset, &unit.die))
        return;
    unit_open(&unit, &job->split_files);
    scopes_find(&unit, &listed->wanted);
    job->flaws |= unit.flaws;
    unit_close(&unit);
    progress_advance(job->progress, listed->size);
}

static void run_walk(void *context, size_t index, size_t worker)
{
    ResolveJob *job = context;
    walk_unit(job, &job->list.units.items[index], worker);
    if (!--job->unfinished)
        finish_part(job, worker);
}

static void run_sorting(void *context, size_t index, size_t worker)
{
    /* Each worker that joins in first has libdw list all units again, which costs as much as walking this much. */
    enum { BYTES_PER_LISTED_UNIT = 500 };
    (void)index;
    ResolveJob *job = context;
    if (job->info.image && !is_given_up(job)) {
        elf_file_release_pages(job->dwarf_file);
        job->flaws |= dwarf_image_flaws(job->info.image) | dwarf_image_flaws(job->info.dwz_image);
        job->flaws |= unit_list_fill(&job->list, job->info.image, dwarf_for(job, worker), job->request->locations,
                                     job->request->count, job->progress);
    }
    uint64_t bytes = 0;
    vec_foreach (unit, &job->list.units)
        bytes += unit->size;
    progress_extend(job->progress, bytes);
    if (bytes <= job->list.total * BYTES_PER_LISTED_UNIT) {
        vec_foreach (unit, &job->list.units)
            walk_unit(job, unit, worker);
        finish_part(job, worker);
        return;
    }
    size_t count = job->list.units.count; /* the last walk frees the units */
    job->unfinished = count;
    for (size_t i = 0; i < count; i++)
        task_queue_add(job->queue, (QueuedTask){urgency_of(WALKING, job->list.units.items[i].size), run_walk, job, i});
}

static void count_off_inflation(ResolveJob *job)
{
    if (!--job->unfinished)
        task_queue_add(job->queue, (QueuedTask){urgency_of(SORTING, 0), run_sorting, job, 0});
}

static void run_inflation(void *context, size_t index, size_t worker)
{
    (void)worker;
    ResolveJob *job = context;
    job->inflations.items[index]->progress = job->inflation_progress;
    if (!is_given_up(job))
        inflation_run(job->inflations.items[index]);
    progress_advance(job->progress, job->inflations.items[index]->size);
    count_off_inflation(job);
}

static void open_debug_info(ResolveJob *job)
{
    DsoFiles *dso = job->request->dso;
    job->info = dso_take_debug_info(dso);
    bool was_kept = job->info.image;
    if (!was_kept)
        job->info = debug_info_open(&dso->recorded, job->dwarf_file, &job->inflations);
    job->handles[0] = job->info.kept_handles;
    job->flaws |= job->info.flaws;
    size_t *room = job->request->room_to_keep_dwarf;
    job->keeps_info = room && (*room || !job->inflations.count);
    for (size_t i = 0; room && i < job->inflations.count; i++)
        *room -= MIN(*room, job->inflations.items[i]->size);
}

/* Returns how many bytes will be inflated. */
static size_t start_job(ResolveJob *job)
{
    const DsoFiles *dso = job->request->dso;
    job->handles = xcalloc(job->queue->workers, sizeof *job->handles);
    job->open_parts = 2;
    /* The running kernel's list of symbols is slower to read than most sections are to inflate. */
    task_queue_add(job->queue, (QueuedTask){urgency_of(dso->recorded.kind == DSO_KERNEL ? SORTING : NAMING, 0),
                                            find_symbols, job, 0});
    if (job->dwarf_file && is_given_up(job))
        job->dwarf_file = NULL;
    open_debug_info(job);
    job->split_files = (SplitFiles){.dso = dso,
                                    .skeletons = job->info.image,
                                    .progress = job->inflation_progress,
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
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
    AUTO_FREE ResolveJob *jobs = xcalloc(count, sizeof *jobs);
    for (size_t i = 0; i < count; i++)
        jobs[i] = (ResolveJob){.request = &requests[i], .queue = queue, .progress = progress, .store = store};
    progress_begin(progress, "Finding debug files", 0);
    workers_run(queue->workers, count, find_debug_files, jobs);
    size_t end = 0;
    do {
        size_t first = end, bytes = 0;
        while (end < count && end - first < BATCH_BINARIES && bytes < BATCH_BYTES)
            bytes += start_job(&jobs[end++]);
        progress_begin(progress, "Reading symbols", bytes);
        task_queue_run(queue);
        for (ResolveJob *job = jobs + first; job < jobs + end; job++)
            if ((job->flaws & FLAW_DAMAGED_LINES) && !job->request->dso->recorded.target->search->skips_lines &&
                !is_given_up(job))
                bfd_lines_fill(job->request->locations, job->request->count, job->dwarf_file, store->items);
    } while (end < count);
}

void resolved_strings_free(ResolvedStrings *store)
{
    vec_foreach (strings, store)
        interner_free(strings);
    vec_free(store);
}
