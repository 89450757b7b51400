#include "base/text.h"
#include "model/names/fit.h"
#include "model/names/generic_name.h"
#include "model/names/labels.h"
#include "model/names/short_name.h"

#include "tests/unit/support/unit.h"

#include <locale.h>

static void assert_short_names(const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER text = {0};
        short_name(cases[i][0], 0, &text);
        assert_string_equal(buffer_string(&text), cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

TEST(cxx_names_lose_templates_parameters_and_outer_scopes)
{
    static const char *const cases[][2] = {
        {"void std::vector<int, std::allocator<int> >::push_back(int const&)", "vector::push_back"},
        {"std::unordered_map<int, long>::operator[](int&&) const", "unordered_map::operator[]"},
        {"bool (anonymous namespace)::operator< <Key>(Key const&, Key const&)", "operator<"},
        {"std::ostream& geo::operator<<(std::ostream&, geo::P<1>)", "geo::operator<<"},
        {"a::Pointer<T>::operator->() const &", "Pointer::operator->"},
        {"a::B::operator bool() const", "B::operator bool"},
        {"a::B::operator std::vector<int, std::allocator<int> >() const", "B::operator vector"},
        {"operator new(unsigned long)", "operator new"},
        {"operator delete[](void*)", "operator delete[]"},
        {"operator!=<char*, std::vector<char> >", "operator!="},
        {"run(int)::{lambda(int)#2}::operator()(int) const", "run::{lambda#2}"},
        {"a::B::run() const::$_0::operator()() const", "B::run::$_0"},
        {"Task<a::F::operator()<int>(int)::{lambda()#1}>::run()", "Task::run"},
        {"a::name[abi:cxx11](int) [clone .cold]", "a::name.cold"},
        {"std::__cxx11::to_string(int)@plt", "std::to_string@plt"},
        {"std::enable_if<(1)<(2), int>::type pick<3>(void (*)(int))", "pick"},
        {"decltype ({parm#1}->size()) a::size<B*>(B*)", "a::size"},
        {"void (*a::handler<int>(int))(long)", "a::handler"},
        {"non-virtual thunk to a::B::~B()", "B::~B"},
        {"~Holder", "Holder::~Holder"},
    };
    assert_short_names(cases, ARRAY_LENGTH(cases));
}

TEST(rust_names_keep_the_type_or_else_the_trait)
{
    static const char *const cases[][2] = {
        {"<tally::Weighted<T> as tally::Score>::score", "Weighted::score"},
        {"core::iter::fold::{{closure}}", "iter::fold::{{closure}}"},
        {"std::panicking::catch_unwind::do_call::<&dyn core::ops::Fn<(), Output = i32> + core::panic::RefUnwindSafe, "
         "i32>",
         "catch_unwind::do_call"},
        {"<I as core::iter::IntoIterator>::into_iter", "IntoIterator::into_iter"},
        {"core::slice::<impl [T]>::binary_search_by", "slice::binary_search_by"},
        {"core::cmp::impls::<impl core::cmp::Ord for usize>::cmp", "usize::cmp"},
        {"<&mut a::Range<-9, 9> as core::fmt::Debug>::fmt", "Range::fmt"},
        {"<a::Map<fn(u8) -> u8>>::next::{closure#0}", "Map::next::{closure#0}"},
        {"<<a::B>::run::{closure#1} as core::ops::FnOnce<()>>::call_once", "run::{closure#1}::call_once"},
        {"a::b::parse.llvm.123456", "b::parse"},
    };
    assert_short_names(cases, ARRAY_LENGTH(cases));
}

TEST(dotted_names_keep_one_scope)
{
    static const char *const cases[][2] = {
        {"runtime.mallocgc", NULL},
        {"github.com/yuin/goldmark/util.IsBlank", "util.IsBlank"},
        {"net/http.(*conn).serve.func1.2", "(*conn).serve.func1.2"},
        {"time.Time.Add", "Time.Add"},
        {"math/rand/v2.IntN", "rand/v2.IntN"},
        {"slices.Sort[go.shape.struct { a/b.Key string \"json:\\\"]\\\"\" }]", "slices.Sort"},
        {"sync/atomic.(*Pointer[os.dirInfo]).Load", "(*Pointer).Load"},
        {"type:.eq.go/token.FileSet", "type:.eq.token.FileSet"},
        {"java.lang.Class java.lang.ClassLoader.defineClass2(java.lang.String, byte[])", "ClassLoader.defineClass2"},
        {"java.util.ArrayList.<init>(int)", "ArrayList.<init>"},
        {"a.Main$$Lambda/0x0000000040095b98.apply(java.lang.Object)", "Main$$Lambda.apply"},
        {"SequenceMatcher.find_longest_match", NULL},
        {"Parser.parse.<locals>.<genexpr>", "Parser.parse.<genexpr>"},
        {"module.exports.Tree.prototype.walk", "Tree.walk"},
    };
    assert_short_names(cases, ARRAY_LENGTH(cases));
}

TEST(other_names_stay_as_they_are)
{
    static const char *const cases[][2] = {{"main"},
                                           {"tcache_init.part.0"},
                                           {"scan.isra.0.cold"},
                                           {"main._omp_fn.0"},
                                           {"__x86.get_pc_thunk.bx"},
                                           {"memcpy@plt"},
                                           {"libc.so.6+0x2a1c0"},
                                           {"[not my code]"},
                                           {"get size"},
                                           {"<module>"},
                                           {"RegExp:/a.b::c(d/"},
                                           {"I2C/C2I adapters(0xa)"},
                                           {"StubRoutines (1)"},
                                           {"<<<"},
                                           {""}};
    assert_short_names(cases, ARRAY_LENGTH(cases));
}

typedef struct {
    const char *name, *label, *place, *dso;
} Namesake;

static void assert_labels(const Namesake *cases, size_t count, bool is_generated)
{
    for (int is_reversed = 0; is_reversed <= 1; is_reversed++) {
        AUTO_FREE LabelRequest *functions = xcalloc(count, sizeof *functions);
        AUTO_FREE const char **labels = xcalloc(count, sizeof *labels);
        for (size_t i = 0; i < count; i++)
            functions[is_reversed ? count - 1 - i : i] =
                (LabelRequest){cases[i].name, cases[i].dso ? cases[i].dso : "app", cases[i].place, true, is_generated};
        Interner strings = {0};
        labels_make(functions, count, &strings, labels, NULL);
        for (size_t i = 0; i < count; i++)
            assert_string_equal(labels[is_reversed ? count - 1 - i : i], cases[i].label);
        interner_free(&strings);
    }
}

TEST(namesakes_get_the_most_readable_thing_that_tells_them_apart)
{
    static const Namesake cases[] = {
        {"disk::Cache::get()", .label = "disk::Cache::get"},
        {"net::Cache::get()", .label = "net::Cache::get"},
        {"std::vector<app::Token, std::allocator<app::Token> >::clear()", .label = "vector<Token>::clear"},
        {"std::vector<int, std::allocator<int> >::clear()", .label = "vector<int>::clear"},
        {"void std::sort<std::array<int, 1ul>*>(int)", .label = "std::sort<array<int, 1>*>"},
        {"void std::sort<std::array<int, 2ul>*>(int)", .label = "std::sort<array<int, 2>*>"},
        {"Log::add(std::__cxx11::basic_string<char, std::char_traits<char> > const&)",
         .label = "Log::add(string const&)"},
        {"Log::add(int)", .label = "Log::add(int)"},
        {"List::begin()", .label = "List::begin()"},
        {"List::begin() const", .label = "List::begin() const"},
        {"<a::Id as core::fmt::Debug>::fmt", .label = "Id::fmt (as Debug)"},
        {"<a::Id as core::fmt::Display>::fmt", .label = "Id::fmt (as Display)"},
        {"core::ptr::drop_in_place::<io::Error>", .label = "ptr::drop_in_place<io::Error>"},
        {"core::ptr::drop_in_place::<fmt::Error>", .label = "ptr::drop_in_place<fmt::Error>"},
        {"void count<A<B<C<app::Word> > > >()", .label = "count (with Word)"},
        {"void count<A<B<C<app::Line> > > >()", .label = "count (with Line)"},
        {"slices.Sort[go.shape.int]", .label = "slices.Sort[int]"},
        {"slices.Sort[go.shape.string]", .label = "slices.Sort[string]"},
        {"crypto/rand.Read", .label = "crypto/rand.Read"},
        {"math/rand.Read", .label = "math/rand.Read"},
        {"File::close()", .label = "File::close"},
        {"non-virtual thunk to File::close()", .label = "File::close (thunk)"},
        {"memcpy", .label = "memcpy (libc.so.6)", .dso = "libc.so.6"},
        {"memcpy", .label = "memcpy (app)"},
        {"init", .label = "init (a.c)", .place = "/src/a.c"},
        {"init", .label = "init (x/b.c)", .place = "/src/x/b.c"},
        {"init", .label = "init (y/b.c)", .place = "/src/y/b.c"},
        {"operator()", .label = "operator() (main.cc:24)", .place = "/src/main.cc:24"},
    };
    assert_labels(cases, ARRAY_LENGTH(cases), false);
}

TEST(generated_namesakes_get_their_place)
{
    static const Namesake cases[] = {
        {"getTypeAtFlowNode", .label = "getTypeAtFlowNode", .place = "/app/tsc.js:9:1"},
        {"visit", .label = "visit (tsc.js:12)", .place = "/app/tsc.js:12:5", .dso = "[JIT] pid 1"},
        {"visit", .label = "visit (tsc.js:80)", .place = "/app/tsc.js:80:5", .dso = "[JIT] pid 2"},
        {"<anonymous>", .label = "<anonymous> (min.js:1:10)", .place = "/app/min.js:1:10"},
        {"<anonymous>", .label = "<anonymous> (min.js:1:77)", .place = "/app/min.js:1:77"},
        {"<module>", .label = "<module> (json/__init__.py)", .place = "/lib/json/__init__.py"},
        {"java.lang.String.indexOf(int)", .label = "String.indexOf(int)"},
        {"java.lang.String.indexOf(java.lang.String, byte[])", .label = "String.indexOf(String, byte[])"},
    };
    assert_labels(cases, ARRAY_LENGTH(cases), true);
}

TEST(twins_are_numbered_around_a_function_that_has_such_a_name)
{
    const LabelRequest functions[] = {
        {"f", "app", NULL, true, false}, {"f", "app", NULL, true, false}, {"f (1 of 2)", "app", NULL, true, false}};
    const char *labels[ARRAY_LENGTH(functions)];
    Interner strings = {0};
    labels_make(functions, ARRAY_LENGTH(functions), &strings, labels, NULL);
    assert_true(starts_with(labels[0], "f (2 of ") && starts_with(labels[1], "f (3 of "));
    assert_string_equal(labels[2], "f (1 of 2)");
    interner_free(&strings);
}

static size_t looks, looks_before_cancel;

static bool probe(void)
{
    return looks++ == looks_before_cancel;
}

TEST(labelling_can_be_cancelled_at_every_look)
{
    const LabelRequest functions[] = {{"f<A<B<C<int> > > >()", "app", NULL, true, false},
                                      {"f<A<B<C<long> > > >()", "app", NULL, true, false},
                                      {"f<A<B<C<long> > > >()", "app", NULL, true, false}};
    for (bool was_seen = true; was_seen; looks_before_cancel++) {
        const char *labels[ARRAY_LENGTH(functions)];
        Interner strings = {0};
        Cancel cancel = {.probe = probe};
        looks = 0;
        labels_make(functions, ARRAY_LENGTH(functions), &strings, labels, &cancel);
        was_seen = cancel.was_seen;
        assert_true(!was_seen || strings.entries.count < ARRAY_LENGTH(functions));
        interner_free(&strings);
    }
    assert_true(looks_before_cancel > 20);
}

TEST(a_name_gives_up_its_note_then_its_scopes_then_its_end)
{
    static const struct {
        const char *label;
        int width;
        const char *fitted;
    } cases[] = {
        {"~vector<int>::operator[] (app)", 30, "~vector<int>::operator[] (app)"},
        {"~vector<int>::operator[] (app)", 29, "~vector<int>::operator[]"},
        {"~vector<int>::operator[] (app)", 23, "~vector::operator[]"},
        {"~vector<int>::operator[] (app)", 11, "~operator[]"},
        {"^~vector<int>::operator[] (app)", 12, "^~operator[]"},
        {"~vector<int>::operator[] (app)", 10, "~operato.."},
        {"?~vector::clear", 7, "?~clear"},
        {"?~vector::clear", 4, "?~c."},
        {"?~vector::clear", 1, "?"},
        {"~vector::~vector", 10, "~~vector"},
        {"vector::~vector", 10, "::~vector"},
        {"vector::~vector", 7, "::~ve.."},
        {"void std::vector<int, std::allocator<int> >::push_back(int const&)", 40,
         "std::vector<int>::push_back(int const&)"},
        {"void std::vector<int, std::allocator<int> >::push_back(int const&)", 22, "std::vector::push_back"},
        {"Parser::parse::{lambda#2}", 20, "parse::{lambda#2}"},
        {"Parser::parse::{lambda#2}", 15, "parse.."},
        {"Parser::parse.constprop.0", 13, "Parser::parse"},
        {"(*Server).Serve", 14, "Serve"},
        {"java.lang.ClassLoader.defineClass2(java.lang.String, int)", 24, "ClassLoader.defineClass2"},
        {"SequenceMatcher.find_longest_match", 18, "find_longest_match"},
        {"SequenceMatcher.find_longest_match", 12, "find_longe.."},
        {"<anonymous> (tsc.js:1234)", 14, "(tsc.js:1234)"},
        {"Builtin:ArrayPush", 10, "ArrayPush"},
        {"RegExp:/^(?:[a-z]+|mailto):/", 14, "/^(?:[a-z]+|.."},
        {"libstdc++.so.6.0.30+0xa1c0", 14, "libst..+0xa1c0"},
        {"scanner.cpp", 8, "scanne.."},
        {"[not my code]", 9, "[not m..]"},
        {"[not my code]", 2, ".."},
        {"类::函数名字", 8, "函数名字"},
        {"类::函数名字", 7, "函数.."},
        {"a\xff\x01\xc2\x85z", 6, "a\xff\x01\xc2\x85z"},
        {"a\xff\x01\xc2\x85z", 5, "a\xff\x01.."},
    };
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_BUFFER text = {0};
        name_fit(cases[i].label, cases[i].width, &text);
        assert_string_equal(buffer_string(&text), cases[i].fitted);
    }
}

TEST(instances_share_a_generic_name)
{
    /* The generic name, and then instances. */
    static const char *const cases[][3] = {
        {"std::vector<..>::size(..) const", "std::vector<int>::size() const", "std::vector<a::B<int> >::size() const"},
        {"make<..>(..)", "A* make<A>()", "B[abi:cxx11] make[abi:cxx11]<B, int, int>(int&&, int&&) [clone .cold]"},
        {"Box<..>::operator T(..)", "Box<int>::operator int()", "Box<char*>::operator char*()"},
        {"run<..>(..)::{lambda(..)#2}", "run<int>(int)::{lambda(int)#2}::operator()(int)", NULL},
        {"run(int)::{lambda(auto:1)#1}<..>", "auto run(int)::{lambda(auto:1)#1}::operator()<int>(int) const",
         "auto run(int)::{lambda(auto:1)#1}::operator()<long>(long) const"},
        {"core::ptr::drop_in_place<..>", "core::ptr::drop_in_place<a::B>", "core::ptr::drop_in_place::<[u8; 4]>"},
        {"<a::Vec<..> as b::Clone>::clone", "<a::Vec<T,A> as b::Clone>::clone", "<a::Vec<u8> as b::Clone>::clone"},
        {"<[..]>::sort_by<..>::{closure#0}", "<[u8]>::sort_by::<F>::{closure#0}",
         "<[a::B]>::sort_by::<G>::{closure#0}"},
        {"a/b.(*List[..]).Push", "a/b.(*List[go.shape.int]).Push", "a/b.(*List[...]).Push"},
        {"slices.Sort[..].func1", "slices.Sort[go.shape.[]int].func1", "slices.Sort[string].func1"},
        {"Log::add(std::vector<int> const&)"},
        {"operator<<(A&, B<int>)"},
        {"<a::Id as core::fmt::Debug>::fmt"},
        {"java.util.Arrays.sort(int[])"},
        {"Parser.parse.<locals>.<lambda>"},
        {"wasm-function[12]"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        for (size_t j = cases[i][1] != NULL; j < ARRAY_LENGTH(cases[i]) && cases[i][j]; j++) {
            AUTO_BUFFER text = {0};
            generic_name(cases[i][j], &text);
            assert_string_equal(buffer_string(&text), cases[i][0]);
        }
}

RUN(CASE(cxx_names_lose_templates_parameters_and_outer_scopes), CASE(rust_names_keep_the_type_or_else_the_trait),
    CASE(dotted_names_keep_one_scope), CASE(other_names_stay_as_they_are),
    CASE(namesakes_get_the_most_readable_thing_that_tells_them_apart), CASE(generated_namesakes_get_their_place),
    CASE(twins_are_numbered_around_a_function_that_has_such_a_name), CASE(labelling_can_be_cancelled_at_every_look),
    CASE(a_name_gives_up_its_note_then_its_scopes_then_its_end), CASE(instances_share_a_generic_name))
