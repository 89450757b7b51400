#include "base/compress.h"
#include "base/decimal.h"
#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"

#include "tests/unit/support/unit.h"

TEST(a_map_agrees_with_an_array)
{
    enum { KEYS = 500 };
    uint64_t seed = 1;
    AUTO_FREE uint32_t *model = indices_new(2 * (size_t)KEYS);
    Map map = {0};
    for (uint32_t step = 0; step < 5000; step++) {
        uint32_t key = random_below(&seed, KEYS), subkey = random_below(&seed, 2), *held = &model[2 * key + subkey];
        assert_int_equal(map_get(&map, (uint64_t)key << 40, subkey), *held);
        if (step % 2)
            map_set(&map, (uint64_t)key << 40, subkey, *held = step);
        else
            assert_int_equal(map_intern(&map, (uint64_t)key << 40, subkey, step), *held = *held == NONE ? step : *held);
    }
    map_free(&map);
}

TEST(interned_strings_are_shared_and_never_move)
{
    Interner strings = {0};
    const char *first = intern_string(&strings, "first");
    for (int i = 0; i < 10000; i++) {
        AUTO_FREE char *text = xprintf("%d", i % 5000);
        assert_int_equal(intern(&strings, text, strlen(text)), i % 5000 + 1);
    }
    assert_ptr_equal(intern_string(&strings, "first"), first);
    assert_int_equal(intern_find(&strings, "firs", 4), NONE);
    interner_free(&strings);
}

TEST(a_decimal_is_exact_wherever_its_exponent_puts_the_point)
{
    static const struct {
        const char *text;
        Decimal number;
    } good[] = {{"12.5", {12, 500000000000000000}},
                {".5e1", {5, 0}},
                {"1.25e4", {12500, 0}},
                {"1250.e-6", {0, 1250000000000000}},
                {"0.0000000000000000019", {0, 1}},
                {"0e999", {0, 0}},
                {"7e-999", {0, 0}},
                {"0.00000000000000000001e38", {1000000000000000000, 0}},
                {"0009223372036854775807", {INT64_MAX, 0}}};
    static const char *const bad[] = {
        "", ".", "e1", "1e", "1.2.3", "-1", "1 ", "1e19", "9223372036854775808", "9.3e18", "18446744073709551617"};
    Decimal number;
    for (size_t i = 0; i < ARRAY_LENGTH(good); i++) {
        assert_true(decimal_parse(good[i].text, &number));
        assert_memory_equal(&number, &good[i].number, sizeof number);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
        assert_false(decimal_parse(bad[i], &number));
}

TEST(the_sort_is_stable_for_any_mix_of_runs)
{
    uint64_t seed = 2, items[200][2];
    for (size_t count = 0; count <= ARRAY_LENGTH(items); count++) {
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++) {
            items[i][0] = count % 2 ? random_below(&seed, 20) : i % 37 + random_below(&seed, 2);
            sum += items[i][1] = i;
        }
        sort_by_leading_key(items, count, sizeof items[0]);
        for (size_t i = 0; i < count; i++) {
            assert_true(!i || items[i - 1][0] < items[i][0] ||
                        (items[i - 1][0] == items[i][0] && items[i - 1][1] < items[i][1]));
            sum -= items[i][1];
        }
        assert_int_equal(sum, 0);
    }
}

TEST(sorting_many_items_in_no_order_is_stable_too)
{
    enum { COUNT = 5000 };
    static uint64_t items[COUNT][2];
    const uint64_t masks[] = {0x7, 0xfffff0, 0x8000000100000801, UINT64_MAX};
    for (uint64_t round = 0, seed = 3; round < ARRAY_LENGTH(masks); round++) {
        for (size_t i = 0; i < COUNT; i++) {
            items[i][0] = hash_mix(i + seed) & masks[round];
            items[i][1] = i;
        }
        sort_by_leading_key(items, COUNT, sizeof items[0]);
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal(items[i][0], hash_mix(items[i][1] + seed) & masks[round]);
            assert_true(!i || items[i - 1][0] < items[i][0] ||
                        (items[i - 1][0] == items[i][0] && items[i - 1][1] < items[i][1]));
        }
    }
}

TEST(a_cursor_reads_both_byte_orders_and_remembers_an_overrun)
{
    const uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 0x81, 1};
    Cursor little = cursor_over(bytes, sizeof bytes, false), big = cursor_over(bytes, sizeof bytes, true);
    assert_int_equal(cursor_u32(&little), 0x04030201);
    assert_int_equal(cursor_u16(&little), 0x0605);
    assert_int_equal(cursor_varint(&little), 129);
    assert_false(little.overrun);
    assert_int_equal(cursor_u32(&big), 0x01020304);
    assert_null(cursor_take_array(&big, 1ULL << 61, 8));
    assert_int_equal(cursor_u8(&big), 0);
    assert_true(big.overrun);
}

TEST(paths_are_normalised_without_the_file_system)
{
    static const char *const cases[][2] = {
        {"/a/./b//../c", "/a/c"}, {"./x/../../y", "../y"}, {"/../a/", "/a"}, {"a/b/../..", ""}, {"../../a", "../../a"}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_FREE char *path = xstrdup(cases[i][0]);
        assert_string_equal(path_normalize(path), cases[i][1]);
    }
}

TEST(controls_and_bad_utf8_are_spelt_out)
{
    AUTO_BUFFER text = {0};
    buffer_add_safe(&text, "é\033[1m\xc2\x9b\xc0\xaf\xed\xa0\x80\n日");
    assert_string_equal(buffer_string(&text), "é\\x1b[1m\\xc2\\x9b\\xc0\\xaf\\xed\\xa0\\x80\\x0a日");
}

TEST(lines_end_in_any_of_the_three_ways)
{
    char text[] = "a\r\nb\rc\n\nd", *rest = text;
    static const char *const lines[] = {"a", "b", "c", "", "d"};
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++)
        assert_string_equal(text_next_line(&rest), lines[i]);
    assert_null(text_next_line(&rest));
}

TEST(md5_gives_the_published_digests)
{
    static const char long_text[] = "12345678901234567890123456789012345678901234567890123456789012345678901234567890";
    Md5 empty = md5_of("", 0, NULL), two_blocks = md5_of(long_text, strlen(long_text), NULL);
    assert_memory_equal(empty.bytes, "\xd4\x1d\x8c\xd9\x8f\x00\xb2\x04\xe9\x80\x09\x98\xec\xf8\x42\x7e", 16);
    assert_memory_equal(two_blocks.bytes, "\x57\xed\xf4\xa2\x2b\xe3\xc9\x55\xac\x49\xda\x2e\x21\x07\xb6\x7a", 16);
}

TEST(compressed_data_comes_back_unless_cut_or_over_the_limit)
{
    static char plain[200000];
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = (char)(i * i % 251);
    for (int is_zstd = 0; is_zstd <= 1; is_zstd++) {
        AUTO_BUFFER packed = {0};
        AUTO_BUFFER back = {0};
        if (is_zstd) {
            compress_zstd(plain, sizeof plain, &packed);
        } else {
            GzipWriter *writer = gzip_writer_new();
            for (size_t at = 0; at < sizeof plain; at += sizeof plain / 4)
                gzip_writer_add(writer, plain + at, sizeof plain / 4, &packed);
            gzip_writer_finish(writer, &packed);
        }
        Codec codec = codec_detect(packed.items, packed.count);
        assert_true(decompress(codec, packed.items, packed.count, sizeof plain, &back));
        assert_int_equal(back.count, sizeof plain);
        assert_memory_equal(back.items, plain, sizeof plain);
        assert_false(decompress(codec, packed.items, packed.count - 3, sizeof plain, &back));
        assert_false(decompress(codec, packed.items, packed.count, sizeof plain - 1, &back));
    }
}

TEST(a_table_keeps_its_items_through_every_way_of_growing)
{
    WordVec words = {0};
    for (uint64_t i = 0; i < 5000000; i++)
        vec_push(&words, i * 3);
    size_t intact = 0;
    while (intact < words.count && words.items[intact] == intact * 3)
        intact++;
    assert_int_equal(intact, 5000000);
    vec_free(&words);
    for (size_t size = 1 << 19; size < 1 << 25; size = size * 2 + 1) {
        free(memset(xreallocarray(NULL, size, 1), 1, size));
        AUTO_FREE char *cleared = xcalloc(size, 1);
        assert_null(memchr(cleared, 1, size));
    }
}

RUN(CASE(a_decimal_is_exact_wherever_its_exponent_puts_the_point), CASE(a_map_agrees_with_an_array),
    CASE(interned_strings_are_shared_and_never_move), CASE(the_sort_is_stable_for_any_mix_of_runs),
    CASE(sorting_many_items_in_no_order_is_stable_too), CASE(a_cursor_reads_both_byte_orders_and_remembers_an_overrun),
    CASE(paths_are_normalised_without_the_file_system), CASE(controls_and_bad_utf8_are_spelt_out),
    CASE(lines_end_in_any_of_the_three_ways), CASE(md5_gives_the_published_digests),
    CASE(compressed_data_comes_back_unless_cut_or_over_the_limit),
    CASE(a_table_keeps_its_items_through_every_way_of_growing))
