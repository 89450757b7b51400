#include "symbols/elf_file.h"
#include "unwind/expression.h"
#include "unwind/spaces.h"

#include "tests/unit/support/unit.h"

#include <dwarf.h>

TEST(every_version_of_a_space_agrees_with_an_array)
{
    enum { SIZE = 64, VERSIONS = 400 };
    static uint32_t models[VERSIONS][SIZE];
    Space versions[VERSIONS] = {EMPTY_SPACE};
    Spaces spaces = {0};
    uint64_t seed = 3;
    memset(models[0], 0xff, sizeof models[0]);
    for (uint32_t i = 1; i < VERSIONS; i++) {
        uint32_t parent = i - 1 - random_below(&seed, MIN(i, 3)), start = random_below(&seed, SIZE),
                 end = start + random_below(&seed, 12);
        uint32_t mapping = random_below(&seed, 4) ? i : NONE;
        versions[i] = space_assign(&spaces, versions[parent], start, end, mapping);
        for (uint32_t address = 0; address < SIZE; address++)
            models[i][address] = address >= start && address < end ? mapping : models[parent][address];
    }
    for (uint32_t i = 0; i < VERSIONS; i++) {
        for (uint32_t address = 0; address < SIZE; address++) {
            SpacePart part = space_find(&spaces, versions[i], address);
            assert_in_range(address, part.first, part.last);
            for (uint64_t other = part.first; other < SIZE && other <= part.last; other++)
                assert_int_equal(part.mapping, models[i][other]);
        }
    }
    vec_free(&spaces);
}

static uint64_t address_by_first_segment(const ElfFile *file, uint64_t offset)
{
    vec_foreach (segment, &file->segments)
        if (offset >= segment->p_offset && offset < segment->p_offset + segment->p_filesz)
            return segment->p_vaddr + offset - segment->p_offset;
    return 0;
}

TEST(a_run_of_a_file_is_loaded_in_one_piece_even_where_segments_overlap)
{
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        ElfFile file = {0};
        for (uint64_t i = 1; i <= 4; i++)
            vec_push(&file.segments, (GElf_Phdr){.p_offset = random_below(&seed, 30),
                                                 .p_filesz = random_below(&seed, 20),
                                                 .p_vaddr = 1000 * i});
        for (uint64_t offset = 0; offset < 50; offset++) {
            ElfRun run = elf_file_run(&file, offset);
            assert_int_equal(run.is_loaded, address_by_first_segment(&file, offset) != 0);
            for (uint64_t other = offset - run.below; other <= offset + run.above; other++)
                assert_int_equal(run.address + other - offset, address_by_first_segment(&file, other));
        }
        vec_free(&file.segments);
    }
}

static ValueStatus run(const Dwarf_Op *ops, size_t count, uint64_t pc, uint64_t *result)
{
    static const uint8_t stack[16] = {0, 0, 0, 0, 0, 0, 0, 0, 42};
    Registers registers = {.pc = pc};
    register_set(&registers, arch_x86_64.sp, 0x1000);
    return expression_run(ops, count, &arch_x86_64, &registers, &(Dump){stack, 0x1000, sizeof stack, 8, false}, 0,
                          result);
}

TEST(the_plt_expression_depends_on_the_place_in_the_stub)
{
    const Dwarf_Op ops[] = {{.atom = DW_OP_breg7, .number = 8},
                            {.atom = DW_OP_breg16},
                            {.atom = DW_OP_lit15},
                            {.atom = DW_OP_and},
                            {.atom = DW_OP_lit11},
                            {.atom = DW_OP_ge},
                            {.atom = DW_OP_lit3},
                            {.atom = DW_OP_shl},
                            {.atom = DW_OP_plus}};
    uint64_t cfa;
    assert_int_equal(run(ops, ARRAY_LENGTH(ops), 0x406, &cfa), VALUE_KNOWN);
    assert_int_equal(cfa, 0x1008);
    assert_int_equal(run(ops, ARRAY_LENGTH(ops), 0x40b, &cfa), VALUE_KNOWN);
    assert_int_equal(cfa, 0x1010);
}

TEST(an_expression_says_why_it_has_no_value)
{
    Dwarf_Op load[] = {{.atom = DW_OP_breg7, .number = 8}, {.atom = DW_OP_deref}};
    uint64_t value;
    assert_int_equal(run(load, 2, 0, &value), VALUE_KNOWN);
    assert_int_equal(value, 42);
    load[0].number = 9;
    assert_int_equal(run(load, 2, 0, &value), VALUE_OUTSIDE_DUMP);
    assert_int_equal(run(&(Dwarf_Op){.atom = DW_OP_breg3}, 1, 0, &value), VALUE_LOST);
    assert_int_equal(run(&(Dwarf_Op){.atom = DW_OP_plus}, 1, 0, &value), VALUE_LOST);
    assert_int_equal(run(&(Dwarf_Op){.atom = DW_OP_skip, .number = (Dwarf_Word)-3}, 1, 0, &value), VALUE_LOST);
}

TEST(a_call_of_an_expoline_thunk_is_an_indirect_call)
{
    enum { BRASL_R14 = 0xc0e5, EXRL = 0xc600, BRASL_LENGTH = 6 };
    ElfFile *file = elf_file_open(PROJECT_ROOT "/tests/fixtures/s390x/symfs/opt/fixture/expoline/scenes");
    const GElf_Shdr *text = &elf_file_section(file, ".text")->header;
    size_t indirect = 0;
    for (uint64_t at = text->sh_addr; at + BRASL_LENGTH <= text->sh_addr + text->sh_size; at += 2) {
        if (arch_word_at(file, at) >> 16 != BRASL_R14)
            continue;
        uint64_t target = at + (uint64_t)(2 * sign_extend(arch_word_at(file, at + 2), 32));
        bool is_thunk = arch_word_at(file, target) >> 16 == EXRL;
        assert_int_equal(arch_s390x.call_before(file, at + BRASL_LENGTH).kind, is_thunk ? CALL_INDIRECT : CALL_DIRECT);
        indirect += is_thunk;
    }
    assert_true(indirect > 0);
    elf_file_close(file);
}

RUN(CASE(a_call_of_an_expoline_thunk_is_an_indirect_call),
    CASE(a_run_of_a_file_is_loaded_in_one_piece_even_where_segments_overlap),
    CASE(every_version_of_a_space_agrees_with_an_array), CASE(the_plt_expression_depends_on_the_place_in_the_stub),
    CASE(an_expression_says_why_it_has_no_value))
