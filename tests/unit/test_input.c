/* What the user types: keys, the configuration and ranges. */
#include "model/query/filter/ranges.h"
#include "ui/command_line.h"
#include "ui/loading.h"
#include "ui/tui/config.h"
#include "ui/tui/key_decoder.h"

#include "tests/unit/support/unit.h"

static Press feed(KeyDecoder *decoder, const char *bytes, double now)
{
    buffer_add(&decoder->bytes, bytes);
    return key_decode(decoder, now);
}

TEST(sequences_of_common_terminals_become_keys)
{
    static const Press expected[] = {PRESS_UP,     PRESS_DOWN, PRESS_RIGHT, PRESS_PAGE_DOWN, PRESS_HOME, PRESS_END,
                                     PRESS_F1 + 4, 0xe9,       PRESS_ENTER, PRESS_BACKSPACE, 'q',        PRESS_NONE};
    KeyDecoder decoder = {0};
    buffer_add(&decoder.bytes, "\033[A\033OB\033[1;5C\033[6~\033[1~\033[F\033[15~é\n\b\033[299~q");
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
        assert_int_equal(key_decode(&decoder, 1), expected[i]);
    key_decoder_free(&decoder);
}

TEST(what_the_terminal_says_of_its_keys_comes_first)
{
    KeyDecoder decoder = {0};
    key_decoder_learn(&decoder, "\033[[A", PRESS_F1);
    key_decoder_learn(&decoder, "\033[[E", PRESS_F1 + 4);
    key_decoder_learn(&decoder, "\033[C", PRESS_LEFT);
    assert_int_equal(feed(&decoder, "\033[[A\033[[", 1), PRESS_F1);
    assert_int_equal(feed(&decoder, "", 1), PRESS_NONE);
    assert_int_equal(feed(&decoder, "E\033[C", 1.01), PRESS_F1 + 4);
    assert_int_equal(feed(&decoder, "", 1.01), PRESS_LEFT);
    key_decoder_free(&decoder);
}

TEST(a_paste_is_one_press_however_it_arrives)
{
    KeyDecoder decoder = {0};
    assert_int_equal(feed(&decoder, "\033[200~one\rP", 1), PRESS_NONE);
    assert_int_equal(feed(&decoder, "\033[Aq\033[20", 1.1), PRESS_NONE);
    assert_int_equal(feed(&decoder, "1~j", 1.2), PRESS_PASTE);
    assert_string_equal(buffer_string(&decoder.pasted), "one\rP\033[Aq");
    assert_int_equal(feed(&decoder, "", 1.2), 'j');
    key_decoder_free(&decoder);
}

TEST(esc_answers_at_once_and_a_late_tail_is_still_an_arrow)
{
    KeyDecoder decoder = {0};
    assert_int_equal(feed(&decoder, "\033", 1), PRESS_NONE);
    assert_int_equal(feed(&decoder, "", 1.03), PRESS_ESCAPE);
    assert_int_equal(feed(&decoder, "[", 1.3), PRESS_NONE);
    assert_int_equal(feed(&decoder, "B", 1.4), PRESS_DOWN);
    assert_int_equal(feed(&decoder, "[", 1.45), '[');
    key_decoder_free(&decoder);
}

TEST(a_bracket_after_esc_is_itself_once_no_tail_can_come)
{
    KeyDecoder decoder = {0};
    feed(&decoder, "\033", 1);
    assert_int_equal(feed(&decoder, "", 1.03), PRESS_ESCAPE);
    assert_int_equal(feed(&decoder, "[", 1.1), PRESS_NONE);
    assert_int_equal(feed(&decoder, "", 1.6), '[');
    key_decoder_free(&decoder);
}

TEST(the_defaults_have_no_mistake_and_a_key_for_every_action)
{
    Config config = {0};
    Options options = options_default();
    config_load_defaults(&config, &options);
    assert_int_equal(config.mistakes.count, 0);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        AUTO_BUFFER keys = {0};
        config_add_keys(&config, action, 1, &keys);
        assert_int_equal(config_action(&config, press_by_name(buffer_string(&keys))), action);
    }
    config_free(&config);
}

TEST(the_configuration_forgives_form_and_names_each_mistake)
{
    Config config = {0};
    Options options = options_default();
    config_parse(&config, &options, "config",
                 "\xef\xbb\xbf  BIND  ctrl-n   Down \r\nbind x fly\r\n\r\n# note\r\nColour HOT Blue 236 Bold # "
                 "why\r\n\tSet Order = CALLER\r\n"
                 "set inline off\nset max-stack many\nset dso Lib C\nbind q none");
    assert_int_equal(config_action(&config, PRESS_CONTROL('N')), ACTION_DOWN);
    assert_int_equal(config.looks[STYLE_HOT].background, 236);
    assert_int_equal(config.looks[STYLE_HOT].attributes, LOOK_BOLD);
    assert_int_equal(options.query.order, ORDER_CALLER);
    assert_true(options.query.no_inline);
    assert_string_equal(options.query.dso, "Lib C");
    assert_int_equal(config.mistakes.count, 2);
    assert_non_null(strstr(config.mistakes.items[0], "config:2: 'fly'"));
    assert_non_null(strstr(config.mistakes.items[1], "config:8: --max-stack"));
    config_free(&config);
}

TEST(time_has_a_relative_an_absolute_and_two_percent_forms)
{
    const Range time_range = {10000000000, 20000000000};
    static const struct {
        const char *text;
        Range last;
    } cases[] = {
        {"2-3", {12000000000, 13000000001}},
        {"2.5s-", {12500000000, UINT64_MAX}},
        {"1,2 11.000000001,12", {11000000001, 12000000001}},
        {",12", {0, 12000000001}},
        {"25%/2", {12500000000, 15000000000}},
        {"0%-10%,50%-100%", {15000000000, 20000000001}},
    };
    Ranges ranges = {0};
    Error error;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        ranges.count = 0;
        assert_true(ranges_parse_time(cases[i].text, time_range.start, time_range, &ranges, &error));
        assert_memory_equal(&vec_last(&ranges), &cases[i].last, sizeof(Range));
    }
    static const char *const wrong[] = {"3-2", "2", "-", "a-b", "50%/3", "10%/0", "20%-10%"};
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        assert_false(ranges_parse_time(wrong[i], time_range.start, time_range, &ranges, &error));
    vec_free(&ranges);
}

TEST(the_progress_line_has_a_bar_a_rate_and_the_time_left)
{
    AUTO_BUFFER line = {0};
    progress_line("Unwinding", 500000000, 2000000000, 2, 79, &line);
    assert_string_equal(buffer_string(&line), "Unwinding [#####...............]  25%  250 MB/s  6s left");
}

RUN(CASE(what_the_terminal_says_of_its_keys_comes_first), CASE(a_paste_is_one_press_however_it_arrives),
    CASE(sequences_of_common_terminals_become_keys), CASE(esc_answers_at_once_and_a_late_tail_is_still_an_arrow),
    CASE(a_bracket_after_esc_is_itself_once_no_tail_can_come),
    CASE(the_defaults_have_no_mistake_and_a_key_for_every_action),
    CASE(the_configuration_forgives_form_and_names_each_mistake),
    CASE(time_has_a_relative_an_absolute_and_two_percent_forms),
    CASE(the_progress_line_has_a_bar_a_rate_and_the_time_left))
