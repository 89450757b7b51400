#include "symbols/call_sites.h"

#include "symbols/dies.h"
#include "symbols/unit_list.h"

#include <dwarf.h>

struct CallSites {
    DsoFiles *dso;
    const DsoFileSet *others;
    pthread_mutex_t lock;
    SplitFiles split_files;
    bool was_opened;
    unsigned times_inflated;
    bool has_read_all;
    DebugInfo opened; /* while its sections are inflated */
    Inflations inflations;
    size_t started, unfinished; /* of those */
    pthread_cond_t inflated;
    bool has_asked_units;
    UnitRanges unit_ranges;
    Map searched_units; /* by offset and thoroughness */
    Map die_by_start;   /* and by unit: an index into `dies` */
    WordVec dies, starts;
    Map function_by_start;
    VEC(FunctionCalls *) functions;
};

CallSites *call_sites_new(DsoFiles *dso, const DsoFileSet *others)
{
    CallSites sites = {dso, others, PTHREAD_MUTEX_INITIALIZER, .inflated = PTHREAD_COND_INITIALIZER,
                       .split_files = {.dso = dso, .lock = PTHREAD_MUTEX_INITIALIZER}};
    return xmemdup(&sites, sizeof sites);
}

static void function_calls_free(FunctionCalls *function)
{
    if (!function)
        return;
    vec_free(&function->code);
    vec_free(&function->tail_calls);
    free(function);
}

void call_sites_free(CallSites *sites)
{
    if (!sites)
        return;
    split_files_free(&sites->split_files);
    vec_free(&sites->inflations);
    vec_free(&sites->unit_ranges);
    map_free(&sites->searched_units);
    map_free(&sites->die_by_start);
    vec_free(&sites->dies);
    vec_free(&sites->starts);
    map_free(&sites->function_by_start);
    vec_foreach (function, &sites->functions)
        function_calls_free(*function);
    vec_free(&sites->functions);
    free(sites);
}

static int compare_unit_ranges(const void *left, const void *right)
{
    const UnitRange *a = left, *b = right;
    return a->code.start != b->code.start ? COMPARE(a->code.start, b->code.start) : COMPARE(b->unit, a->unit);
}

static void list_unit_ranges(CallSites *sites, Dwarf *dwarf)
{
    CompilationUnit unit = {0};
    size_t header_size;
    for (Dwarf_Off at = 0, next; dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        const Ranges *ranges =
            dwarf_offdie(dwarf, at + header_size, &unit.die) ? unit_ranges(&unit, &unit.die) : &(Ranges){0};
        vec_foreach (range, ranges)
            if (!range_is_discarded(*range))
                vec_push(&sites->unit_ranges, (UnitRange){*range, at});
    }
    unit_close(&unit);
    vec_sort(&sites->unit_ranges, compare_unit_ranges);
    sites->has_asked_units = true;
}

static bool find_listed_unit(const CallSites *sites, Dwarf *dwarf, uint64_t address, Dwarf_Die *die)
{
    size_t after = vec_count_up_to(&sites->unit_ranges, code.start, address), header_size;
    const UnitRange *range = after ? &sites->unit_ranges.items[after - 1] : NULL;
    return range && address < range->code.end && !range_is_discarded(range->code) &&
           dwarf_nextcu(dwarf, range->unit, &(Dwarf_Off){0}, &header_size, NULL, NULL, NULL) == 0 &&
           dwarf_offdie(dwarf, range->unit + header_size, die);
}

static bool find_unit(CallSites *sites, Dwarf *dwarf, const DwarfImage *image, uint64_t address, Dwarf_Die *die)
{
    if (!sites->functions.count) {
        sites->unit_ranges = read_aranges(image->sections[DEBUG_ARANGES]);
        vec_sort(&sites->unit_ranges, compare_unit_ranges);
    }
    if (!sites->has_asked_units && !find_listed_unit(sites, dwarf, address, die))
        list_unit_ranges(sites, dwarf);
    return find_listed_unit(sites, dwarf, address, die);
}

typedef bool DieVisitor(void *context, Dwarf_Die *die);

/* Visits the DIEs below `root`, and those below each for which the visitor returns true. False if they are damaged. */
static bool visit_dies(Dwarf_Die *root, DieVisitor *visit, void *context)
{
    VEC(Dwarf_Die) parents = {0};
    vec_push(&parents, *root);
    int status = 1;
    while (parents.count && status >= 0) {
        Dwarf_Die die = parents.items[--parents.count];
        for (status = dwarf_child(&die, &die); status == 0; status = dwarf_siblingof(&die, &die))
            if (visit(context, &die))
                vec_push(&parents, die);
    }
    vec_free(&parents);
    return status >= 0;
}

typedef struct {
    CallSites *sites;
    CompilationUnit *unit;
    uint32_t unit_key;
    bool is_thorough;
} FunctionLister;

/* Only a thorough search finds functions that are defined inside types and other functions, as gcc's lambdas are. */
static bool note_function(void *context, Dwarf_Die *die)
{
    const FunctionLister *lister = context;
    CallSites *sites = lister->sites;
    int tag = dwarf_tag(die);
    const Ranges *ranges = tag == DW_TAG_subprogram ? unit_ranges(lister->unit, die) : &(Ranges){0};
    vec_foreach (range, ranges) {
        map_intern(&sites->die_by_start, range->start, lister->unit_key, vec_next_index(&sites->dies));
        vec_push(&sites->starts, range->start);
    }
    if (ranges->count)
        vec_push(&sites->dies, dwarf_dieoffset(die));
    return lister->is_thorough || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static void list_functions(CallSites *sites, CompilationUnit *unit, bool thorough)
{
    Dwarf_Off offset = dwarf_dieoffset(&unit->die);
    if (map_get(&sites->searched_units, offset, thorough) == NONE)
        visit_dies(&unit->tree, note_function, &(FunctionLister){sites, unit, (uint32_t)offset, thorough});
    map_set(&sites->searched_units, offset, thorough, true);
}

static bool find_function(CallSites *sites, CompilationUnit *unit, uint64_t start, Dwarf_Die *die)
{
    for (int thorough = 0; thorough <= 1; thorough++) {
        list_functions(sites, unit, thorough);
        uint32_t index = map_get(&sites->die_by_start, start, (uint32_t)dwarf_dieoffset(&unit->die));
        if (index != NONE)
            return dwarf_offdie(dwarf_cu_getdwarf(unit->tree.cu), sites->dies.items[index], die);
    }
    return false;
}

static bool note_call(void *context, Dwarf_Die *die)
{
    FunctionCalls *function = context;
    TailCallSite site;
    if (!die_is_call_site(die))
        return dwarf_tag(die) != DW_TAG_subprogram;
    if (die_tail_call(die, &site.address, &site.is_last_byte))
        vec_push(&function->tail_calls, site);
    else
        function->makes_other_calls = true;
    return false;
}

static FunctionCalls *read_calls(CompilationUnit *unit, Dwarf_Die *die)
{
    bool lists_all = dwarf_hasattr(die, DW_AT_call_all_calls) || dwarf_hasattr(die, DW_AT_GNU_all_call_sites);
    if (!lists_all && !dwarf_hasattr(die, DW_AT_call_all_tail_calls) &&
        !dwarf_hasattr(die, DW_AT_GNU_all_tail_call_sites))
        return NULL;
    FunctionCalls *function = xmemdup(&(FunctionCalls){.makes_other_calls = !lists_all}, sizeof *function);
    const Ranges *ranges = unit_ranges(unit, die);
    vec_append(&function->code, ranges->items, ranges->count);
    if (visit_dies(die, note_call, function))
        return function;
    function_calls_free(function);
    return NULL;
}

/* False if there is none. A file that is overwritten may lose it at any time. */
static bool open_debug_info(CallSites *sites)
{
    DsoFiles *dso = sites->dso;
    sites->was_opened = true;
    if (!dso_has_dwarf(dso))
        return false;
    sites->opened = dso_take_debug_info(dso);
    sites->inflations.count = sites->started = 0;
    if (!sites->opened.image)
        sites->opened = debug_info_open(&dso->recorded, dso_dwarf_file(dso), &sites->inflations);
    sites->unfinished = sites->inflations.count;
    if (sites->unfinished) {
        sites->times_inflated++;
        dso_file_set_make_room(sites->others);
    } else {
        dso_keep_debug_info(dso, sites->opened);
    }
    return sites->opened.image;
}

/* It lets go of the lock for each section, so that other threads can take the next. */
static void inflate_what_is_left(CallSites *sites)
{
    while (sites->started < sites->inflations.count) {
        Inflation *inflation = sites->inflations.items[sites->started++];
        pthread_mutex_unlock(&sites->lock);
        inflation_run(inflation);
        pthread_mutex_lock(&sites->lock);
        if (!--sites->unfinished) {
            dso_keep_debug_info(sites->dso, sites->opened);
            pthread_cond_broadcast(&sites->inflated);
        }
    }
}

bool call_sites_help_inflating(CallSites *sites)
{
    pthread_mutex_lock(&sites->lock);
    if (!sites->was_opened)
        open_debug_info(sites);
    inflate_what_is_left(sites);
    bool is_done = !sites->unfinished;
    pthread_mutex_unlock(&sites->lock);
    return is_done;
}

/* The DSO keeps the sections between searches, but may drop them, or lend them to whoever resolves names. */
static DebugInfo take_inflated_info(CallSites *sites)
{
    for (;;) {
        inflate_what_is_left(sites);
        while (sites->unfinished)
            pthread_cond_wait(&sites->inflated, &sites->lock);
        DebugInfo info = dso_take_debug_info(sites->dso);
        if (info.image || !open_debug_info(sites))
            return info;
    }
}

static CompilationUnit unit_of(const CallSites *sites, const DebugInfo *info)
{
    return (CompilationUnit){.dso = sites->dso, .image = info->image, .shared_image = info->dwz_image};
}

static void read_function(CallSites *sites, const DebugInfo *info, Dwarf *dwarf, uint64_t start)
{
    if (map_get(&sites->function_by_start, start, 0) != NONE)
        return;
    CompilationUnit unit = unit_of(sites, info);
    FunctionCalls *function = NULL;
    if (dwarf && find_unit(sites, dwarf, info->image, start, &unit.die)) {
        Dwarf_Die die;
        unit_open(&unit, &sites->split_files);
        function = find_function(sites, &unit, start, &die) ? read_calls(&unit, &die) : NULL;
    }
    unit_close(&unit);
    map_set(&sites->function_by_start, start, 0, vec_next_index(&sites->functions));
    vec_push(&sites->functions, function);
}

/* Binaries that are too big to be kept together would otherwise push each other out for every new function. */
static void read_all_functions(CallSites *sites, const DebugInfo *info, Dwarf *dwarf)
{
    size_t header_size;
    for (Dwarf_Off at = 0, next; dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        CompilationUnit unit = unit_of(sites, info);
        if (!dwarf_offdie(dwarf, at + header_size, &unit.die))
            continue;
        unit_open(&unit, &sites->split_files);
        list_functions(sites, &unit, false);
        list_functions(sites, &unit, true);
        unit_close(&unit);
    }
    for (size_t i = 0; i < sites->starts.count; i++)
        read_function(sites, info, dwarf, sites->starts.items[i]);
    sites->has_read_all = true;
}

const FunctionCalls *call_sites_find(CallSites *sites, uint64_t start)
{
    enum { MOST_INFLATIONS = 8 }; /* which take about as long as reading all */
    pthread_mutex_lock(&sites->lock);
    if (map_get(&sites->function_by_start, start, 0) == NONE && !sites->has_read_all && dso_has_dwarf(sites->dso)) {
        DebugInfo info = take_inflated_info(sites);
        Dwarf *dwarf = debug_info_dwarf(&info, &info.kept_handles);
        sites->split_files.skeletons = info.image;
        read_function(sites, &info, dwarf, start);
        if (dwarf && !sites->has_read_all && sites->times_inflated >= MOST_INFLATIONS)
            read_all_functions(sites, &info, dwarf);
        dso_keep_debug_info(sites->dso, info);
    }
    uint32_t index = map_get(&sites->function_by_start, start, 0);
    const FunctionCalls *function = index == NONE ? NULL : sites->functions.items[index];
    pthread_mutex_unlock(&sites->lock);
    return function;
}
