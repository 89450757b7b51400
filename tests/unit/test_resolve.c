#include "symbols/dso_kinds.h"
#include "symbols/resolve.h"

#include "tests/unit/support/unit.h"

#include <sys/resource.h>

static const SearchOptions search = {.symfs = PROJECT_ROOT "/tests/fixtures/debug-info/split", .no_debuginfod = true};
static const Target target = {.search = &search};

typedef struct {
    ResolveRequest request;
    ResolvedStrings store;
} Answer;

static DsoFiles *open_program(const char *path)
{
    DsoFiles *dso = dso_files_new(&(DsoDescription){.kind = DSO_FILE, .path = path, .target = &target});
    assert_non_null(dso_open(dso));
    return dso;
}

static Answer resolve_all(DsoFiles *dso, Progress *progress)
{
    const GElf_Shdr *text = &elf_file_section(dso->file, ".text")->header;
    Answer answer = {.request = {.dso = dso, .count = (size_t)text->sh_size}};
    answer.request.locations = xcalloc(answer.request.count, sizeof(ResolvedLocation));
    for (size_t i = 0; i < answer.request.count; i++)
        answer.request.locations[i].address = text->sh_addr + i;
    TaskQueue queue = task_queue_new(1);
    resolve_locations(&answer.request, 1, &queue, progress, &answer.store);
    return answer;
}

static size_t count_inlined(const Answer *answer)
{
    size_t count = 0;
    for (size_t i = 0; i < answer->request.count; i++)
        count += answer->request.locations[i].scope_count > 1;
    return count;
}

static void answer_free(Answer *answer)
{
    free(answer->request.locations);
    resolved_strings_free(&answer->store);
}

static int looks_left;

static bool is_last_look(void)
{
    return looks_left-- == 0;
}

TEST(a_cancel_at_any_moment_is_told_and_spoils_no_later_call)
{
    DsoFiles *dso = open_program("/zstd/program");
    Answer whole = resolve_all(dso, NULL);
    assert_true(count_inlined(&whole) > 0);
    bool was_cancelled = true;
    int looks = 0;
    for (; was_cancelled; looks++) {
        Progress progress = {.cancel.probe = is_last_look};
        looks_left = looks;
        Answer answer = resolve_all(dso, &progress);
        was_cancelled = progress.cancel.was_seen;
        assert_int_equal(was_cancelled, answer.request.flaw && strstr(answer.request.flaw, "cancelled"));
        for (size_t i = 0; i < answer.request.count; i++) {
            const ResolvedLocation *found = &answer.request.locations[i], *wanted = &whole.request.locations[i];
            if (found->scope_count || !was_cancelled)
                assert_int_equal(found->scope_count, wanted->scope_count);
            if (found->scope_count)
                assert_int_equal(found->scopes[0].line, wanted->scopes[0].line);
        }
        answer_free(&answer);
    }
    assert_true(looks > 3);
    answer_free(&whole);
    dso_files_free(dso);
}

TEST(too_few_descriptors_are_named)
{
    const char *const programs[] = {"/gcc/dwarf5", "/zstd/program", "/sup/program"};
    for (size_t i = 0; i < ARRAY_LENGTH(programs); i++) {
        DsoFiles *dso = open_program(programs[i]);
        struct rlimit usual;
        assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
        Answer answer = resolve_all(dso, NULL);
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
        assert_non_null(strstr(answer.request.flaw, "too many files are open"));
        assert_non_null(strstr(answer.request.fix, "ulimit -n"));
        answer_free(&answer);
        dso_files_free(dso);
    }
}

TEST(a_long_inflation_stops_for_a_cancel)
{
    enum { SIZE = 65 << 20 };
    AUTO_FREE uint8_t *bytes = xcalloc(SIZE, 1);
    AUTO_BUFFER packed = {0};
    bytes[SIZE - 1] = 1;
    compress_zstd(bytes, SIZE, &packed);
    for (int cancels = 1; cancels >= 0; cancels--) {
        Progress progress = {.cancel.probe = is_last_look};
        looks_left = cancels ? 2 : -1;
        bytes[SIZE - 1] = 0;
        Inflation inflation = {.codec = CODEC_ZSTD,
                               .packed = cursor_over(packed.items, packed.count, false),
                               .target = bytes,
                               .size = SIZE,
                               .progress = &progress};
        inflation_run(&inflation);
        assert_int_equal(inflation.failed, cancels);
        assert_int_equal(bytes[SIZE - 1], !cancels);
    }
}

RUN(CASE(a_cancel_at_any_moment_is_told_and_spoils_no_later_call), CASE(too_few_descriptors_are_named),
    CASE(a_long_inflation_stops_for_a_cancel))
