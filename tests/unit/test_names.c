#include "base/text.h"
#include "symbols/libbfd.h"
#include "symbols/mangled_name.h"
#include "symbols/plt.h"

#include "tests/unit/support/unit.h"

#define HASH "17h0f1e2d3c4b5a6978E"

static void assert_demangled(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *plain = name_demangle(cases[i][0]);
        assert_string_equal(plain ? plain : "(mangled)", cases[i][1]);
    }
}

TEST(legacy_rust_names_are_decoded)
{
    static const char *const cases[][2] = {
        {"_ZN6ledger4play" HASH, "ledger::play"},
        {"_ZN6ledger15_$u4e2d$$u6587$" HASH, "ledger::中文"},
        {"_ZN6ledger15gr$uf6$$udf$e_2" HASH, "ledger::größe_2"},
        {"_ZN6ledger9_$u20000$" HASH, "ledger::𠀀"},
        {"_ZN33_$LT$a..B$u20$as$u20$c..Audit$GT$5audit" HASH, "<a::B as c::Audit>::audit"},
        {"_ZN1a53drop$LT$$LP$$RF$u8$C$$BP$mut$u20$T$RP$$u2b$$SP$$GT$.x" HASH, "a::drop<(&u8,*mut T)+@>.x"},
        {"_ZN1a28_$u7b$$u7b$closure$u7d$$u7d$" HASH, "a::{{closure}}"},
        {"_ZN1a1b" HASH ".llvm.1234567", "a::b"},
        {"_ZN1a1b" HASH "@plt", "a::b@plt"},
    };
    assert_demangled(cases, ARRAY_LENGTH(cases));
}

TEST(an_escape_that_is_no_visible_character_stays)
{
    static const char *const cases[][2] = {
        {"_ZN6a$u1b$" HASH, "a$u1b$"},     {"_ZN8a$u202e$" HASH, "a$u202e$"},
        {"_ZN8a$ud800$" HASH, "a$ud800$"}, {"_ZN10a$u110000$" HASH, "a$u110000$"},
        {"_ZN5a$u0$" HASH, "a$u0$"},       {"_ZN13a$u100000041$" HASH, "a$u100000041$"},
        {"_ZN5a$XY$" HASH, "a$XY$"},       {"_ZN4a$LT" HASH, "a$LT"},
    };
    assert_demangled(cases, ARRAY_LENGTH(cases));
}

TEST(other_names_are_not_taken_for_rust)
{
    static const char *const cases[][2] = {
        {"_ZN1a" HASH "v", "a::h0f1e2d3c4b5a6978()"},   {"_ZN4a..b1cEi", "a..b::c(int)"}, {"_ZN99a" HASH, "(mangled)"},
        {"_ZN18446744073709551615a" HASH, "(mangled)"}, {"_Reset__3Foo", "(mangled)"},
    };
    assert_demangled(cases, ARRAY_LENGTH(cases));
}

TEST(a_rust_v0_name_is_demangled_or_warned_of)
{
    static const char *const cases[][2] = {
        {"_RNvCs1aB_6ledger4play", "ledger::play"},
        {"_RINvCs1aB_6ledger3summE.llvm.1234567", "ledger::sum::<u32>"},
        {"_RNvCs1aB_6ledger4play@plt", "ledger::play@plt"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const char *warning = name_demangling_warning(cases[i][0]);
        if (warning) {
            assert_non_null(strstr(warning, "binutils 2.36"));
            assert_null(name_demangle(cases[i][0]));
        } else {
            assert_demangled(cases + i, 1);
        }
    }
    assert_null(name_demangling_warning("_RIPEMD160_Update"));
    assert_null(name_demangling_warning("_ZN6ledger4play" HASH));
}

/* The stubs of the fixtures' program, as objdump lists them. */
static const char *const stub_names[] = {"library_visit@plt", "library_work@plt", "library_nothing@plt"};
static const struct {
    const char *architecture;
    uint64_t first, size;
} plts[] = {{"x86_64", 0x1010, 16}, {"i386", 0x1010, 16}, {"s390x", 0x510, 32}, {"aarch64", 0x410, 16}};

static ElfFile *open_program(const char *architecture)
{
    AUTO_FREE char *path = xprintf("%s/tests/fixtures/%s/symfs/opt/fixture/pie/scenes", PROJECT_ROOT, architecture);
    return elf_file_open(path);
}

/* The relocations serve where libbfd was built for the host alone. */
TEST(relocations_name_every_stub)
{
    for (size_t i = 0; i < ARRAY_LENGTH(plts); i++) {
        ElfFile *file = open_program(plts[i].architecture);
        SymbolTable none = {0}, stubs = {0};
        plt_name_stubs_from_relocations(file, &none, &stubs);
        assert_int_equal(stubs.symbols.count, ARRAY_LENGTH(stub_names));
        for (size_t j = 0; j < ARRAY_LENGTH(stub_names); j++) {
            assert_int_equal(stubs.symbols.items[j].start, plts[i].first + j * plts[i].size);
            assert_string_equal(stubs.symbols.items[j].name, stub_names[j]);
        }
        symbol_table_free(&stubs);
        elf_file_close(file);
    }
}

static void list_stub(void *list, uint64_t address, const char *name)
{
    buffer_printf(list, "%llx %s\n", (unsigned long long)address, name);
}

TEST(libbfd_names_every_stub_of_the_architectures_that_it_knows)
{
    size_t known = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(plts); i++) {
        ElfFile *file = open_program(plts[i].architecture);
        AUTO_BUFFER listed = {0};
        AUTO_BUFFER expected = {0};
        libbfd_list_stubs(file, list_stub, &listed);
        elf_file_close(file);
        if (!listed.count)
            continue;
        known++;
        for (size_t j = 0; j < ARRAY_LENGTH(stub_names); j++)
            list_stub(&expected, plts[i].first + j * plts[i].size, stub_names[j]);
        assert_string_equal(buffer_string(&listed), buffer_string(&expected));
    }
#if !defined(__x86_64__) && !defined(__i386__) && !defined(__s390x__) && !defined(__aarch64__)
    if (!known)
        skip();
#endif
    assert_int_not_equal(known, 0);
}

RUN(CASE(legacy_rust_names_are_decoded), CASE(an_escape_that_is_no_visible_character_stays),
    CASE(other_names_are_not_taken_for_rust), CASE(a_rust_v0_name_is_demangled_or_warned_of),
    CASE(relocations_name_every_stub), CASE(libbfd_names_every_stub_of_the_architectures_that_it_knows))
