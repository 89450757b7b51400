#include "base/text.h"
#include "model/names/labels.h"
#include "model/names/short_name.h"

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
        {"run(int)::{lambda(int)#2}::operator()(int) const", "run::{lambda#2}"},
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

TEST(long_instances_of_a_template_are_told_apart_by_a_word)
{
    const LabelRequest functions[] = {
        {"count<std::map<std::basic_string<char>, std::vector<unsigned long> > >()", "program", NULL, true, false},
        {"count<std::multimap<std::basic_string<char>, std::vector<unsigned long> > >()", "program", NULL, true,
         false}};
    const char *labels[ARRAY_LENGTH(functions)];
    Interner strings = {0};
    labels_make(functions, ARRAY_LENGTH(functions), &strings, labels, NULL);
    assert_string_equal(labels[0], "count<map>");
    assert_string_equal(labels[1], "count<multimap>");
    interner_free(&strings);
}

RUN(CASE(names_lose_templates_parameters_and_outer_scopes), CASE(long_instances_of_a_template_are_told_apart_by_a_word))
