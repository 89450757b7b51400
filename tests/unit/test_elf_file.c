/* A binary that changes after it was opened, and the stubs of one that libbfd does not know. */
#include "base/file.h"
#include "base/text.h"
#include "symbols/call_sites.h"
#include "symbols/dso_kinds.h"
#include "symbols/libbfd.h"
#include "symbols/plt.h"

#include "tests/unit/support/unit.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#define FIXTURE(build) PROJECT_ROOT "/tests/fixtures/x86_64/symfs/opt/fixture/" build "/scenes"

static void copy_over(const char *path, const char *original)
{
    AUTO_BUFFER bytes = {0};
    assert_true(file_read_whole(original, UINT32_MAX, &bytes));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(file_write_all(fd, bytes.items, bytes.count));
    close(fd);
}

static ElfFile *open_copy(const char *original)
{
    char path[] = "/tmp/cgbrowse-test-XXXXXX";
    close(mkstemp(path));
    copy_over(path, original);
    ElfFile *file = elf_file_open(path);
    assert_non_null(file);
    return file;
}

static void discard(ElfFile *file)
{
    unlink(file->path);
    elf_file_close(file);
}

static void ignore_instruction(void *context, uint64_t address, const char *text, uint64_t target)
{
    (void)context, (void)address, (void)text, (void)target;
}

TEST(a_file_that_was_overwritten_is_refused)
{
    ElfFile *file = open_copy(FIXTURE("pie"));
    assert_true(elf_file_is_unchanged(file));
    copy_over(file->path, FIXTURE("dwarf4"));
    Error error;
    assert_false(
        libbfd_disassemble(file, file->header.e_entry, file->header.e_entry + 8, ignore_instruction, NULL, &error));
    assert_non_null(strstr(error.text, "has changed"));
    assert_false(elf_file_is_unchanged(file));
    unlink(file->path);
    assert_false(elf_file_is_unchanged(file));
    discard(file);
}

TEST(a_search_for_tail_calls_ends_if_the_file_has_lost_its_debug_information)
{
    static const SearchOptions search = {.symfs = "/", .no_debuginfod = true};
    static const Target target = {.search = &search};
    ElfFile *file = open_copy(FIXTURE("pie"));
    DsoFiles *dso = dso_files_new(&(DsoDescription){.kind = DSO_FILE, .path = file->path, .target = &target});
    assert_true(dso_has_dwarf(dso));
    FILE *stream = fopen(file->path, "r+");
    for (size_t i = 0; i < file->size; i++)
        fputc(0, stream);
    assert_int_equal(fclose(stream), 0);
    CallSites *sites = call_sites_new(dso, &(DsoFileSet){0});
    assert_null(call_sites_find(sites, file->header.e_entry));
    call_sites_free(sites);
    dso_files_free(dso);
    discard(file);
}

TEST(a_file_that_was_replaced_keeps_its_bytes)
{
    ElfFile *file = open_copy(FIXTURE("pie")), *successor = open_copy(FIXTURE("dwarf4"));
    assert_int_equal(rename(successor->path, file->path), 0);
    AUTO_BUFFER bytes = {0};
    assert_true(file_read_whole(FIXTURE("pie"), UINT32_MAX, &bytes));
    assert_int_equal(file->size, bytes.count);
    assert_memory_equal(file->bytes, bytes.items, bytes.count);
    assert_true(elf_file_is_unchanged(file));
    discard(successor);
    discard(file);
}

/* The C library has stubs for indirect functions among the others. */
static int compare_stubs(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size, (void)context;
    ElfFile *file = starts_with(path_base(loaded->dlpi_name), "libc.so") ? elf_file_open(loaded->dlpi_name) : NULL;
    if (!file)
        return 0;
    SymbolTable functions = {0}, by_libbfd = {0}, by_relocations = {0};
    plt_name_stubs(file, &functions, &by_libbfd);
    plt_name_stubs_from_relocations(file, &functions, &by_relocations);
    vec_foreach (stub, &by_relocations.symbols) {
        const Symbol *known = symbol_table_find(&by_libbfd, stub->start);
        if (known && known->start == stub->start && *known->name != '*')
            assert_string_equal(stub->name, known->name);
    }
    symbol_table_free(&by_libbfd);
    symbol_table_free(&by_relocations);
    elf_file_close(file);
    return 1;
}

TEST(stubs_are_named_by_their_slots_and_not_by_the_order_of_relocations)
{
    assert_int_equal(dl_iterate_phdr(compare_stubs, NULL), 1);
}

RUN(CASE(a_search_for_tail_calls_ends_if_the_file_has_lost_its_debug_information),
    CASE(a_file_that_was_overwritten_is_refused), CASE(a_file_that_was_replaced_keeps_its_bytes),
    CASE(stubs_are_named_by_their_slots_and_not_by_the_order_of_relocations))
