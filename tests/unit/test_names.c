#include "base/text.h"
#include "symbols/plt.h"

#include "tests/unit/support/unit.h"

/* The relocations serve where libbfd was built for the host alone. */
TEST(relocations_name_the_same_stubs_as_libbfd)
{
    static const char *const architectures[] = {"x86_64", "i386", "s390x", "aarch64"};
    for (size_t i = 0; i < ARRAY_LENGTH(architectures); i++) {
        AUTO_FREE char *path =
            xprintf("%s/tests/fixtures/%s/symfs/opt/fixture/pie/scenes", PROJECT_ROOT, architectures[i]);
        ElfFile *file = elf_file_open(path);
        SymbolTable none = {0}, usual = {0}, ours = {0};
        plt_name_stubs(file, &none, &usual);
        plt_name_stubs_from_relocations(file, &none, &ours);
        assert_non_null(symbol_table_find_name(&ours, "library_nothing@plt"));
        vec_foreach (stub, &ours.symbols)
            assert_string_equal(symbol_table_find(&usual, stub->start)->name, stub->name);
        symbol_table_free(&usual);
        symbol_table_free(&ours);
        elf_file_close(file);
    }
}

RUN(CASE(relocations_name_the_same_stubs_as_libbfd))
