#include "base/text.h"
#include "model/names/jit_name.h"

#include "tests/unit/support/unit.h"

/* Each case has the recorded name, and "function|file|line|column", with "|runtime" after the runtime's own code. */
static void assert_parsed(Runtime runtime, const char *const (*cases)[2], size_t count)
{
    Interner strings = {0};
    for (size_t i = 0; i < count; i++) {
        JitName name = jit_name_parse(cases[i][0], &strings);
        AUTO_FREE char *text = xprintf("%s|%s|%u|%u%s", name.function, name.file ? name.file : "-", name.line,
                                       name.column, name.is_runtime_code ? "|runtime" : "");
        assert_string_equal(text, cases[i][1]);
        assert_int_equal(name.runtime, runtime);
        assert_ptr_equal(name.function, intern_string(&strings, name.function));
    }
    interner_free(&strings);
}

TEST(v8_names_lose_their_tier_and_give_their_place)
{
    static const char *const cases[][2] = {
        {"JS:~hot /app/t.js:4:13", "hot|/app/t.js|4|13"},
        {"JS:^hot /app/t.js:4:13", "hot|/app/t.js|4|13"},
        {"JS:+'hot /app/t.js:4:13", "hot|/app/t.js|4|13"},
        {"JS:*'hot /app/t.js:4:13", "hot|/app/t.js|4|13"},
        {"JS:open /app/t.js:4:13", "open|/app/t.js|4|13"},
        {"LazyCompile:*hot /app/t.js:4", "hot|/app/t.js|4|0"},
        {"Function:^hot /app/t.js:4", "hot|/app/t.js|4|0"},
        {"InterpretedFunction:hot /app/t.js:4", "hot|/app/t.js|4|0"},
        {"JS:~get size /a dir/t.js:1:19", "get size|/a dir/t.js|1|19"},
        {"JS:~get /a dir/t.js:1:19", "get|/a dir/t.js|1|19"},
        {"JS:~get size [eval]:1:19", "get size|[eval]|1|19"},
        {"JS:~x y file:///a%20dir/m.mjs:1:43", "x y|/a dir/m.mjs|1|43"},
        {"JS:* /a dir/t.js:2:7", "<anonymous>|/a dir/t.js|2|7"},
        {"Eval:~ node:internal/url:1:1", "<anonymous>|node:internal/url|1|1"},
        {"Script:~ evalmachine.<anonymous>:1:1", "<anonymous>|evalmachine.<anonymous>|1|1"},
        {"JS:*call back app.js:7:3", "call back|app.js|7|3"},
        {"JS:~made :1:13", "made|-|1|13"},
        {"JS:wasm-function[7]-7-liftoff", "wasm-function[7]|-|0|0"},
        {"Function:fib-3-turbofan", "fib|-|0|0"},
        {"Builtin:ArrayPrototypePush", "Builtin:ArrayPrototypePush|-|0|0|runtime"},
        {"BytecodeHandler:Ldar.Wide", "BytecodeHandler:Ldar.Wide|-|0|0|runtime"},
        {"Stub:js-to-wasm::i", "Stub:js-to-wasm::i|-|0|0|runtime"},
        {"RegExp:a(b+) c:1:2", "RegExp:/a(b+) c:1:2/|-|0|0|runtime"},
        {"RegExp.> src: 'a(b+) c' flags: 'gi'", "RegExp:/a(b+) c/gi|-|0|0|runtime"},
    };
    assert_parsed(RUNTIME_JAVASCRIPT, cases, ARRAY_LENGTH(cases));
}

TEST(python_names_give_their_file)
{
    static const char *const cases[][2] = {
        {"py::SequenceMatcher.ratio:/a dir/x:y/difflib.py", "SequenceMatcher.ratio|/a dir/x:y/difflib.py|0|0"},
        {"py::<module>:<string>", "<module>|<string>|0|0"},
        {"py::f.<locals>.<lambda>:<frozen os>", "f.<locals>.<lambda>|<frozen os>|0|0"},
    };
    assert_parsed(RUNTIME_PYTHON, cases, ARRAY_LENGTH(cases));
}

TEST(java_names_are_spelt_one_way)
{
    static const char method[] = "java.lang.String.find(byte[][], java.lang.String, int)|-|0|0";
    static const char *const cases[][2] = {
        {"int java.lang.String.find(byte[][], java.lang.String, int)", method},
        {"Ljava/lang/String;find([[BLjava/lang/String;I)I", method},
        {"Ljava/lang/String;::find([[BLjava/lang/String;I)I", method},
        {"java/lang/String.find([[BLjava/lang/String;I)I_warm", method},
        {"java/lang/String.find([[BLjava/lang/String;I)I_very-hot (compiled code)", method},
        {"Ljava/lang/String;::hashCode", "java.lang.String.hashCode|-|0|0"},
        {"java.lang.String::hashCode", "java.lang.String.hashCode|-|0|0"},
        {"Lexer.next(Ljava/lang/String;)V_cold", "Lexer.next(java.lang.String)|-|0|0"},
        {"void Main.<init>()", "Main.<init>()|-|0|0"},
        {"void a.B$$Lambda$14/0x0000000800c01200.run()", "a.B$$Lambda$14.run()|-|0|0"},
        {"void a.B$$Lambda/0x0000000040095b98.run()", "a.B$$Lambda/0x0000000040095b98.run()|-|0|0"},
        {"La/B$$Lambda.0x0000000040095b98;run()V", "a.B$$Lambda/0x0000000040095b98.run()|-|0|0"},
        {"Interpreter", "Interpreter|-|0|0|runtime"},
        {"StubRoutines (2)", "StubRoutines (2)|-|0|0|runtime"},
        {"C2 Runtime new_array", "C2 Runtime new_array|-|0|0|runtime"},
    };
    assert_parsed(RUNTIME_JAVA, cases, ARRAY_LENGTH(cases));
}

TEST(dotnet_names_lose_their_tier)
{
    static const char *const cases[][2] = {
        {"instance int32 [App] Shop.Cart::Sum(int32[])[QuickJitted]", "Shop.Cart::Sum(int32[])|-|0|0"},
        {"instance int32 [App] Shop.Cart::Sum(int32[])[OptimizedTier1]", "Shop.Cart::Sum(int32[])|-|0|0"},
    };
    assert_parsed(RUNTIME_DOTNET, cases, ARRAY_LENGTH(cases));
}

TEST(an_unknown_form_is_unchanged)
{
    static const char *const cases[][2] = {
        {"evalexpr_0_1", "evalexpr_0_1|-|0|0"},
        {"JS::Run(int)", "JS::Run(int)|-|0|0"},
        {"py::cast(a::b)", "py::cast(a::b)|-|0|0"},
        {"TRACE_3::fib.lua:4", "TRACE_3::fib.lua:4|-|0|0"},
        {"La/B;::inner in La/B;::outer", "La/B;::inner in La/B;::outer|-|0|0"},
        {"", "|-|0|0"},
    };
    assert_parsed(RUNTIME_UNKNOWN, cases, ARRAY_LENGTH(cases));
}

RUN(CASE(v8_names_lose_their_tier_and_give_their_place), CASE(python_names_give_their_file),
    CASE(java_names_are_spelt_one_way), CASE(dotnet_names_lose_their_tier), CASE(an_unknown_form_is_unchanged))
