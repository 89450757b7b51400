#include "symbols/kernel.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/workers.h"
#include "symbols/debuginfod.h"
#include "symbols/locate.h"

#include <errno.h>
#include <semaphore.h>

static const char running_kallsyms[] = "/proc/kallsyms";

/* How far the recorded kernel lay from the addresses in a list of its symbols. */
static uint64_t slide_of(const DsoDescription *kernel, const SymbolTable *table)
{
    const Symbol *anchor =
        kernel->anchor && kernel->anchor_address ? symbol_table_find_name(table, kernel->anchor) : NULL;
    return anchor ? kernel->anchor_address - anchor->start : 0;
}

static void add_installed_kernels(Paths *paths, const DsoDescription *kernel)
{
    const SearchOptions *search = kernel->target->search;
    const char *release = kernel->target->kernel_release;
    search_add_by_build_id(paths, search, &kernel->build_id, ".debug");
    if (release) {
        AUTO_FREE char *in_boot = xprintf("/boot/vmlinux-%s", release), *suffixed = xprintf("%s.debug", in_boot);
        AUTO_FREE char *in_modules = xprintf("/lib/modules/%s/vmlinux", release),
                       *built = xprintf("/lib/modules/%s/build/vmlinux", release);
        search_add_in_debug_dirs(paths, search, in_boot);
        search_add_in_debug_dirs(paths, search, suffixed);
        search_add_in_debug_dirs(paths, search, in_modules);
        paths_add(paths, search_rooted(search, built));
        paths_add(paths, search_rooted(search, in_boot));
    }
    search_add_cached(paths, search, &kernel->build_id, "elf");
}

static Paths vmlinux_paths(const DsoDescription *kernel)
{
    const SearchOptions *search = kernel->target->search;
    Paths paths = {0};
    if (search->vmlinux)
        paths_add(&paths, xstrdup(search->vmlinux));
    else if (kernel->build_id.size)
        add_installed_kernels(&paths, kernel);
    return paths;
}

ElfFile *kernel_open_vmlinux(DsoDescription *kernel, SearchReport *report, SymbolTable *symbols, uint64_t *slide)
{
    const SearchOptions *search = kernel->target->search;
    Paths paths = vmlinux_paths(kernel);
    ElfFile *file = locate_among(kernel, &paths, report);
    if (!file && !search->vmlinux && !search->kallsyms) {
        paths_add(&paths, debuginfod_fetch(search, FETCH_DEBUG_FILE, &kernel->build_id, NULL));
        file = locate_among(kernel, &paths, report);
    }
    symbol_table_add_elf(symbols, file);
    *slide = slide_of(kernel, symbols);
    if (file && !symbols->symbols.count) {
        search_report_set(report, DSO_REFUSED, xprintf("%s has no symbols", file->path));
        elf_file_close(file);
        file = NULL;
    }
    /* Only a vmlinux that the user named is worth a complaint. */
    if (!file && !search->vmlinux)
        search_report_set(report, DSO_FOUND, NULL);
    return file;
}

static BuildId running_kernel_id(void)
{
    AUTO_BUFFER notes = {0};
    file_read_whole("/sys/kernel/notes", LIMIT_SOURCE_SIZE, &notes);
    Cursor all = cursor_over(notes.items, notes.count, BYTE_ORDER == BIG_ENDIAN),
           id = elf_take_note(&all, "GNU", NT_GNU_BUILD_ID);
    return build_id_from(id.at, cursor_left(&id));
}

static bool is_running(const DsoDescription *kernel)
{
    if (!kernel->build_id.size)
        return search_is_running_release(kernel->target->kernel_release);
    BuildId running = running_kernel_id();
    return build_id_equal(&running, &kernel->build_id);
}

/* Returns what is wrong with the file, or NULL. */
static char *read_kallsyms(const char *path, SymbolTable *table)
{
    if (!file_read_whole(path, LIMIT_SYMBOL_LIST_SIZE, &table->text))
        return xprintf("%s: %s", path, file_problem(errno));
    symbol_table_add_kallsyms(table);
    if (table->symbols.count)
        return NULL;
    if (table->text.count && !starts_with(text_skip_bom(table->text.items), "0000"))
        return xprintf("%s has no addresses: no line has the form ADDRESS TYPE NAME", path);
    return xprintf(
        "%s has no addresses, or only zeros; the kernel hides them unless you are root or kernel.kptr_restrict is 0",
        path);
}

/* A list from an earlier boot serves the kernel proper once it is moved, but says nothing true about modules. */
static void move_to_recorded_boot(SymbolTable *table, uint64_t slide)
{
    size_t kept = 0;
    vec_foreach (symbol, &table->symbols) {
        symbol->end = symbol->end == symbol->start ? symbol->end + slide : symbol->end;
        symbol->start += slide;
        if (!symbol->origin)
            table->symbols.items[kept++] = *symbol;
    }
    table->symbols.count = kept;
}

/* kallsyms has no sizes, so the last symbol before a gap would otherwise name all of it. */
static void bound_symbols(SymbolTable *table)
{
    enum { LONGEST_FUNCTION = 1 << 18 };
    vec_foreach (symbol, &table->symbols)
        if (symbol->start < UINT64_MAX - LONGEST_FUNCTION)
            symbol->end = MIN(symbol->end, symbol->start + LONGEST_FUNCTION);
}

static Paths kallsyms_paths(const DsoDescription *kernel)
{
    const SearchOptions *search = kernel->target->search;
    Paths paths = {0};
    if (search->kallsyms) {
        paths_add(&paths, xstrdup(search->kallsyms));
    } else {
        search_add_cached(&paths, search, &kernel->build_id, "kallsyms");
        if (search->symfs)
            paths_add(&paths, search_rooted(search, running_kallsyms));
        if (is_running(kernel))
            paths_add(&paths, xstrdup(running_kallsyms));
    }
    return paths;
}

struct EarlyKallsyms {
    sem_t is_read; /* its thread is detached, as libbfd's children are forked meanwhile and could never join it */
    bool was_awaited;
    char *path;
    char *problem;
    SymbolTable table;
};

static void *read_early(void *context)
{
    EarlyKallsyms *early = context;
    early->problem = read_kallsyms(early->path, &early->table);
    sem_post(&early->is_read);
    return NULL;
}

/* Frees the paths. */
static char *first_file_among(Paths paths)
{
    char *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++)
        found = is_regular_file(paths.items[i]) ? xstrdup(paths.items[i]) : NULL;
    paths_free(&paths);
    return found;
}

EarlyKallsyms *early_kallsyms_start(const DsoDescription *kernel, bool only_if_slow)
{
    AUTO_FREE char *vmlinux = first_file_among(vmlinux_paths(kernel)), *list = first_file_among(kallsyms_paths(kernel));
    if (vmlinux || !list || (only_if_slow && !text_equal(list, running_kallsyms)))
        return NULL;
    EarlyKallsyms *early = xcalloc(1, sizeof *early);
    early->path = xstrdup(list);
    sem_init(&early->is_read, 0, 0);
    pthread_t thread;
    if (thread_start(&thread, read_early, early)) {
        pthread_detach(thread);
        return early;
    }
    free(early->path);
    free(early);
    return NULL;
}

static void await_reading(EarlyKallsyms *early)
{
    while (!early->was_awaited)
        early->was_awaited = sem_wait(&early->is_read) == 0;
}

void early_kallsyms_free(EarlyKallsyms *early)
{
    if (!early)
        return;
    await_reading(early);
    symbol_table_free(&early->table);
    free(early->path);
    free(early->problem);
    free(early);
}

static char *take_kallsyms(EarlyKallsyms *early, const char *path, SymbolTable *table)
{
    if (!early || early->was_awaited || !text_equal(path, early->path))
        return read_kallsyms(path, table);
    await_reading(early);
    *table = early->table;
    early->table = (SymbolTable){0};
    return early->problem ? xstrdup(early->problem) : NULL;
}

void kernel_load_kallsyms(const DsoDescription *kernel, bool has_vmlinux, SearchReport *report, SymbolTable *best)
{
    const SearchOptions *search = kernel->target->search;
    Paths paths = kallsyms_paths(kernel);
    AUTO_FREE char *problem = NULL;
    for (size_t i = 0; i < paths.count && (!best->symbols.count || slide_of(kernel, best)); i++) {
        SymbolTable table = {0};
        paths_add(&report->tried, xstrdup(paths.items[i]));
        if (!search->kallsyms && !is_regular_file(paths.items[i]))
            continue;
        free(problem);
        problem = take_kallsyms(kernel->target->early_kallsyms, paths.items[i], &table);
        symbol_table_free(problem ? &table : best);
        if (!problem)
            *best = table;
    }
    paths_free(&paths);
    if (!best->symbols.count && !has_vmlinux && !report->problem)
        search_report_set(report, problem ? DSO_REFUSED : DSO_MISSING,
                          xstrdup(problem ? problem : "no symbols of the recorded kernel were found"));
    uint64_t slide = slide_of(kernel, best);
    if (slide)
        move_to_recorded_boot(best, slide);
    bound_symbols(best);
}

char *kernel_module_name(const char *path)
{
    const char *base = path_base(path), *suffix = strstr(base, ".ko");
    char *name = suffix ? xprintf("[%.*s]", (int)(suffix - base), base) : xstrdup(base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

ModuleIndex module_index_new(const SymbolTable *kallsyms)
{
    ModuleIndex index = {.kallsyms = kallsyms};
    for (size_t i = 0; i < kallsyms->symbols.count; i++) {
        const char *module = kallsyms->symbols.items[i].origin;
        if (module)
            vec_push(&index.by_hash, {hash_text(module), i});
    }
    sort_by_leading_key(index.by_hash.items, index.by_hash.count, vec_item_size(&index.by_hash));
    return index;
}

void module_index_add_symbols(const ModuleIndex *index, const char *module_path, SymbolTable *symbols)
{
    AUTO_FREE char *name = kernel_module_name(module_path);
    uint64_t hash = hash_text(name);
    for (size_t at = hash ? vec_count_up_to(&index->by_hash, hash, hash - 1) : 0;
         at < index->by_hash.count && index->by_hash.items[at].hash == hash; at++) {
        const Symbol *symbol = &index->kallsyms->symbols.items[index->by_hash.items[at].symbol];
        if (text_equal(symbol->origin, name))
            vec_push(&symbols->symbols, *symbol);
    }
}
