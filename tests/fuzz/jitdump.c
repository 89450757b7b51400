/* A jitdump: its records, what lay where and when, and its names, unwind rules, lines and instructions. */
#include "symbols/dso_kinds.h"
#include "symbols/jit_code.h"
#include "tests/fuzz/support.h"
#include "unwind/unwinder.h"

enum { MOST_PLACES = 48, PLACES_A_FUNCTION = 4 };

/* The slow way to the placement at an address. */
static void check_timeline(const JitCode *code, uint64_t address, uint32_t placed)
{
    uint32_t latest = NONE, count = 0;
    for (uint32_t i = 0; i < code->dump.placements.count; i++) {
        const Symbol *symbol = &code->dump.placements.items[i].symbol;
        bool covers = address >= symbol->start && address < symbol->end;
        count += covers;
        latest = covers && i < placed ? i : latest;
    }
    JitCoverage coverage = jit_timeline_find(&code->timeline, address, placed);
    REQUIRE(coverage.count == count && coverage.latest == latest);
    JitRange range = jit_code_range(code, address, placed);
    REQUIRE(range.first <= address && address <= range.last);
    REQUIRE(range.presence != JIT_PRESENT || code->why_untimed || jit_code_function(code, address - range.bias));
}

static size_t choose_places(const JitCode *code, uint64_t choice, ResolvedLocation *places)
{
    size_t count = 0;
    vec_foreach (entry, &code->by_address) {
        uint64_t size = entry->function->symbol.end - entry->start, step = size / PLACES_A_FUNCTION + 1;
        for (uint64_t offset = choice % step; offset < size && count < MOST_PLACES; offset += step) {
            check_timeline(code, entry->function->loaded_at + offset,
                           (uint32_t)((choice + count) % (code->dump.placements.count + 1)));
            places[count++].address = entry->start + offset;
        }
    }
    return count;
}

static void examine(DsoFiles *dso, uint64_t choice)
{
    ResolvedLocation places[MOST_PLACES] = {0};
    size_t count = choose_places(dso->jit_code, choice, places);
    exercise_locations(dso, places, count, choice);
    for (const ResolvedLocation *place = places; place < places + count; place++)
        REQUIRE(place->start <= place->address && place->address < place->end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    JitDump dump = {0};
    vec_append(&dump.bytes, data, size);
    if (jit_dump_parse(&dump)) {
        jit_dump_free(&dump);
        return 0;
    }
    const Target target = {.search = fixture_search("none")};
    DsoFiles *dso = dso_files_new(&(DsoDescription){.kind = DSO_JIT, .path = ANONYMOUS_PATH, .target = &target});
    uint64_t choice = hash_bytes(data, size);
    dso_attach_jit_dump(dso, "/jit-1.dump", dump, choice >> 63 ? "it has no times" : NULL);
    examine(dso, choice);
    dso_files_free(dso);
    return 0;
}
