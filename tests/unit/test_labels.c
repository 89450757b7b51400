#include "base/text.h"
#include "model/profile/builder.h"
#include "model/query/labels.h"

#include "tests/unit/support/unit.h"

static void assert_labels_differ(const Profile *profile)
{
    Labels labels = {.profile = profile};
    for (int no_inline = 0; no_inline <= 1; no_inline++)
        for (uint32_t a = 0; a < profile->functions.count; a++)
            for (uint32_t b = 0; b < a && function_label(&labels, a, no_inline, false); b++)
                assert_false(text_equal(function_label(&labels, a, no_inline, false),
                                        function_label(&labels, b, no_inline, false)));
    labels_free(&labels);
    profile_free(profile);
}

TEST(two_functions_never_share_a_label)
{
    assert_labels_differ(load_fixture("tests/fixtures/x86_64/cxx-gcc.data.xz", NULL));
    assert_labels_differ(load_fixture("tests/fixtures/x86_64/rust.data.xz", NULL));
    assert_labels_differ(load_fixture("tests/fixtures/x86_64/perf.data", NULL));
    for (uint64_t seed = 0; seed < 50; seed++)
        assert_labels_differ(random_profile(seed, 1));
}

TEST(instances_of_one_name_are_joined_but_static_namesakes_are_not)
{
    static const char *const functions[][2] = {
        {"core::ptr::write", NULL}, {"core::ptr::write", NULL}, {"init", NULL},       {"init", NULL},
        {"a::f<int>", "a.cc"},      {"a::f<long>", "a.cc"},     {"a::f<int>", "b.cc"}};
    static const uint32_t expected[] = {0, 0, 2, 3, 4, 4, 6};
    Profile *draft = builder_new("names", NEEDS_ALL);
    builder_add_dso(draft, (Dso){.path = "/program", .name = "program", .kind = DSO_FILE});
    for (size_t i = 0; i < ARRAY_LENGTH(functions); i++)
        builder_add_function(draft, (Function){0, functions[i][0], functions[i][1], true});
    Labels labels = {.profile = builder_finish(draft)};
    assert_memory_equal(labels_first_instances(&labels), expected, sizeof expected);
    labels_free(&labels);
    profile_free(labels.profile);
}

TEST(what_a_stream_first_took_a_function_for_is_not_its_namesake)
{
    Profile *draft = builder_new("names", NEEDS_ALL);
    builder_add_dso(draft, (Dso){.path = "/program", .name = "program", .kind = DSO_FILE});
    for (int i = 0; i < 2; i++) {
        const Frame frame = {.function = builder_add_function(draft, (Function){0, "serve", NULL, true}),
                             .line.source = NONE};
        builder_add_location(draft, (Location){.frame_count = 1}, (Frame[]){frame, frame});
    }
    builder_replace_location(draft, 0, 1);
    Labels labels = {.profile = builder_finish(draft)};
    for (uint32_t function = 0; function < 2; function++)
        assert_string_equal(function_label(&labels, function, false, false), "serve");
    labels_free(&labels);
    profile_free(labels.profile);
}

RUN(CASE(what_a_stream_first_took_a_function_for_is_not_its_namesake),
    CASE(instances_of_one_name_are_joined_but_static_namesakes_are_not), CASE(two_functions_never_share_a_label))
