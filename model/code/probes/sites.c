#include "model/code/probes/sites.h"

#include "base/file.h"
#include "base/text.h"
#include "model/code/probes/arguments.h"
#include "model/code/probes/function_names.h"
#include "model/code/probes/returns.h"
#include "symbols/go_module.h"
#include "symbols/usdt.h"

/* What is read of one binary. */
typedef struct {
    ProbeBinary *binary;
    ElfFile *file;
    FunctionList list;
    NamedFunctions named;
} Opened;

typedef struct {
    VEC(Opened) opened;
    Interner *strings;
    Error *error;
} SiteSearch;

static void add_site(const Opened *opened, size_t edge, uint64_t address, ProbeSite site)
{
    ProbeSites *sites = &opened->binary->sites[edge];
    bool is_new = elf_file_offset(opened->file, address, &site.offset);
    vec_foreach (known, sites)
        is_new &= known->offset != site.offset;
    if (is_new)
        vec_push(sites, site);
}

static size_t count_sites(const SiteSearch *search, size_t edge)
{
    size_t count = 0;
    vec_foreach (opened, &search->opened)
        count += opened->binary->sites[edge].count;
    return count;
}

/* What was searched, for a message. */
static const char *describe_binaries(const SiteSearch *search)
{
    AUTO_FREE char *text = xprintf("%s%s", path_base(search->opened.items->binary->name),
                                   search->opened.count > 1 ? " or its libraries" : "");
    return intern_string(search->strings, text);
}

/* A probe's declaration spells __ as a dash. */
static char *with_underscores(const char *name)
{
    AUTO_BUFFER text = {0};
    for (; *name; name++)
        buffer_printf(&text, *name == '-' ? "__" : "%c", *name);
    return xstrdup(buffer_string(&text));
}

static void add_usdt_site(const SiteSearch *search, const Opened *opened, size_t edge, const UsdtProbe *probe)
{
    AUTO_BUFFER fields = {0};
    if (!edge)
        usdt_arguments_restate(probe->arguments, opened->file->header.e_machine, opened->file->is_64_bit, &fields);
    ProbeSite site = {.fields = intern_string(search->strings, buffer_string(&fields))};
    if (probe->semaphore)
        elf_file_offset(opened->file, probe->semaphore, &site.semaphore);
    add_site(opened, edge, probe->address, site);
}

static bool find_usdt_probes(const SiteSearch *search, const ProbePoint *point, size_t edge)
{
    AUTO_FREE char *name = with_underscores(point->name);
    AUTO_BUFFER providers = {0};
    const char *nearest = NULL;
    vec_foreach (opened, &search->opened) {
        UsdtProbes probes = usdt_list(opened->file);
        vec_foreach (probe, &probes) {
            if (!list_contains(buffer_string(&providers), probe->provider))
                buffer_printf(&providers, "%s%s", providers.count ? "," : "", probe->provider);
            if (!text_equal(probe->provider, point->provider))
                continue;
            if (!nearest || edit_distance(name, probe->name) < edit_distance(name, nearest))
                nearest = probe->name;
            if (text_equal(probe->name, name))
                add_usdt_site(search, opened, edge, probe);
        }
        vec_free(&probes);
    }
    if (count_sites(search, edge))
        return true;
    error_set(search->error, "there is no USDT probe %s:%s in %s", point->provider, name, describe_binaries(search));
    if (nearest)
        return fail(search->error, "%s; did you mean %s? `readelf -n FILE` lists them", search->error->text, nearest);
    return fail(search->error, "%s, %s%s; to search another binary, give --spans /PATH/TO/IT:%s:...",
                search->error->text, providers.count ? "whose providers are " : "which has none",
                buffer_string(&providers), point->provider);
}

static bool refuse_go(const SiteSearch *search, const Opened *opened)
{
    return fail(search->error,
                "%s is a Go program, which a return probe can crash when a goroutine's stack moves: use --waits, or a "
                "load generator's log as --spans file:PATH",
                path_base(opened->binary->name));
}

static bool find_returns(const Opened *opened, const ListedFunction *function, WordVec *returns)
{
    Ranges parts = {0};
    vec_push(&parts, (Range){function->start, function->end});
    AUTO_FREE char *cold = xprintf("%s.cold", function->name);
    vec_foreach (part, &opened->list.functions)
        if (starts_with(part->name, cold))
            vec_push(&parts, (Range){part->start, part->end});
    const bool are_all = function_find_returns(opened->file, &parts, returns);
    vec_free(&parts);
    return are_all;
}

/* A return probe replaces the return address, so an exception that passes it finds no handler and ends the process.
 * Where there are exceptions, plain probes go on the instructions that return. */
static bool add_exit_sites(const SiteSearch *search, const Opened *opened, const NamedFunction *named, PointKind kind)
{
    const char *symbol = named->function->name;
    if (elf_file_is_go(opened->file))
        return refuse_go(search, opened);
    if (named->function->start == opened->file->header.e_entry || strstr(symbol, "setjmp") ||
        list_contains("vfork,__vfork,getcontext,swapcontext,dlopen,dlmopen,dlsym,dlvsym", named->name))
        return fail(search->error, "%s does not work with a probe on its return: choose its caller", named->name);
    if (kind == POINT_RETURN_PROBE || !opened->list.has_exceptions) {
        add_site(opened, 1, named->function->entry, (ProbeSite){.is_return_probe = true, .fields = ""});
        return true;
    }
    WordVec returns = {0};
    const bool are_all = find_returns(opened, named->function, &returns);
    vec_foreach (address, &returns)
        add_site(opened, 1, *address, (ProbeSite){.fields = ""});
    vec_free(&returns);
    return are_all || fail(search->error,
                           "%s may end in a jump, and so needs a return probe, which ends the process if an exception "
                           "leaves the function. Choose another, or if none can, give --spans '%s%%return'",
                           named->name, named->name);
}

/* A whole name hides those of which it is only the end, and a program's function hides its namesakes in libraries. */
static int rank_of(const Opened *opened, const NamedFunction *named)
{
    return 1 + 2 * named->is_exact + !strstr(path_base(opened->binary->name), ".so");
}

static void keep_best_names(const SiteSearch *search)
{
    int best = 0;
    vec_foreach (opened, &search->opened)
        vec_foreach (named, &opened->named)
            best = MAX(best, rank_of(opened, named));
    vec_foreach (opened, &search->opened) {
        size_t kept = 0;
        vec_foreach (named, &opened->named)
            if (rank_of(opened, named) == best)
                opened->named.items[kept++] = *named;
        opened->named.count = kept;
    }
}

static bool check_names(const SiteSearch *search, const char *wanted)
{
    const char *first = NULL;
    vec_foreach (opened, &search->opened) {
        vec_foreach (named, &opened->named) {
            first = first ? first : named->name;
            if (!named->is_exact && named->name != first)
                return fail(search->error, "%s may be %s or %s: give more of its name", wanted, first, named->name);
            if (named->function->is_selector)
                return fail(search->error, "%s only picks one of several functions when %s is loaded: name that one",
                            named->name, path_base(opened->binary->name));
        }
    }
    return true;
}

static bool explain_missing_function(const SiteSearch *search, const ProbePoint *points, size_t edge)
{
    const char *name = points[edge].name;
    vec_foreach (opened, &search->opened)
        if (points[1].kind >= POINT_EXIT && strchr(name, '.') && elf_file_is_go(opened->file))
            return refuse_go(search, opened);
    return fail(
        search->error,
        "there is no function %s in %s. It may be inlined, or stripped of its name, which a debug package has. To "
        "search another binary, give --spans /PATH/TO/IT:%s",
        name, describe_binaries(search), name);
}

static bool find_functions(const SiteSearch *search, const ProbePoint *points, size_t edge)
{
    vec_foreach (opened, &search->opened) {
        vec_free(&opened->named);
        opened->named = functions_named(&opened->list, points[edge].name, search->strings);
    }
    keep_best_names(search);
    if (!check_names(search, points[edge].name))
        return false;
    vec_foreach (opened, &search->opened) {
        vec_foreach (named, &opened->named) {
            if (points[edge].kind == POINT_ENTRY)
                add_site(opened, edge, named->function->entry, (ProbeSite){.fields = ""});
            else if (!add_exit_sites(search, opened, named, points[edge].kind))
                return false;
        }
    }
    return count_sites(search, edge) || explain_missing_function(search, points, edge);
}

bool probe_sites_find(ProbeBinaries *binaries, const ProbePoint points[2], const SearchOptions *options,
                      Interner *strings, Error *error)
{
    SiteSearch search = {.strings = strings, .error = error};
    const bool needs_functions = points[0].kind != POINT_USDT || points[1].kind != POINT_USDT;
    vec_foreach (binary, binaries) {
        Opened opened = {binary, .file = elf_file_open(binary->path)};
        if (opened.file && needs_functions)
            opened.list = function_list_read(opened.file, binary->name, options);
        if (opened.file)
            vec_push(&search.opened, opened);
    }
    bool good = search.opened.count || fail(error, "%s is no binary that can be read",
                                            binaries->count ? binaries->items->name : "what is to be recorded");
    for (size_t edge = 0; good && edge < 2; edge++)
        good = points[edge].kind == POINT_USDT ? find_usdt_probes(&search, &points[edge], edge)
                                               : find_functions(&search, points, edge);
    vec_foreach (opened, &search.opened) {
        vec_free(&opened->named);
        function_list_free(&opened->list);
        elf_file_close(opened->file);
    }
    vec_free(&search.opened);
    return good;
}
