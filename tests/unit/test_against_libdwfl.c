/* Our unwinder and libdwfl's, on the same registers and stack bytes. libdwfl stops early in places, and goes astray in
 * frames that need more than plain CFI, so we must find all that it finds up to there. */
#include "base/file.h"
#include "model/load/input.h"
#include "model/load/perf/replay.h"
#include "model/load/perf/unwind_input.h"
#include "perfdata/chunks.h"

#include "tests/unit/support/unit.h"

#include "unwind/location_cache.h"
#include <elfutils/libdwfl.h>

typedef struct {
    Recording recording;
    Machine *machine;
    Unwinder *unwinder;
    UnwindInputStorage storage;
    const Arch *arch;
    UnwindInput input;
    Dump dump;
    WordVec theirs;
    size_t agreed, whole, samples;
} Comparison;

static pid_t next_thread(Dwfl *dwfl, void *comparison, void **thread)
{
    (void)dwfl;
    bool is_first = !*thread;
    *thread = comparison;
    return is_first;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *comparison)
{
    (void)dwfl;
    return dump_read(&((Comparison *)comparison)->dump, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    Comparison *comparison = context;
    const Arch *arch = comparison->arch;
    const uint64_t *value = comparison->input.registers;
    for (unsigned bit = 0; bit < arch->bit_count; bit++) {
        if (!(comparison->input.register_mask >> bit & 1))
            continue;
        uint8_t slot = arch->slot_of_bit[bit];
        if (slot == PC_SLOT)
            dwfl_thread_state_register_pc(thread, *value);
        else if (slot != NO_SLOT)
            dwfl_thread_state_registers(thread, slot == LINK_SLOT ? arch->link_column : slot, 1, value);
        if (slot == arch->sp)
            comparison->dump =
                (Dump){comparison->input.dump, *value, comparison->input.dump_size, arch->word_size, arch->big_endian};
        value++;
    }
    return true;
}

static int note_frame(Dwfl_Frame *frame, void *context)
{
    Comparison *comparison = context;
    Dwarf_Addr pc;
    if (!dwfl_frame_pc(frame, &pc, NULL) || comparison->theirs.count == LIMIT_STACK_DEPTH)
        return DWARF_CB_ABORT;
    vec_push(&comparison->theirs, pc - (comparison->theirs.count > 0));
    return DWARF_CB_OK;
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                              const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc, (void)found;
    return -1;
}

static RawLocation *location_at(const Comparison *comparison, uint64_t address)
{
    return cached_location(comparison->unwinder->cache, comparison->input.space, false, address);
}

/* It is told of the binaries that its last run led to. Returns how many that were. */
static size_t run_libdwfl(Comparison *comparison)
{
    static const Dwfl_Callbacks finding = {.find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks reading = {
        .next_thread = next_thread, .memory_read = read_memory, .set_initial_registers = set_registers};
    Dwfl *dwfl = dwfl_begin(&finding);
    Map reported = {0};
    for (uint32_t i = 0; i < comparison->theirs.count; i++) {
        uint64_t address = comparison->theirs.items[i];
        const RawLocation *location = location_at(comparison, address);
        const ElfFile *file = location->dso->files->file;
        if (file && map_intern(&reported, (uintptr_t)file, 0, i) == i)
            assert_non_null(dwfl_report_elf(dwfl, file->path, file->path, -1, address - location->address, true));
    }
    dwfl_report_end(dwfl, NULL, NULL);
    comparison->theirs.count = 0;
    size_t count = reported.count;
    if (count && dwfl_attach_state(dwfl, NULL, 1, &reading, comparison))
        dwfl_getthread_frames(dwfl, 1, note_frame, comparison);
    map_free(&reported);
    dwfl_end(dwfl);
    return count;
}

/* Nothing of our own stack goes into it. */
static void unwind_with_libdwfl(Comparison *comparison)
{
    comparison->theirs.count = 0;
    vec_push(&comparison->theirs, comparison->input.sampled.address);
    for (size_t before = 0, binaries; (binaries = run_libdwfl(comparison)) > before;)
        before = binaries;
}

static bool is_plain(const Arch *arch, const Rule *rule)
{
    bool uses_stale =
        rule && rule->return_address.kind == RECIPE_REGISTER && (arch->lazy_slots >> rule->return_address.operand & 1);
    for (size_t i = 0; rule && i < rule->recipe_count; i++)
        uses_stale |= rule->recipes[i].kind == RECIPE_REGISTER && (arch->lazy_slots >> rule->recipes[i].operand & 1);
    return rule && rule->kind == RULE_CFI && !rule->is_signal_frame && !uses_stale;
}

static void compare_sample(Comparison *comparison, const RawSample *sample)
{
    Moment moment = sample_moment(&comparison->recording, sample);
    comparison->input =
        unwind_input_of(&comparison->recording, sample, machine_space(comparison->machine, sample->pid, moment),
                        machine_kernel_space(comparison->machine, moment), &comparison->storage);
    comparison->arch = comparison->input.is_32_bit ? comparison->machine->arch->narrow : comparison->machine->arch;
    Unwinder *ours = comparison->unwinder;
    unwinder_run(ours, &comparison->input);
    size_t on_stack = 0; /* tail calls are not */
    for (size_t i = 0; i < ours->depth; i++)
        if (ours->frames[i].sp)
            ours->frames[on_stack++] = ours->frames[i];
    ours->depth = on_stack;
    unwind_with_libdwfl(comparison);
    size_t depth = 0;
    for (; depth < comparison->theirs.count; depth++) {
        uint64_t address = comparison->theirs.items[depth];
        if (!is_plain(comparison->arch,
                      cached_rule(comparison->unwinder->cache, comparison->arch, location_at(comparison, address))))
            break;
        assert_true(depth < ours->depth);
        assert_int_equal(ours->frames[depth].address, address);
    }
    comparison->samples++;
    comparison->agreed += depth;
    comparison->whole += depth == ours->depth;
}

static void compare_samples(void *context, size_t chunk, size_t worker, const RawSample *samples, size_t count)
{
    (void)chunk, (void)worker;
    for (size_t i = 0; i < count; i++)
        compare_sample(context, &samples[i]);
}

static void compare_on(const char *architecture)
{
    AUTO_FREE char *path = xprintf("%s/tests/fixtures/%s/perf.data", PROJECT_ROOT, architecture),
                   *symfs = xprintf("%s/tests/fixtures/%s/symfs", PROJECT_ROOT, architecture);
    AUTO_FREE Comparison *comparison = xcalloc(1, sizeof *comparison);
    SearchOptions search = {.symfs = symfs, .no_debuginfod = true};
    Warnings warnings = {0};
    Input input;
    Error error;
    assert_true(input_open(&input, path, NULL, NULL, &warnings, &error));
    assert_true(recording_open(&comparison->recording, &input, &warnings, &error));
    assert_true(recording_scan(&comparison->recording, NULL, &error));
    comparison->machine = replay_changes(&comparison->recording, &search, &warnings);
    comparison->unwinder = unwinder_new(comparison->machine);
    recording_read_samples(&comparison->recording, 1, NULL, 0, compare_samples, comparison);
    print_message("%s: %zu frames agree; %zu of %zu stacks were compared whole\n", architecture, comparison->agreed,
                  comparison->whole, comparison->samples);
    assert_true(comparison->whole > comparison->samples / 2);
    assert_true(comparison->agreed > 4 * comparison->samples);
    unwinder_free(comparison->unwinder);
    vec_free(&comparison->theirs);
    recording_free(&comparison->recording);
    input_close(&input);
    machine_free(comparison->machine);
    warnings_free(&warnings);
}

TEST(on_x86_64)
{
    compare_on("x86_64");
}

TEST(on_i386)
{
    compare_on("i386");
}

TEST(on_s390x)
{
    compare_on("s390x");
}

TEST(on_aarch64)
{
    compare_on("aarch64");
}

TEST(on_ppc64le)
{
    compare_on("ppc64le");
}

RUN(CASE(on_x86_64), CASE(on_i386), CASE(on_s390x), CASE(on_aarch64), CASE(on_ppc64le))
