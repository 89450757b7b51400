/* What a machine keeps when a stream's window moves on. */
#include "unwind/machine.h"

#include "tests/unit/support/unit.h"

enum { PID = 7, PAGE = 4096, STRIDE = 2 * PAGE, PAGES_IN_A_TURN = 3000 };

static const uint64_t first_page = 0x200000000000, library = 0x100000000000;

static const MappedDso *dso_at(const Machine *machine, uint64_t address)
{
    uint64_t within;
    return machine_locate(machine, machine_space(machine, PID, machine->now), false, address, &within);
}

static void map_page(Machine *machine, const char *path, uint64_t start)
{
    machine->now++;
    machine_map(machine, PID, &(MapEvent){.path = path, .start = start, .size = PAGE});
}

TEST(code_that_is_mapped_at_ever_new_addresses_does_not_pile_up)
{
    const SearchOptions search = {.no_debuginfod = true};
    Machine *machine = machine_new(NULL, (Target){.search = &search});
    const uint64_t between = first_page + PAGE;
    map_page(machine, "/before.so", library);
    map_page(machine, "/between.so", between);
    uint64_t next = first_page;
    for (int turn = 0; turn < 4; turn++) {
        for (int i = 0; i < PAGES_IN_A_TURN; i++, next += STRIDE)
            map_page(machine, ANONYMOUS_PATH, next);
        machine_forget_past(machine, &(Map){0});
        assert_in_range(machine_space_nodes(machine), 1, PAGES_IN_A_TURN / 10);
    }
    for (uint64_t page = first_page; page < next; page += STRIDE)
        assert_int_equal(dso_at(machine, page)->files->recorded.kind, DSO_JIT);
    assert_string_equal(dso_at(machine, library)->files->recorded.path, "/before.so");
    assert_string_equal(dso_at(machine, between)->files->recorded.path, "/between.so");
    assert_ptr_equal(dso_at(machine, next), machine->dsos.items[UNKNOWN_DSO]);
    machine_free(machine);
}

RUN(CASE(code_that_is_mapped_at_ever_new_addresses_does_not_pile_up))
