#include "base/text.h"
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

RUN(CASE(two_functions_never_share_a_label))
