#include "model/load/code/resolve_unnamed.h"

#include "model/load/code/symbolize.h"
#include "model/load/load_warnings.h"
#include "symbols/dso_file_set.h"
#include "symbols/locate.h"

typedef struct {
    DsoFiles *files;
    NumberedAddresses wanted; /* by their rows among the unnamed ones */
} Binary;

typedef struct {
    DsoFileSet *sets[2]; /* for each byte order, as a profile does not tell its own */
    RecordingFacts facts;
    Interner keys;
    VEC(Binary) binaries; /* for each of those */
} Resolver;

static Resolver resolver_new(const ReadJob *job, WallTime ended)
{
    Resolver resolver = {.facts.ended = ended};
    struct stat status;
    if (!ended && fstat(job->input->fd, &status) == 0)
        resolver.facts.ended = wall_time_of(status.st_mtim);
    for (size_t order = 0; order < ARRAY_LENGTH(resolver.sets); order++) {
        const DsoFileSet set = {.target = {job->search, .big_endian = order}};
        resolver.sets[order] = xmemdup(&set, sizeof set);
        vec_push(&job->binaries->sets, resolver.sets[order]);
    }
    return resolver;
}

/* Without a build id, the file at the path may be another machine's. Then it is unlikely to fill the same pages. */
static bool fits_mapping(const ElfFile *file, const CodeMapping *mapping)
{
    enum { LARGEST_PAGE = 1 << 16, SMALLEST_PAGE = 1 << 12 };
    if (mapping->build_id.size || !mapping->end)
        return true;
    vec_foreach (segment, &file->segments)
        for (uint64_t page = SMALLEST_PAGE; (segment->p_flags & PF_X) && page <= LARGEST_PAGE; page *= 2)
            if (mapping->offset == segment->p_offset / page * page &&
                mapping->offset + (mapping->end - mapping->start) ==
                    (segment->p_offset + segment->p_filesz + page - 1) / page * page)
                return true;
    return false;
}

static DsoFiles *open_in(DsoFileSet *set, const RecordingFacts *facts, const CodeMapping *mapping)
{
    const DsoOrigin origin = {facts, .code_offset = mapping->offset, .code_size = mapping->end - mapping->start};
    DsoFiles *files =
        dso_file_set_add(set, (DsoDescription){DSO_FILE, mapping->path, mapping->build_id, .origin = origin});
    ElfFile *file = locate_binary(&files->recorded, &files->report);
    files->recorded.origin.recording = NULL;
    if (file && !set->target.search->symfs && !fits_mapping(file, mapping)) {
        search_report_set(&files->report, DSO_MISMATCHED,
                          xstrdup("its code has another size than what ran, and the profile has no build id for it"));
        elf_file_close(file);
        file = NULL;
    }
    if (files->report.fix) /* which is about perf */
        files->report.fix = "give the files that ran with --symfs";
    dso_attach_file(files, file);
    return files;
}

static uint32_t find_binary(Resolver *resolver, const CodeMapping *mapping)
{
    AUTO_FREE char *key = xprintf("%s %s", build_id_text(&mapping->build_id).text, mapping->path);
    const uint32_t index = intern(&resolver->keys, key, strlen(key));
    if (index < resolver->binaries.count)
        return index;
    const bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    DsoFiles *files = open_in(resolver->sets[is_big_endian], &resolver->facts, mapping);
    if (!files->file && files->report.status == DSO_MISMATCHED) {
        DsoFiles *foreign = open_in(resolver->sets[!is_big_endian], &resolver->facts, mapping);
        files = foreign->file ? foreign : files;
    }
    vec_push(&resolver->binaries, (Binary){files, {0}});
    return index;
}

/* Without its file, code is known by its offset in that. */
static uint64_t elf_address(const ElfFile *file, const CodeMapping *mapping, uint64_t address)
{
    if (!mapping->end || (file && file->header.e_type == ET_EXEC && elf_file_code_section(file, address)))
        return address;
    const uint64_t offset = address - mapping->start + mapping->offset;
    const ElfRun run = file ? elf_file_run(file, offset) : (ElfRun){true, .address = offset};
    return run.is_loaded ? run.address : offset | ADDRESS_IN_PADDING;
}

static void sort_into_binaries(Resolver *resolver, const UnnamedCode *code)
{
    AUTO_FREE uint32_t *of_mapping = indices_new(code->mappings.count);
    for (size_t row = 0; row < code->addresses.count; row++) {
        const UnnamedAddress *unnamed = &code->addresses.items[row];
        const CodeMapping *mapping = &code->mappings.items[unnamed->mapping];
        if (of_mapping[unnamed->mapping] == NONE)
            of_mapping[unnamed->mapping] = find_binary(resolver, mapping);
        Binary *binary = &resolver->binaries.items[of_mapping[unnamed->mapping]];
        vec_push(&binary->wanted, (NumberedAddress){elf_address(binary->files->file, mapping, unnamed->address), row});
    }
}

void resolve_unnamed_code(const ReadJob *job, UnnamedCode *code)
{
    if (!code->addresses.count)
        return;
    Resolver resolver = resolver_new(job, code->ended);
    sort_into_binaries(&resolver, code);
    AddressLookup *lookup = lookup_new(code->addresses.count);
    AUTO_FREE uint32_t *locations = indices_new(code->addresses.count);
    vec_foreach (binary, &resolver.binaries)
        lookup_add(lookup, (ResolveRequest){.dso = binary->files}, &binary->wanted, locations);
    for (size_t row = 0; row < code->addresses.count; row++)
        code->addresses.items[row].location = locations[row];
    TaskQueue queue = task_queue_new(job->workers);
    lookup_resolve(lookup, &queue, job->progress);
    add_resolved_code(job->draft, lookup, NULL, job->search, job->binaries);
    warn_of_dsos(job->draft);
    interner_free(&resolver.keys);
    vec_free(&resolver.binaries);
}
