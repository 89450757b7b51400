#include "model/code/assembly.h"

#include "base/workers.h"
#include "model/code/sources.h"
#include "model/names/demangle.h"
#include "model/names/short_name.h"
#include "symbols/libbfd.h"
#include "symbols/resolve.h"

#include <inttypes.h>

typedef struct {
    Profile *profile;
    const Location *location;
    DsoFiles *binary;
    Instructions *instructions;
    Demangling names;
} Listing;

static void add_name(Listing *listing, Buffer *text, const char *name)
{
    short_name(demangling_exchange(&listing->names, name), 0, text);
}

static void add_instruction(void *context, uint64_t address, const char *mnemonic, uint64_t target)
{
    Listing *listing = context;
    AUTO_BUFFER text = {0};
    for (; *mnemonic; mnemonic++) {
        if (*mnemonic == '\t')
            buffer_repeat(&text, ' ', 8 - text.count % 8);
        else
            vec_push(&text, *mnemonic);
    }
    vec_push(
        listing->instructions,
        (Instruction){address, target, intern_string(&listing->profile->strings, buffer_string(&text)), NULL, NONE, 0});
}

/* Naming a PLT stub needs libbfd, so it waits until the disassembler has given up its turn. */
static void name_target(Listing *listing, Instruction *instruction)
{
    const Location *location = listing->location;
    const Symbol *symbol = instruction->target ? dso_symbol(listing->binary, instruction->target) : NULL;
    if (!symbol || instruction->target - location->start < location->end - location->start)
        return;
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s <", instruction->text);
    add_name(listing, &text, symbol->name);
    buffer_printf(&text, instruction->target > symbol->start ? "+0x%" PRIx64 ">" : ">",
                  instruction->target - symbol->start);
    instruction->text = intern_string(&listing->profile->strings, buffer_string(&text));
}

static void add_scopes(Listing *listing, const ResolvedLocation *resolved, Instruction *instruction)
{
    if (resolved->scope_count && resolved->scopes[0].file) {
        instruction->source = source_add(listing->profile, resolved->scopes[0].file->path, listing->location->dso);
        instruction->line = resolved->scopes[0].line;
    }
    AUTO_BUFFER chain = {0};
    for (uint32_t i = MAX(resolved->scope_count, 1) - 1; i--;) {
        buffer_add(&chain, chain.count ? " > ~" : "~");
        add_name(listing, &chain, resolved->scopes[i].name ? resolved->scopes[i].name : "?");
    }
    instruction->inlined = chain.count ? intern_string(&listing->profile->strings, buffer_string(&chain)) : NULL;
}

static void demangle_names(Listing *listing, const ResolvedLocation *places)
{
    vec_foreach (instruction, listing->instructions) {
        const Symbol *symbol = instruction->target ? dso_symbol(listing->binary, instruction->target) : NULL;
        const ResolvedLocation *resolved = places++;
        demangling_exchange(&listing->names, symbol ? symbol->name : NULL);
        for (uint32_t i = 0; i + 1 < resolved->scope_count; i++)
            demangling_exchange(&listing->names, resolved->scopes[i].name);
    }
    demangling_run(&listing->names);
}

bool assembly_of(Profile *profile, const Location *location, Instructions *instructions, Error *error)
{
    const Dso *dso = &profile->dsos.items[location->dso];
    if (!dso->binary && profile->is_archive)
        return fail(error, "an archive holds no machine code; open the recording instead");
    if (!dso->binary || !dso->has_file)
        return fail(error, "there is no machine code for %s%s", dso->name,
                    dso->kind == DSO_KERNEL ? "; give --vmlinux"
                    : !dso->binary          ? " of the old run"
                                            : "");
    /* An address with neither symbol nor CFI has no known bounds, and may lie inside an instruction. */
    if (location->end - location->start <= 1)
        return fail(error, "no symbol or unwind entry tells where this function starts");
    Listing listing = {profile, location, dso->binary, instructions, {.strings = &profile->strings}};
    if (!libbfd_disassemble(dso->binary->file, location->start,
                            MIN(location->end, location->start + LIMIT_FUNCTION_SIZE), add_instruction, &listing,
                            error))
        return false;
    AUTO_FREE ResolvedLocation *places = xcalloc(instructions->count, sizeof *places);
    for (size_t i = 0; i < instructions->count; i++)
        places[i].address = instructions->items[i].address;
    ResolvedStrings store = {0};
    TaskQueue queue = task_queue_new(workers_available());
    resolve_locations(&(ResolveRequest){.dso = dso->binary, .locations = places, .count = instructions->count}, 1,
                      &queue, NULL, &store);
    demangle_names(&listing, places);
    for (size_t i = 0; i < instructions->count; i++) {
        name_target(&listing, &instructions->items[i]);
        add_scopes(&listing, &places[i], &instructions->items[i]);
    }
    demangling_free(&listing.names);
    resolved_strings_free(&store);
    return true;
}
