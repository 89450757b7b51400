#include "symbols/locate.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/debuginfod.h"
#include "symbols/kept_binaries.h"
#include "symbols/provenance.h"
#include "symbols/running_process.h"
#include "symbols/vdso.h"

#include <errno.h>

static const char record_build_ids[] = "record with --buildid-mmap, or give the files that ran with --symfs";

typedef struct {
    DsoDescription *dso;
    SearchReport *report;
    ElfFile *file; /* the one that was accepted */
} Locator;

/* Warnings start with the DSO's path, which need not be said twice. */
static const char *subject(const DsoDescription *dso, const char *path)
{
    return text_equal(path, dso->path) ? "it" : path;
}

/* The offsets of a separate debug file are inferred, so the recorded mapping must bear them out. */
static bool can_stand_in(const DsoDescription *dso, ElfFile *file)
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
static void accept_binary(Locator *locator, ElfFile *file)
{
    DsoDescription *dso = locator->dso;
    const char *path = subject(dso, file->path);
    if (dso->build_id.size && !build_id_equal(&dso->build_id, &file->build_id)) {
        search_report_set(locator->report, DSO_MISMATCHED,
                          xprintf("%s has build id %s, but %s was recorded", path,
                                  file->build_id.size ? build_id_text(&file->build_id).text : "none",
                                  build_id_text(&dso->build_id).text));
    } else if (!elf_file_fits_target(dso->target, file)) {
        search_report_set(locator->report, DSO_MISMATCHED, xprintf("%s is for another architecture", path));
    } else if (!file->segments.count) {
        search_report_set(locator->report, DSO_REFUSED, xprintf("%s has no loadable segment", path));
    } else if (!file->lacks_code || (dso->kind != DSO_FILE && dso->kind != DSO_VDSO)) {
        search_report_set(locator->report, DSO_FOUND, NULL);
        locator->file = file;
    } else if (can_stand_in(dso, file)) {
        search_report_set(
            locator->report, DSO_MISSING,
            xprintf(
                "only its debug file %s was found, which has names and lines, but no code or .eh_frame to unwind with",
                file->path));
        locator->file = file;
    } else if (!locator->report->problem) {
        search_report_set(
            locator->report, DSO_MISSING,
            xprintf("only its debug file %s was found, which does not tell where the code lay", file->path));
    }
    if (locator->file != file)
        elf_file_close(file);
}

static ElfFile *open_candidate(Locator *locator, const char *path, uint64_t offset)
{
    DsoDescription *dso = locator->dso;
    paths_add(&locator->report->tried, xstrdup(path));
    ElfFile *file = elf_file_open_within(path, offset);
    int problem = errno;
    if (file || problem == ENOENT || problem == ENOTDIR || problem == ENAMETOOLONG || locator->report->problem)
        return file;
    const char *reason = problem == ENOEXEC ? "damaged, or no ELF file" : file_problem(problem);
    search_report_set(locator->report, DSO_REFUSED,
                      text_equal(path, dso->path) ? xstrdup(reason) : xprintf("%s: %s", path, reason));
    return NULL;
}

/* Stops at the first that is accepted. A debug file is not, unless it is wanted. */
static bool try_paths(Locator *locator, Paths *paths, bool wants_debug_file)
{
    for (size_t i = 0; i < paths->count && !locator->file; i++) {
        ElfFile *file = open_candidate(locator, paths->items[i], 0);
        if (file && (wants_debug_file || !file->lacks_code))
            accept_binary(locator, file);
        else
            elf_file_close(file);
    }
    paths_free(paths);
    return locator->file;
}

ElfFile *locate_among(DsoDescription *dso, Paths *paths, SearchReport *report)
{
    Locator locator = {dso, report, NULL};
    try_paths(&locator, paths, true);
    return locator.file;
}

/* Returns whether the file stays. */
static bool apply_verdict(Locator *locator, FileVerdict verdict)
{
    DsoDescription *dso = locator->dso;
    if (verdict.status == DSO_FOUND)
        return true;
    const char *path = locator->file ? subject(dso, locator->file->path) : "it";
    search_report_set(locator->report, verdict.status, xprintf("%s %s", path, verdict.reason));
    locator->report->fix = record_build_ids;
    if (verdict.status == DSO_UNVERIFIED)
        return true;
    elf_file_close(locator->file);
    locator->file = NULL;
    dso->build_id = (BuildId){0};
    return false;
}

static bool has_sure_id(const DsoDescription *dso)
{
    return dso->build_id.size && !dso->origin.id_is_by_path;
}

static bool is_surely_it(const DsoDescription *dso, const ElfFile *file)
{
    return file && (has_sure_id(dso) ? build_id_equal(&dso->build_id, &file->build_id)
                                     : elf_file_likeness(file, &dso->origin.key) == LIKENESS_SAME);
}

static bool are_one_file(const ElfFile *a, const ElfFile *b)
{
    const FileKey *first = &a->mapping->facts.key, *second = &b->mapping->facts.key;
    return first->device == second->device && first->inode == second->inode;
}

/* What the process has mapped outweighs an id that perf read by path. A path through /proc ends with the process, so
 * the file at the plain path is preferred if it is the same. */
static bool take_from_process(Locator *locator, const ElfFile *at_path)
{
    DsoDescription *dso = locator->dso;
    ElfFile *file = dso->target->search->symfs ? NULL : running_process_open_binary(&dso->origin, dso->path);
    if (!file ||
        (at_path && are_one_file(file, at_path) && likeness_is_enough(elf_file_likeness(at_path, &dso->origin.key)))) {
        elf_file_close(file);
        return false;
    }
    if (dso->origin.id_is_by_path && dso->origin.key.inode && !was_written_after(dso->origin.recording, file))
        dso->build_id = file->build_id;
    accept_binary(locator, file);
    if (locator->file && (has_sure_id(dso) || apply_verdict(locator, provenance_of_inode(dso, locator->file))))
        running_process_extend_search(dso);
    return locator->file;
}

static void take_from_path(Locator *locator)
{
    DsoDescription *dso = locator->dso;
    AUTO_FREE char *name = path_without_deleted_mark(dso->path), *path = search_rooted(dso->target->search, name);
    ElfFile *file = open_candidate(locator, path, dso->origin.offset_within);
    if (!is_surely_it(dso, file) && take_from_process(locator, file)) {
        elf_file_close(file);
    } else if (file) {
        accept_binary(locator, file);
        if (locator->file && dso->origin.recording && !has_sure_id(dso))
            apply_verdict(locator, provenance_of_path(dso, locator->file));
    }
}

/* It outweighs an id that perf read from whatever had the path at the end. */
static bool take_kept_copy(Locator *locator)
{
    DsoDescription *dso = locator->dso;
    ElfFile *file = kept_binary_by_key(dso->target->search, &dso->origin, dso->path);
    if (file && !has_sure_id(dso))
        dso->build_id = file->build_id;
    if (file)
        accept_binary(locator, file);
    return locator->file;
}

static bool fetch(Locator *locator, FetchKind kind)
{
    DsoDescription *dso = locator->dso;
    Paths paths = {0};
    paths_add(&paths, debuginfod_fetch(dso->target->search, kind, &dso->build_id, NULL));
    return try_paths(locator, &paths, kind == FETCH_DEBUG_FILE);
}

static bool find_binary_by_id(Locator *locator)
{
    DsoDescription *dso = locator->dso;
    const SearchOptions *search = dso->target->search;
    Paths paths = {0};
    if (dso->kind == DSO_VDSO)
        search_add_cached(&paths, search, &dso->build_id, "vdso");
    search_add_cached(&paths, search, &dso->build_id, "elf");
    search_add_by_build_id(&paths, search, &dso->build_id, "");
    AUTO_FREE char *kept = kept_binary_path(search, &dso->build_id, &dso->origin.key, dso->path);
    if (dso->build_id.size && is_regular_file(kept))
        paths_add(&paths, xstrdup(kept));
    if (try_paths(locator, &paths, false) ||
        (dso->kind == DSO_VDSO && (locator->file = vdso_find_elsewhere(dso, locator->report))))
        return true;
    search_add_by_longer_build_id(&paths, search, &dso->build_id);
    return try_paths(locator, &paths, false) || fetch(locator, FETCH_BINARY);
}

static void find_debug_file_by_id(Locator *locator)
{
    DsoDescription *dso = locator->dso;
    const SearchOptions *search = dso->target->search;
    Paths paths = {0};
    search_add_by_build_id(&paths, search, &dso->build_id, ".debug");
    search_add_cached(&paths, search, &dso->build_id, "debug");
    search_add_by_longer_build_id(&paths, search, &dso->build_id);
    if (!try_paths(locator, &paths, true))
        fetch(locator, FETCH_DEBUG_FILE);
}

ElfFile *locate_binary(DsoDescription *dso, SearchReport *report)
{
    Locator locator = {dso, report, NULL};
    if (dso->origin.conflict == CONFLICT_AMBIGUOUS || dso->origin.conflict == CONFLICT_OVERWRITTEN) {
        apply_verdict(&locator, provenance_of_conflict(dso));
        return NULL;
    }
    if (*dso->path == '/' && !take_kept_copy(&locator))
        take_from_path(&locator);
    if (!locator.file && !find_binary_by_id(&locator))
        find_debug_file_by_id(&locator);
    if (locator.file && !report->problem)
        apply_verdict(&locator, provenance_of_conflict(dso));
    else if (!locator.file && !report->problem)
        search_report_set(report, DSO_MISSING, xstrdup("not found"));
    return locator.file;
}

static bool is_same_target(const Target *a, const Target *b)
{
    return memcmp(a->elf_machines, b->elf_machines, sizeof a->elf_machines) == 0 && a->big_endian == b->big_endian;
}

static bool is_same_release(const DsoDescription *known, const DsoDescription *wanted)
{
    return text_equal(known->target->kernel_release, wanted->target->kernel_release);
}

static bool is_same_kernel(const DsoDescription *known, const DsoDescription *wanted)
{
    return is_same_release(known, wanted) &&
           text_equal(known->target->search->kallsyms, wanted->target->search->kallsyms) &&
           text_equal(known->anchor, wanted->anchor) && known->anchor_address == wanted->anchor_address;
}

/* Without a sure id, each recording has its own reasons to trust or doubt the file at the path. */
static bool would_be_trusted_alike(const DsoDescription *known, const ElfFile *file, DsoStatus status,
                                   const DsoDescription *wanted)
{
    const DsoOrigin *a = &known->origin, *b = &wanted->origin;
    if (!a->recording || !b->recording)
        return !a->recording && !b->recording && known->build_id.size == wanted->build_id.size;
    bool is_one_file =
        a->key.device == b->key.device && a->key.inode == b->key.inode && file_keys_may_agree(&a->key, &b->key);
    if (!is_one_file && b->recording->host != HOST_OTHER && !wanted->target->search->symfs)
        return false;
    AUTO_FREE char *name = path_without_deleted_mark(wanted->path), *path = search_rooted(wanted->target->search, name);
    if (!text_equal(file->path, path))
        return wanted->build_id.size && status == DSO_FOUND;
    return provenance_of_path(wanted, file).status == status;
}

bool locate_would_find_same(const DsoDescription *known, const ElfFile *file, DsoStatus status,
                            const DsoDescription *wanted)
{
    const DsoOrigin *a = &known->origin, *b = &wanted->origin;
    if (known->kind != wanted->kind || !text_equal(known->path, wanted->path) ||
        !is_same_target(known->target, wanted->target) || (file && !elf_file_is_unchanged(file)))
        return false;
    bool ids_agree = known->build_id.size == wanted->build_id.size &&
                     (!known->build_id.size || build_id_equal(&known->build_id, &wanted->build_id));
    if (known->kind == DSO_KERNEL || known->kind == DSO_MODULE)
        return ids_agree && is_same_kernel(known, wanted);
    if (!file || a->conflict || b->conflict || a->variant || b->variant || a->offset_within != b->offset_within ||
        a->is_32_bit != b->is_32_bit)
        return false;
    if (known->kind == DSO_VDSO)
        return ids_agree && (known->build_id.size || is_same_release(known, wanted));
    if (file->lacks_code)
        return ids_agree && has_sure_id(wanted) == has_sure_id(known) && a->code_offset == b->code_offset &&
               a->code_size == b->code_size;
    /* perf lists the ids of only those files that it finds samples in. */
    if (wanted->build_id.size && !build_id_equal(&wanted->build_id, &file->build_id))
        return false;
    return has_sure_id(wanted) ? status == DSO_FOUND : would_be_trusted_alike(known, file, status, wanted);
}

ElfFile *locate_by_key(const SearchOptions *search, const DsoOrigin *origin, const char *path)
{
    AUTO_FREE char *name = path_without_deleted_mark(path), *rooted = search_rooted(search, name);
    ElfFile *file = search->symfs ? NULL : running_process_open_binary(origin, path);
    file = file ? file : kept_binary_by_key(search, origin, path);
    return file ? file : elf_file_open_if_same(rooted, origin->offset_within, &origin->key);
}
