#include "symbols/locate.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/debuginfod.h"
#include "symbols/kept_binaries.h"
#include "symbols/live.h"
#include "symbols/provenance.h"
#include "symbols/vdso.h"

#include <errno.h>

static const char record_build_ids[] = "record with --buildid-mmap, or give the files that ran with --symfs";

bool elf_file_fits_target(const Target *target, const ElfFile *file)
{
    const uint16_t *machines = target->elf_machines;
    return file->big_endian == target->big_endian &&
           (!machines[0] || file->header.e_machine == machines[0] || file->header.e_machine == machines[1]);
}

/* Warnings start with the DSO's path, which need not be said twice. */
static const char *subject(const DsoFiles *dso, const char *path)
{
    return text_equal(path, dso->path) ? "it" : path;
}

/* The offsets of a separate debug file are inferred, so the recorded mapping must bear them out. */
static bool can_stand_in(const DsoFiles *dso, ElfFile *file)
{
    const DsoOrigin *origin = &dso->origin;
    elf_file_restore_offsets(file);
    vec_foreach (segment, &file->segments) {
        uint64_t into = segment->p_offset - origin->code_offset;
        if ((segment->p_flags & PF_X) && into < origin->code_size && segment->p_filesz <= origin->code_size - into)
            return true;
    }
    return false;
}

/* Takes the file over. */
static void accept_binary(DsoFiles *dso, ElfFile *file)
{
    const char *path = subject(dso, file->path);
    if (dso->recorded_id.size && !build_id_equal(&dso->recorded_id, &file->build_id)) {
        dso_set_problem(dso, DSO_MISMATCHED,
                        xprintf("%s has build id %s, but %s was recorded", path,
                                file->build_id.size ? build_id_text(&file->build_id).text : "none",
                                build_id_text(&dso->recorded_id).text));
    } else if (!elf_file_fits_target(dso->target, file)) {
        dso_set_problem(dso, DSO_MISMATCHED, xprintf("%s is for another architecture", path));
    } else if (!file->segments.count) {
        dso_set_problem(dso, DSO_REFUSED, xprintf("%s has no loadable segment", path));
    } else if (!file->lacks_code || (dso->kind != DSO_FILE && dso->kind != DSO_VDSO)) {
        dso_set_problem(dso, DSO_FOUND, NULL);
        dso->file = file;
    } else if (can_stand_in(dso, file)) {
        dso_set_problem(
            dso, DSO_MISSING,
            xprintf(
                "only its debug file %s was found, which has names and lines, but no code or .eh_frame to unwind with",
                file->path));
        dso->file = file;
    } else if (!dso->problem) {
        dso_set_problem(
            dso, DSO_MISSING,
            xprintf("only its debug file %s was found, which does not tell where the code lay", file->path));
    }
    if (dso->file != file)
        elf_file_close(file);
}

static ElfFile *open_candidate(DsoFiles *dso, const char *path, uint64_t offset)
{
    paths_add(&dso->tried, xstrdup(path));
    ElfFile *file = elf_file_open_within(path, offset);
    int problem = errno;
    if (file || problem == ENOENT || problem == ENOTDIR || problem == ENAMETOOLONG || dso->problem)
        return file;
    const char *reason = problem == ENOEXEC ? "damaged, or no ELF file" : file_problem(problem);
    dso_set_problem(dso, DSO_REFUSED, text_equal(path, dso->path) ? xstrdup(reason) : xprintf("%s: %s", path, reason));
    return NULL;
}

/* Stops at the first that is accepted. A debug file is not, unless it is wanted. */
static bool try_paths(DsoFiles *dso, Paths *paths, bool wants_debug_file)
{
    for (size_t i = 0; i < paths->count && !dso->file; i++) {
        ElfFile *file = open_candidate(dso, paths->items[i], 0);
        if (file && (wants_debug_file || !file->lacks_code))
            accept_binary(dso, file);
        else
            elf_file_close(file);
    }
    paths_free(paths);
    return dso->file;
}

bool locate_among(DsoFiles *dso, Paths *paths)
{
    return try_paths(dso, paths, true);
}

char *dso_path_when_mapped(const DsoFiles *dso)
{
    return path_without_deleted_mark(dso->path);
}

/* Returns whether the file stays. */
static bool apply_verdict(DsoFiles *dso, Verdict verdict)
{
    if (verdict.status == DSO_FOUND)
        return true;
    const char *path = dso->file ? subject(dso, dso->file->path) : "it";
    dso_set_problem(dso, verdict.status, xprintf("%s %s", path, verdict.reason));
    dso->fix = record_build_ids;
    if (verdict.status == DSO_UNVERIFIED)
        return true;
    elf_file_close(dso->file);
    dso->file = NULL;
    dso->recorded_id = (BuildId){0};
    return false;
}

static bool has_sure_id(const DsoFiles *dso)
{
    return dso->recorded_id.size && !dso->origin.id_is_by_path;
}

static bool is_surely_it(const DsoFiles *dso, const ElfFile *file)
{
    return file && (has_sure_id(dso) ? build_id_equal(&dso->recorded_id, &file->build_id)
                                     : elf_file_likeness(file, &dso->origin.key) == LIKENESS_SAME);
}

static bool are_one_file(const ElfFile *a, const ElfFile *b)
{
    const FileKey *first = &a->mapping->facts.key, *second = &b->mapping->facts.key;
    return first->device == second->device && first->inode == second->inode;
}

/* What the process has mapped outweighs an id that perf read by path. A path through /proc ends with the process, so
 * the file at the plain path is preferred if it is the same. */
static bool take_from_process(DsoFiles *dso, const ElfFile *at_path)
{
    ElfFile *file = dso->target->search->symfs ? NULL : live_open_binary(&dso->origin, dso->path);
    if (!file ||
        (at_path && are_one_file(file, at_path) && likeness_is_enough(elf_file_likeness(at_path, &dso->origin.key)))) {
        elf_file_close(file);
        return false;
    }
    if (dso->origin.id_is_by_path && dso->origin.key.inode && !was_written_after(dso->origin.occasion, file))
        dso->recorded_id = file->build_id;
    accept_binary(dso, file);
    if (dso->file && (has_sure_id(dso) || apply_verdict(dso, provenance_of_inode(dso, dso->file))))
        live_extend_search(dso);
    return dso->file;
}

static void take_from_path(DsoFiles *dso)
{
    AUTO_FREE char *name = dso_path_when_mapped(dso), *path = search_rooted(dso->target->search, name);
    ElfFile *file = open_candidate(dso, path, dso->origin.offset_within);
    if (!is_surely_it(dso, file) && take_from_process(dso, file)) {
        elf_file_close(file);
    } else if (file) {
        accept_binary(dso, file);
        if (dso->file && dso->origin.occasion && !has_sure_id(dso))
            apply_verdict(dso, provenance_of_path(dso, dso->file));
    }
}

/* It outweighs an id that perf read from whatever had the path at the end. */
static bool take_kept_copy(DsoFiles *dso)
{
    ElfFile *file = kept_binary_by_key(dso->target->search, &dso->origin, dso->path);
    if (file && !has_sure_id(dso))
        dso->recorded_id = file->build_id;
    if (file)
        accept_binary(dso, file);
    return dso->file;
}

static bool fetch(DsoFiles *dso, FetchKind kind)
{
    Paths paths = {0};
    paths_add(&paths, debuginfod_fetch(dso->target->search, kind, &dso->recorded_id, NULL));
    return try_paths(dso, &paths, kind == FETCH_DEBUG_FILE);
}

static bool find_binary_by_id(DsoFiles *dso)
{
    const SearchOptions *search = dso->target->search;
    Paths paths = {0};
    if (dso->kind == DSO_VDSO)
        search_add_cached(&paths, search, &dso->recorded_id, "vdso");
    search_add_cached(&paths, search, &dso->recorded_id, "elf");
    search_add_by_build_id(&paths, search, &dso->recorded_id, "");
    AUTO_FREE char *kept = kept_binary_path(search, &dso->recorded_id, &dso->origin.key, dso->path);
    if (dso->recorded_id.size && is_regular_file(kept))
        paths_add(&paths, xstrdup(kept));
    if (try_paths(dso, &paths, false) || (dso->kind == DSO_VDSO && vdso_find_elsewhere(dso)))
        return true;
    search_add_by_longer_build_id(&paths, search, &dso->recorded_id);
    return try_paths(dso, &paths, false) || fetch(dso, FETCH_BINARY);
}

static void find_debug_file_by_id(DsoFiles *dso)
{
    const SearchOptions *search = dso->target->search;
    Paths paths = {0};
    search_add_by_build_id(&paths, search, &dso->recorded_id, ".debug");
    search_add_cached(&paths, search, &dso->recorded_id, "debug");
    search_add_by_longer_build_id(&paths, search, &dso->recorded_id);
    if (!locate_among(dso, &paths))
        fetch(dso, FETCH_DEBUG_FILE);
}

void locate_binary(DsoFiles *dso)
{
    if (dso->origin.rivalry == RIVALRY_TANGLED || dso->origin.rivalry == RIVALRY_OVERWRITTEN) {
        apply_verdict(dso, provenance_among_rivals(dso));
        return;
    }
    if (*dso->path == '/' && !take_kept_copy(dso))
        take_from_path(dso);
    if (!dso->file && !find_binary_by_id(dso))
        find_debug_file_by_id(dso);
    if (dso->file && !dso->problem)
        apply_verdict(dso, provenance_among_rivals(dso));
    else if (!dso->file && !dso->problem)
        dso_set_problem(dso, DSO_MISSING, xstrdup("not found"));
}

static bool is_same_target(const Target *a, const Target *b)
{
    return memcmp(a->elf_machines, b->elf_machines, sizeof a->elf_machines) == 0 && a->big_endian == b->big_endian;
}

static bool is_same_release(const DsoFiles *known, const DsoFiles *wanted)
{
    return text_equal(known->target->kernel_release, wanted->target->kernel_release);
}

static bool is_same_kernel(const DsoFiles *known, const DsoFiles *wanted)
{
    return is_same_release(known, wanted) &&
           text_equal(known->target->search->kallsyms, wanted->target->search->kallsyms) &&
           text_equal(known->anchor, wanted->anchor) && known->anchor_address == wanted->anchor_address &&
           known->kernel == wanted->kernel;
}

/* Without a sure id, each recording has its own reasons to trust or doubt the file at the path. */
static bool would_be_trusted_alike(const DsoFiles *known, const DsoFiles *wanted)
{
    const DsoOrigin *a = &known->origin, *b = &wanted->origin;
    if (!a->occasion || !b->occasion)
        return !a->occasion && !b->occasion && known->recorded_id.size == wanted->recorded_id.size;
    bool is_one_file =
        a->key.device == b->key.device && a->key.inode == b->key.inode && file_keys_may_agree(&a->key, &b->key);
    if (!is_one_file && b->occasion->host != HOST_OTHER && !wanted->target->search->symfs)
        return false;
    AUTO_FREE char *name = dso_path_when_mapped(wanted), *path = search_rooted(wanted->target->search, name);
    if (!text_equal(known->file->path, path))
        return wanted->recorded_id.size && known->status == DSO_FOUND;
    return provenance_of_path(wanted, known->file).status == known->status;
}

bool locate_would_find_same(const DsoFiles *known, const DsoFiles *wanted)
{
    const DsoOrigin *a = &known->origin, *b = &wanted->origin;
    if (known->kind != wanted->kind || !text_equal(known->path, wanted->path) ||
        !is_same_target(known->target, wanted->target) || (known->file && !elf_file_is_unchanged(known->file)))
        return false;
    bool ids_agree = known->recorded_id.size == wanted->recorded_id.size &&
                     (!known->recorded_id.size || build_id_equal(&known->recorded_id, &wanted->recorded_id));
    if (known->kind == DSO_KERNEL || known->kind == DSO_MODULE)
        return ids_agree && is_same_kernel(known, wanted);
    if (!known->file || a->rivalry || b->rivalry || a->variant || b->variant || a->offset_within != b->offset_within ||
        a->is_32_bit != b->is_32_bit)
        return false;
    if (known->kind == DSO_VDSO)
        return ids_agree && (known->recorded_id.size || is_same_release(known, wanted));
    if (known->file->lacks_code)
        return ids_agree && has_sure_id(wanted) == has_sure_id(known) && a->code_offset == b->code_offset &&
               a->code_size == b->code_size;
    /* perf lists the ids of only those files that it finds samples in. */
    if (wanted->recorded_id.size && !build_id_equal(&wanted->recorded_id, &known->file->build_id))
        return false;
    return has_sure_id(wanted) ? known->status == DSO_FOUND : would_be_trusted_alike(known, wanted);
}

ElfFile *locate_by_key(const SearchOptions *search, const DsoOrigin *origin, const char *path)
{
    AUTO_FREE char *name = path_without_deleted_mark(path), *rooted = search_rooted(search, name);
    ElfFile *file = search->symfs ? NULL : live_open_binary(origin, path);
    file = file ? file : kept_binary_by_key(search, origin, path);
    if (file)
        return file;
    file = elf_file_open_within(rooted, origin->offset_within);
    if (file && likeness_is_enough(elf_file_likeness(file, &origin->key)))
        return file;
    elf_file_close(file);
    return NULL;
}
