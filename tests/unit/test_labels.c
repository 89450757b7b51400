#include "base/text.h"
#include "model/labels.h"
#include "model/short_name.h"

#include "tests/unit/support/unit.h"

TEST(names_lose_templates_parameters_and_outer_scopes)
{
    static const char *const cases[][2] = {
        {"void std::vector<int, std::allocator<int> >::push_back(int const&)", "vector::push_back"},
        {"std::unordered_map<int, long>::operator[](int&&) const", "unordered_map::operator[]"},
        {"bool (anonymous namespace)::operator< <Key>(Key const&, Key const&)", "operator<"},
        {"std::ostream& geo::operator<<(std::ostream&, geo::P<1>)", "geo::operator<<"},
        {"a::Pointer<T>::operator->() const &", "Pointer::operator->"},
        {"a::B::operator bool() const", "B::operator bool"},
        {"operator new(unsigned long)", "operator new"},
        {"run(int)::{lambda(int)#2}::operator()(int) const", "run::{lambda#2}::operator()"},
        {"a::name[abi:cxx11](int) [clone .cold]", "a::name.cold"},
        {"std::enable_if<(1)<(2), int>::type pick<3>(void (*)(int))", "pick"},
        {"<tally::Weighted<T> as tally::Score>::score", "Weighted::score"},
        {"core::iter::fold::{{closure}}", "iter::fold::{{closure}}"},
        {"operator!=<char*, std::vector<char> >", "operator!="},
        {"<<<", "<<<"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_BUFFER text = {0};
        short_name(cases[i][0], 0, &text);
        assert_string_equal(buffer_string(&text), cases[i][1]);
    }
}

static void assert_labels_differ(Profile *profile)
{
    for (int no_inline = 0; no_inline <= 1; no_inline++)
        for (uint32_t a = 0; a < profile->functions.count; a++)
            for (uint32_t b = 0; b < a && function_label(profile, a, no_inline); b++)
                assert_false(text_equal(function_label(profile, a, no_inline), function_label(profile, b, no_inline)));
    profile_free(profile);
}

TEST(two_functions_never_share_a_label)
{
    assert_labels_differ(load_fixture("tests/fixtures/x86_64/cxx-gcc.data.xz"));
    assert_labels_differ(load_fixture("tests/fixtures/x86_64/rust.data.xz"));
    assert_labels_differ(load_fixture("tests/fixtures/x86_64/perf.data"));
    for (uint64_t seed = 0; seed < 50; seed++)
        assert_labels_differ(random_profile(seed, 1));
}

TEST(long_instances_of_a_template_are_told_apart_by_a_word)
{
    Profile *profile = random_profile(1, 1);
    uint32_t first = frame_at(profile, 0)->function, second = vec_last(&profile->frames).function;
    profile->functions.items[first].name = "count<std::map<std::basic_string<char>, std::vector<unsigned long> > >()";
    profile->functions.items[second].name =
        "count<std::multimap<std::basic_string<char>, std::vector<unsigned long> > >()";
    profile->functions.items[first].dso = profile->functions.items[second].dso;
    assert_string_equal(function_label(profile, first, false), "count (..map..)");
    assert_string_equal(function_label(profile, second, false), "count (..multimap..)");
    profile_free(profile);
}

RUN(CASE(names_lose_templates_parameters_and_outer_scopes), CASE(two_functions_never_share_a_label),
    CASE(long_instances_of_a_template_are_told_apart_by_a_word))
