/* Unwinds one sample through a fixture's program whose call frame information and code come from the input.
 *
 * The input is a byte for the architecture, one of flags, the return address column, and then five fields, each after
 * its 16-bit length: the CIE's instructions, the FDE's, the code, the registers and the stack dump. */
#include "base/file.h"
#include "tests/fuzz/support.h"
#include "unwind/machine.h"
#include "unwind/sample_stack.h"

#include <dwarf.h>

enum { IS_SIGNAL_FRAME = 1, HAS_NO_CFI = 2, IS_CHAIN = 4, IS_IN_KERNEL = 8 };
enum { PID = 1, MAPPED_SIZE = 1 << 20, MOST_REGISTERS = 64 };

typedef struct {
    const Arch *arch;
    uint8_t flags, return_column;
    Cursor common_rules, own_rules, code, registers, dump;
} Case;

static Case read_case(Cursor input)
{
    static const Arch *const all[] = {&arch_x86_64, &arch_i386, &arch_s390x, &arch_aarch64, &arch_ppc64le};
    Case test = {.arch = all[cursor_u8(&input) % ARRAY_LENGTH(all)]};
    test.flags = cursor_u8(&input);
    test.return_column = cursor_u8(&input);
    Cursor *const fields[] = {&test.common_rules, &test.own_rules, &test.code, &test.registers, &test.dump};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        size_t length = cursor_u16(&input);
        *fields[i] = cursor_slice(&input, MIN(length, cursor_left(&input)));
    }
    return test;
}

static void add_word(Buffer *bytes, uint64_t value, const Arch *arch)
{
    uint32_t word = arch->big_endian ? htobe32((uint32_t)value) : htole32((uint32_t)value);
    vec_append(bytes, &word, sizeof word);
}

static void add_entry(Buffer *section, Buffer *head, Cursor rules, const Arch *arch)
{
    add_word(section, head->count + cursor_left(&rules), arch);
    vec_append(section, head->items, head->count);
    vec_append(section, rules.at, cursor_left(&rules));
    head->count = 0;
}

/* One CIE, and one FDE for all the code. */
static void make_eh_frame(const Case *test, const GElf_Shdr *text, Buffer *section)
{
    AUTO_BUFFER head = {0};
    add_word(&head, 0, test->arch);
    buffer_printf(&head, "\1zR%s%c\1%c%c\1%c", test->flags & IS_SIGNAL_FRAME ? "S" : "", 0,
                  -test->arch->word_size & 0x7f, test->return_column, DW_EH_PE_udata4);
    add_entry(section, &head, test->common_rules, test->arch);
    add_word(&head, section->count + 4, test->arch);
    add_word(&head, text->sh_addr, test->arch);
    add_word(&head, text->sh_size, test->arch);
    vec_push(&head, 0);
    add_entry(section, &head, test->own_rules, test->arch);
}

static ElfFile *make_program(const Case *test)
{
    AUTO_FREE char *path = xprintf(FIXTURES "/%s/symfs/opt/fixture/pie/scenes", test->arch->name);
    ElfFile *file = elf_file_open(path);
    REQUIRE(file);
    const GElf_Shdr *text = &elf_file_section(file, ".text")->header,
                    *frames = &elf_file_section(file, ".eh_frame")->header;
    AUTO_BUFFER rules = {0};
    if (!(test->flags & HAS_NO_CFI))
        make_eh_frame(test, text, &rules);
    buffer_repeat(&rules, 0, frames->sh_size);
    /* The mapping is private. Without their names, the index and any other rules are not found. */
    memcpy(file->bytes + frames->sh_offset, rules.items, frames->sh_size);
    memcpy(file->bytes + text->sh_offset, test->code.at, MIN(cursor_left(&test->code), text->sh_size));
    vec_foreach (section, &file->sections)
        if (strstr(section->name, "_frame_hdr") || strstr(section->name, "debug_frame"))
            *(char *)section->name = '-';
    ElfFile *changed = elf_file_copy(file->bytes, file->size);
    elf_file_close(file);
    return changed;
}

static void unwind(const Case *test, Machine *machine)
{
    uint64_t registers[MOST_REGISTERS];
    ChainEntry chain[MOST_REGISTERS];
    Cursor words = test->registers;
    size_t count = MIN(cursor_left(&words) / 4, MOST_REGISTERS);
    for (size_t i = 0; i < MOST_REGISTERS; i++) {
        registers[i] = (uint64_t)(int64_t)(int32_t)cursor_u32(&words);
        chain[i] = (ChainEntry){registers[i], false, !i};
    }
    bool is_chain = test->flags & IS_CHAIN;
    AUTO_FREE uint8_t *dump = xmemdup(test->dump.at, cursor_left(&test->dump));
    Unwinder *unwinder = unwinder_new(machine);
    unwinder_run(unwinder, &(UnwindInput){.space = machine_space(machine, PID, machine->now),
                                          .kernel_space = EMPTY_SPACE,
                                          .sampled = {registers[0], test->flags & IS_IN_KERNEL, true},
                                          .chain = chain,
                                          .chain_length = is_chain ? count : 0,
                                          .has_dump = !is_chain,
                                          .registers = registers,
                                          .register_mask = test->arch->usual_mask,
                                          .dump = dump,
                                          .dump_size = cursor_left(&test->dump)});
    REQUIRE(unwinder->depth >= 1 && unwinder->depth <= LIMIT_STACK_DEPTH && unwinder->end < END_KINDS);
    unwinder_free(unwinder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Case test = read_case(cursor_over(data, size, false));
    Machine *machine = machine_new(
        test.arch, (Target){.search = fixture_search(test.arch->name), .big_endian = test.arch->big_endian});
    machine_map(machine, PID, &(MapEvent){.path = "/program", .size = MAPPED_SIZE});
    DsoFiles *files = vec_last(&machine->dsos)->files;
    dso_attach_file(files, make_program(&test));
    machine_map(machine, PID, &(MapEvent){.path = "//anon", .start = MAPPED_SIZE, .size = MAPPED_SIZE});
    unwind(&test, machine);
    machine_free(machine);
    return 0;
}
