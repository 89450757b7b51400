#include "model/code/assembly.h"

#include "base/limits.h"
#include "model/names/demangle.h"
#include "model/names/jit_name.h"
#include "model/names/short_name.h"
#include "symbols/libbfd.h"
#include "symbols/resolve.h"

#include <inttypes.h>

typedef struct {
    Disassembler *disassembler;
    Listing *listing;
    DsoFiles *files;
    Demangling names;
} DisassemblyJob;

static const char *keep(DisassemblyJob *job, Buffer *text)
{
    return intern_string(&job->disassembler->strings, buffer_string(text));
}

static void add_name(DisassemblyJob *job, Buffer *text, const char *name)
{
    name = demangling_exchange(&job->names, name);
    bool is_jit = dso_holds_generated_code(&job->disassembler->sources->profile->dsos.items[job->listing->dso]);
    short_name(is_jit ? jit_name_parse(name, &job->disassembler->strings).function : name, 0, text);
}

static void add_instruction(void *context, uint64_t address, const char *mnemonic, uint64_t target)
{
    DisassemblyJob *job = context;
    AUTO_BUFFER text = {0};
    for (; *mnemonic; mnemonic++) {
        if (*mnemonic == '\t')
            buffer_repeat(&text, ' ', 8 - text.count % 8);
        else
            vec_push(&text, *mnemonic);
    }
    vec_push(&job->listing->instructions,
             (Instruction){address, target, .text = keep(job, &text), .line.source = NONE});
}

/* In pieces, so that a cancel is seen. The last instruction of a piece may be cut in two, and so starts the next. */
static bool decode(DisassemblyJob *job, Error *error)
{
    enum { PIECE = 1 << 14, LONGEST_INSTRUCTION = 16 };
    Listing *listing = job->listing;
    uint64_t end = MIN(listing->end, listing->start + LIMIT_FUNCTION_SIZE);
    for (uint64_t at = listing->start; !is_cancelled(job->disassembler->sources->cancel);) {
        uint64_t stop = at + MIN(end - at, PIECE), next = stop;
        if (!libbfd_disassemble(job->files->file, at, stop, add_instruction, job, error))
            return false;
        while (stop < end && listing->instructions.count &&
               vec_last(&listing->instructions).address >= stop - 2 * (uint64_t)LONGEST_INSTRUCTION)
            next = listing->instructions.items[--listing->instructions.count].address;
        if (next == stop)
            return true;
        at = next;
    }
    return false;
}

/* Naming a PLT stub needs libbfd, so it waits until the disassembler has given up its turn. */
static void name_target(DisassemblyJob *job, Instruction *instruction)
{
    const Listing *listing = job->listing;
    const Symbol *symbol = instruction->target ? dso_symbol(job->files, instruction->target) : NULL;
    if (!symbol || instruction->target - listing->start < listing->end - listing->start)
        return;
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s <", instruction->text);
    add_name(job, &text, symbol->name);
    buffer_printf(&text, instruction->target > symbol->start ? "+0x%" PRIx64 ">" : ">",
                  instruction->target - symbol->start);
    instruction->text = keep(job, &text);
    instruction->target_start = symbol->start;
    instruction->target_end = symbol->end;
}

static void add_scopes(DisassemblyJob *job, const ResolvedLocation *resolved, Instruction *instruction)
{
    if (resolved->scope_count && resolved->scopes[0].file)
        instruction->line =
            (SourceLine){source_add(job->disassembler->sources, resolved->scopes[0].file->path, job->listing->dso),
                         resolved->scopes[0].line};
    AUTO_BUFFER chain = {0};
    for (uint32_t i = MAX(resolved->scope_count, 1) - 1; i--;) {
        buffer_add(&chain, chain.count ? " > ~" : "~");
        add_name(job, &chain, resolved->scopes[i].name ? resolved->scopes[i].name : "?");
    }
    instruction->inlined = chain.count ? keep(job, &chain) : NULL;
}

static void demangle_names(DisassemblyJob *job, const ResolvedLocation *locations)
{
    demangling_exchange(&job->names, locations->symbol);
    vec_foreach (instruction, &job->listing->instructions) {
        const Symbol *symbol = instruction->target ? dso_symbol(job->files, instruction->target) : NULL;
        const ResolvedLocation *resolved = locations++;
        demangling_exchange(&job->names, symbol ? symbol->name : NULL);
        for (uint32_t i = 0; i + 1 < resolved->scope_count; i++)
            demangling_exchange(&job->names, resolved->scopes[i].name);
    }
    demangling_run(&job->names);
}

static void describe(DisassemblyJob *job)
{
    const Sources *sources = job->disassembler->sources;
    size_t count = job->listing->instructions.count;
    Instruction *instructions = job->listing->instructions.items;
    AUTO_FREE ResolvedLocation *locations = xcalloc(count, sizeof *locations);
    for (size_t i = 0; i < count; i++)
        locations[i].address = instructions[i].address;
    ResolvedStrings store = {0};
    TaskQueue queue = task_queue_new(job->disassembler->workers);
    resolve_locations(&(ResolveRequest){.dso = job->files, .locations = locations, .count = count}, 1, &queue,
                      sources->search->progress, &store);
    if (!is_cancelled(sources->cancel))
        demangle_names(job, locations);
    for (size_t i = 0; i < count && !is_cancelled(sources->cancel); i++) {
        name_target(job, &instructions[i]);
        add_scopes(job, &locations[i], &instructions[i]);
    }
    job->listing->name =
        intern_string(&job->disassembler->strings, demangling_exchange(&job->names, locations->symbol));
    demangling_free(&job->names);
    resolved_strings_free(&store);
}

static DsoFiles *files_of(const Disassembler *disassembler, uint32_t index, Error *error)
{
    const Profile *profile = disassembler->sources->profile;
    const Dso *dso = &profile->dsos.items[index];
    DsoFiles *files = index < disassembler->binaries->of_dso.count ? disassembler->binaries->of_dso.items[index] : NULL;
    const ElfFile *debug_file = files && dso->has_file ? dso_dwarf_file(files) : NULL;
    bool has_archive = false;
    vec_foreach (run, &profile->runs)
        has_archive |= run->is_archive && !run->is_baseline;
    if (profile_imported_run(profile) && !files && !dso->has_file)
        error_set(error, "%s has no machine code", profile_imported_run(profile)->format);
    else if (!files && has_archive)
        error_set(error, "an archive holds no machine code; open the recording instead");
    else if (!files || !dso->has_file)
        error_set(error, "there is no machine code for %s%s", dso->name,
                  dso->kind == DSO_KERNEL   ? "; give --vmlinux"
                  : !files && dso->has_file ? " of the old run"
                                            : "");
    else if (debug_file && !elf_file_is_unchanged(debug_file))
        error_set(error, "%s has changed since it was loaded", debug_file->path);
    else
        return files;
    return NULL;
}

static void listing_free(Listing *listing)
{
    vec_free(&listing->instructions);
    free(listing);
}

const Listing *disassemble(Disassembler *disassembler, uint32_t dso, uint64_t start, uint64_t end, Error *error)
{
    vec_foreach (known, &disassembler->listings)
        if ((*known)->dso == dso && (*known)->start == start && (*known)->end == end)
            return disassembler->latest = *known;
    DsoFiles *files = files_of(disassembler, dso, error);
    if (!files)
        return NULL;
    /* An address with neither symbol nor CFI has no known bounds, and may lie inside an instruction. */
    error_set(error, "no symbol or unwind entry tells where this function starts");
    if (end - start <= 1)
        return NULL;
    Listing *listing = xmemdup(&(Listing){.dso = dso, .start = start, .end = end}, sizeof *listing);
    DisassemblyJob job = {disassembler, listing, files, {.strings = &disassembler->strings}};
    bool good = decode(&job, error) && (listing->instructions.count || fail(error, "its code is not understood"));
    if (good)
        describe(&job);
    if (!good || is_cancelled(disassembler->sources->cancel)) {
        listing_free(listing);
        return NULL;
    }
    vec_push(&disassembler->listings, listing);
    return disassembler->latest = listing;
}

void disassembler_inherit(Disassembler *disassembler, const Disassembler *other, uint32_t dso)
{
    Interner *strings = &disassembler->strings;
    const Listing *old = other->latest;
    Listing listing = {dso, old->start, old->end, .name = intern_string(strings, old->name)};
    vec_append(&listing.instructions, old->instructions.items, old->instructions.count);
    vec_foreach (instruction, &listing.instructions) {
        uint32_t *source = &instruction->line.source;
        instruction->text = intern_string(strings, instruction->text);
        instruction->inlined = intern_string(strings, instruction->inlined);
        if (*source != NONE)
            *source = source_add(disassembler->sources, source_path(other->sources, *source), dso);
    }
    vec_push(&disassembler->listings, xmemdup(&listing, sizeof listing));
    disassembler->latest = vec_last(&disassembler->listings);
}

void disassembler_free(Disassembler *disassembler)
{
    vec_foreach (listing, &disassembler->listings)
        listing_free(*listing);
    vec_free(&disassembler->listings);
    interner_free(&disassembler->strings);
}
