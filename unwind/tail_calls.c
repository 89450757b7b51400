#include "unwind/tail_calls.h"

#include "base/text.h"
#include "symbols/plt.h"

/* A location's `function` numbers the function around it. Its `usual_callee` is the number of one that its call leads
 * to with nothing in between, or ANY_CALLEE if nothing can be told of that call. */
enum { UNKNOWN_FUNCTION = 1, ANY_CALLEE = 2, FIRST_FUNCTION = 3 };
enum { MOST_JUMPS = 16, MOST_VISITS = 256, SECOND_ENTRY = 8 };

/* An ELF address in a binary of the process. */
typedef struct {
    MappedDso *dso;
    uint64_t address, bias;
} CodeAddress;

typedef struct {
    const StackWalk *walk;
    CodeAddress callee;
    Range callee_function;
    const Symbol *callee_symbol; /* or NULL */
    bool may_lack_frame;         /* between the two, as a chain does above a function without a frame pointer */

    uint64_t jumps[MOST_JUMPS], found[MOST_JUMPS];
    uint64_t entered[MOST_JUMPS];
    bool is_in_loop[MOST_JUMPS];
    size_t found_count, ways, visits;
    bool is_in_doubt, depends_on_process;
} WaySearch;

static const Symbol *stub_at(CodeAddress code)
{
    const Symbol *symbol =
        plt_may_hold(code.dso->files->file, code.address) ? dso_symbol(code.dso->files, code.address) : NULL;
    return symbol && (ends_with(symbol->name, "@plt") || strstr(symbol->name, ".plt_call.")) ? symbol : NULL;
}

/* Which of several definitions the loader chose is not recorded. */
static bool find_only_definition(WaySearch *search, const char *name, size_t length, CodeAddress *found)
{
    const StackWalk *walk = search->walk;
    uint64_t at = 0, start_of_file, offset;
    search->depends_on_process = true;
    found->dso = NULL;
    for (MappedDso *dso; (dso = machine_next_file(walk->unwinder->machine, walk->space, &at, &start_of_file));) {
        Export export;
        if (dso == found->dso || !dynamic_export(dso_dynamic_symbols(dso->files), name, length, &export))
            continue;
        if (found->dso || !export.is_settled)
            return false;
        *found = (CodeAddress){dso, export.address, start_of_file};
    }
    const ElfFile *file = found->dso && dso_open(found->dso->files) ? binary_of(found->dso) : NULL;
    if (!file || file->header.e_machine != walk->arch->elf_machine || !elf_file_offset(file, found->address, &offset))
        return false;
    found->bias += offset - found->address;
    return true;
}

static bool is_callee(const WaySearch *search, CodeAddress code)
{
    return code.dso == search->callee.dso &&
           code.address - search->callee_function.start < search->callee_function.end - search->callee_function.start;
}

/* On x86-64 a stub only jumps through its slot, perhaps after endbr64 and a prefix. That is far quicker to read than to
 * have all stubs named. */
static Branch skip_stub(const Arch *arch, const ElfFile *file, Branch branch)
{
    static const uint8_t starts[] = {0, 4, 5};
    bool is_stub = !branch.is_through_slot && arch->elf_machine == EM_X86_64 && plt_section_holds(file, branch.target);
    for (size_t i = 0; is_stub && i < ARRAY_LENGTH(starts); i++) {
        Branch jump = branch_at(arch, file, branch.target + starts[i]);
        if (jump.length && jump.is_through_slot)
            return jump;
    }
    return branch;
}

typedef enum { LEADS_TO_CALLEE, LEADS_TO_OTHER, LEADS_OUT_OF_SIGHT } Lead;

/* Follows a branch through the PLT or the GOT. */
static Lead follow(WaySearch *search, CodeAddress from, Branch branch, CodeAddress *to)
{
    *to = (CodeAddress){from.dso, branch.target, from.bias};
    if (!branch.is_through_slot && is_callee(search, *to))
        return LEADS_TO_CALLEE;
    const char *name = NULL;
    branch = skip_stub(search->walk->arch, from.dso->files->file, branch);
    if (branch.is_through_slot) {
        const Import *import = dynamic_import(dso_dynamic_symbols(from.dso->files), branch.target);
        if (!import)
            return LEADS_OUT_OF_SIGHT;
        name = import->name;
        to->address = import->address;
    } else if (stub_at(*to)) {
        name = stub_at(*to)->name;
        name = strstr(name, ".plt_call.") ? strstr(name, ".plt_call.") + strlen(".plt_call.") : name;
    }
    size_t length = name ? strcspn(name, "@") : 0;
    const Symbol *callee = search->callee_symbol;
    if (name && callee && strcspn(callee->name, "@") == length && memcmp(callee->name, name, length) == 0)
        return LEADS_TO_CALLEE;
    if (name && !find_only_definition(search, name, length, to))
        return LEADS_OUT_OF_SIGHT;
    return is_callee(search, *to) ? LEADS_TO_CALLEE : LEADS_TO_OTHER;
}

static bool starts_function(CodeAddress code)
{
    Range function;
    return plt_section_holds(code.dso->files->file, code.address) ||
           (location_function(&(RawLocation){.address = code.address, .dso = code.dso}, &function) &&
            code.address - function.start <= SECOND_ENTRY);
}

/* Where instructions differ in length, the end of one may read as a shorter one, whose target then makes no sense. */
static Branch branch_before(const Arch *arch, CodeAddress end, bool is_call)
{
    static const uint8_t lengths[] = {6, 5, 4, 2};
    DsoFiles *files = end.dso->files;
    for (size_t i = 0; i < ARRAY_LENGTH(lengths); i++) {
        Branch branch = branch_at(arch, files->file, end.address - lengths[i]);
        if (branch.length == lengths[i] && branch.is_call == is_call &&
            (branch.is_through_slot ? !is_call || dynamic_import(dso_dynamic_symbols(files), branch.target)
                                    : is_call || starts_function((CodeAddress){end.dso, branch.target, 0})))
            return branch;
    }
    return (Branch){0};
}

/* Most stacks need the same debug file, so all threads would wait for the one that inflates it. They read those of the
 * other binaries that were met meanwhile, whose names will be needed. */
static CallSites *inflated_call_sites(const Machine *machine, MappedDso *dso)
{
    CallSites *sites = mapped_dso_call_sites(dso, machine->files);
    for (size_t i = 0; i < machine->dsos.count && !call_sites_help_inflating(sites); i++) {
        MappedDso *other = machine->dsos.items[i];
        if (other->files->recorded.kind == DSO_FILE && mapped_dso_has_locations(other) &&
            dso_file_set_has_room(machine->files) &&
            call_sites_help_inflating(mapped_dso_call_sites(other, machine->files)))
            dso_load_symbols(other->files);
    }
    return sites;
}

static const FunctionCalls *calls_of(const StackWalk *walk, CodeAddress code)
{
    const Symbol *symbol = dso_symbol(code.dso->files, code.address);
    bool is_second_entry =
        symbol && code.dso->files->file->header.e_machine == EM_PPC64 && code.address - symbol->start == SECOND_ENTRY;
    return call_sites_find(inflated_call_sites(walk->unwinder->machine, code.dso),
                           is_second_entry ? symbol->start : code.address);
}

/* Such as its .cold part. */
static bool holds_callee(const WaySearch *search, CodeAddress code, const FunctionCalls *calls)
{
    vec_foreach (range, &calls->code)
        if (code.dso == search->callee.dso && search->callee.address - range->start < range->end - range->start)
            return true;
    return false;
}

static void note_way(WaySearch *search, size_t depth)
{
    search->is_in_doubt |= search->ways++ > 0;
    memcpy(search->found, search->jumps, depth * sizeof *search->jumps);
    search->found_count = depth;
}

/* Tries each jump of a function that `depth` jumps have led to. One whose end is unknown may lead to the callee too. */
static void search_from(WaySearch *search, CodeAddress function, size_t depth) // NOLINT(misc-no-recursion)
{
    for (size_t i = 0; i < depth; i++) {
        if (search->entered[i] == function.address + function.bias) {
            search->is_in_loop[i] = true;
            return;
        }
    }
    const FunctionCalls *calls =
        depth < MOST_JUMPS && search->visits++ < MOST_VISITS ? calls_of(search->walk, function) : NULL;
    if (calls && holds_callee(search, function, calls)) {
        note_way(search, depth);
        return;
    }
    search->is_in_doubt |= !calls || (search->may_lack_frame && calls->makes_other_calls);
    if (search->is_in_doubt)
        return;
    size_t ways = search->ways;
    search->entered[depth] = function.address + function.bias;
    search->is_in_loop[depth] = false;
    for (size_t i = 0; calls && i < calls->tail_calls.count && !search->is_in_doubt; i++) {
        const Arch *arch = search->walk->arch;
        TailCallSite site = calls->tail_calls.items[i];
        Branch jump = site.is_last_byte ? branch_before(arch, (CodeAddress){function.dso, site.address + 1, 0}, false)
                                        : branch_at(arch, function.dso->files->file, site.address - 1);
        CodeAddress next;
        Lead lead = jump.length && !jump.is_call ? follow(search, function, jump, &next) : LEADS_OUT_OF_SIGHT;
        search->jumps[depth] = site.address + function.bias;
        search->is_in_doubt |= lead == LEADS_OUT_OF_SIGHT;
        if (lead == LEADS_TO_CALLEE)
            note_way(search, depth + 1);
        else if (lead == LEADS_TO_OTHER)
            search_from(search, next, depth + 1);
    }
    /* A loop on the way may have been run any number of times. */
    search->is_in_doubt |= search->is_in_loop[depth] && search->ways > ways;
}

static uint32_t function_number(const StackWalk *walk, RawLocation *location)
{
    uint32_t number = atomic_load_explicit(&location->function, memory_order_relaxed);
    Range function;
    if (number)
        return number;
    number = location->dso->files->recorded.kind == DSO_FILE && location_function(location, &function)
                 ? raw_locations_find(&walk->unwinder->machine->locations, location->dso, function.start)->id +
                       FIRST_FUNCTION
                 : UNKNOWN_FUNCTION;
    atomic_store_explicit(&location->function, number, memory_order_relaxed);
    return number;
}

static CodeAddress code_of(const StackFrame *frame)
{
    return (CodeAddress){frame->location->dso, frame->location->address, frame->address - frame->location->address};
}

/* None if nothing can be learnt from it. That is settled without symbols, so that most binaries are unwound without. */
static Branch call_worth_following(const Arch *arch, const StackFrame *caller)
{
    CodeAddress end = code_of(caller);
    DsoFiles *files = end.dso->files;
    const ElfFile *file = files->recorded.kind == DSO_FILE ? binary_of(end.dso) : NULL;
    end.address++;
    Branch call = file && file->header.e_machine == arch->elf_machine ? branch_before(arch, end, true) : (Branch){0};
    bool may_tell = call.length && (call.is_through_slot || plt_may_hold(file, call.target) || dso_has_dwarf(files));
    return may_tell ? call : (Branch){0};
}

/* The kernel's chain has the caller of a function only once that has made its frame. */
static bool may_lack_frame(const StackWalk *walk, const StackFrame *callee)
{
    const Rule *rule = callee->sp ? NULL : cached_rule(walk->unwinder->cache, walk->arch, callee->location);
    if (!rule || rule->kind != RULE_CFI)
        return !callee->sp;
    return walk->arch->link == NO_SLOT ? rule->cfa.kind != RECIPE_REGISTER || rule->cfa.operand != walk->arch->fp
                                       : rule->return_address.kind != RECIPE_SAVED;
}

static void add_answer(const StackWalk *walk, const StackFrame *callee, const StackFrame *caller, Branch call,
                       WordVec *answers)
{
    RawLocation *location = callee->location;
    WaySearch search = {walk, .callee = code_of(callee)};
    /* The answer serves all of the function, so it must not depend on the address that asks first. */
    location_function(location, &search.callee_function);
    search.callee.address = search.callee_function.start;
    search.callee_symbol = dso_symbol(location->dso->files, search.callee.address);
    location_function(&(RawLocation){.address = search.callee.address, .dso = location->dso}, &search.callee_function);
    CodeAddress first;
    Lead lead = follow(&search, code_of(caller), call, &first);
    if (lead == LEADS_TO_CALLEE && !search.depends_on_process)
        atomic_store_explicit(&caller->location->usual_callee, function_number(walk, location), memory_order_relaxed);
    if (lead == LEADS_TO_OTHER) {
        search.may_lack_frame = may_lack_frame(walk, callee);
        search_from(&search, first, 0);
    }
    size_t count = search.is_in_doubt ? 0 : search.found_count;
    vec_push(answers, count);
    vec_append(answers, search.found, count);
}

/* A count and then runtime addresses, outermost first, which last until the next call. NULL stands for none. */
static const uint64_t *jumps_between(const StackWalk *walk, const StackFrame *callee, const StackFrame *caller,
                                     uint32_t usual)
{
    AnswerCache *cache = &walk->unwinder->cache->tail_calls;
    if (!usual && !call_worth_following(walk->arch, caller).length) {
        atomic_store_explicit(&caller->location->usual_callee, ANY_CALLEE, memory_order_relaxed);
        return NULL;
    }
    if (!usual) /* so that the call is not decoded again */
        atomic_compare_exchange_strong(&caller->location->usual_callee, &usual, UNKNOWN_FUNCTION);
    uint32_t function = function_number(walk, callee->location);
    if (function == UNKNOWN_FUNCTION)
        return NULL;
    /* In a chain it also matters whether the callee has made its frame yet. */
    const uint64_t question[] = {caller->address, callee->sp ? 0 : callee->address,
                                 (uint64_t)walk->space << 32 | function};
    size_t start;
    if (answer_cache_is_new(cache, question, sizeof question, &start))
        add_answer(walk, callee, caller, call_worth_following(walk->arch, caller), &cache->answers);
    return &cache->answers.items[start];
}

void add_tail_calls(const StackWalk *walk)
{
    Unwinder *unwinder = walk->unwinder;
    StackFrame *frames = unwinder->frames;
    for (size_t at = 1; at < unwinder->depth; at++) {
        uint32_t usual = atomic_load_explicit(&frames[at].location->usual_callee, memory_order_relaxed);
        if (usual == ANY_CALLEE ||
            (usual && usual == atomic_load_explicit(&frames[at - 1].location->function, memory_order_relaxed)))
            continue;
        const uint64_t *jumps = jumps_between(walk, &frames[at - 1], &frames[at], usual);
        size_t count = jumps ? (size_t)*jumps : 0;
        if (!count || unwinder->depth + count > LIMIT_STACK_DEPTH)
            continue;
        memmove(frames + at + count, frames + at, (unwinder->depth - at) * sizeof *frames);
        unwinder->depth += count;
        if (at < unwinder->inferred_from && unwinder->inferred_from != SIZE_MAX)
            unwinder->inferred_from += count;
        for (; count; count--)
            frames[at++] =
                (StackFrame){cached_location(unwinder->cache, walk->space, false, jumps[count]), jumps[count], 0};
    }
}
