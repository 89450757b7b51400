/* What keys do, seen in parts of the screen. */
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/code/sources.h"
#include "model/query/keys.h"

#include "tests/unit/support/session.h"

#include <locale.h>
#include <unistd.h>

static void assert_selected(Session *session, const char *name)
{
    assert_string_equal(frame_name(session->app->result, session->app->view->pointed.frame, false), name);
}

TEST(every_change_of_query_and_view_keeps_the_selected_function)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "/ ^count_word Enter");
    static const char *const changes[] = {"o", "I", "I", "r", "b", "b", "u", "u", "c",   "s", "F", "K",   "M 3 Enter",
                                          "}", "d", "f", "t", "o", "2", "3", "6", "4 q", "u", "U", "a q", "? q"};
    for (size_t i = 0; i < ARRAY_LENGTH(changes); i++) {
        session_type(session, changes[i]);
        assert_selected(session, "count_word");
    }
    session_free(session);
}

TEST(an_inline_frame_is_selected_again_when_inlines_return)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "I");
    assert_screen_has(session, "inline off");
    assert_selected(session, "count_word");
    session_type(session, "I");
    assert_selected(session, "same_letters");
    session_free(session);
}

TEST(undo_walks_back_to_the_very_same_screens)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "Enter j");
    AUTO_FREE char *before = xstrdup(session_screen(session));
    session_type(session, "X o T 0.05-0.15 Enter & memcmp Enter");
    assert_screen_has(session, "drop same_word");
    assert_screen_has(session, "no sample passes --drop same_word");
    session_type(session, "u u u u");
    assert_string_equal(session_screen(session), before);
    session_free(session);
}

TEST(a_long_reason_for_an_empty_view_is_shown_whole)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "D a_library_with_a_name_that_is_longer_than_the_room_on_its_line Enter");
    assert_screen_has(session, "the_room_on_its_line\n u undoes");
    session_free(session);
}

TEST(the_dso_prompt_counts_matches_edits_and_cancels)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "D .");
    assert_screen_has(session, "5 of 5 DSOs match");
    session_type(session, "Ctrl-A mil End Backspace l");
    assert_screen_has(session, "1 of 5 DSOs match: wordmill");
    session_type(session, "Esc");
    assert_screen_lacks(session, "dso /");
    session_type(session, "D mill Enter D Enter D Up Enter");
    assert_screen_has(session, "dso /mill/ leaf");
    session_free(session);
}

TEST(find_reaches_closed_frames_and_inline_frames_that_are_off)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "o C / CRC Enter");
    assert_screen_has(session, "no match for 'CRC'");
    session_type(session, "/ crc_of Enter");
    assert_selected(session, "crc_of_byte");
    session_type(session, "I o / same_letters Enter");
    assert_screen_has(session, "~same_letters");
    session_free(session);
}

TEST(callers_and_callees_are_walked_and_walked_back)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "2 k Enter k Enter");
    assert_screen_has(session, "* ~search_chain");
    session_type(session, "Backspace");
    assert_screen_has(session, "* ~same_word");
    session_type(session, "h");
    assert_screen_has(session, "* ~same_letters");
    session_free(session);
}

TEST(the_path_pane_starts_at_the_selection_even_before_a_draw)
{
    Session *session = session_of(DEMO, 140, 30);
    session_type(session, "owk");
    assert_selected(session, "same_word");
    session_type(session, "w w");
    assert_selected(session, "same_letters");
    session_free(session);
}

TEST(display_depth_folds_rows_and_changes_no_number)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "Enter [ [ [ [ [ [ [");
    assert_screen_has(session, "depth 2");
    assert_screen_has(session, "31.8         + ~same_word");
    assert_screen_lacks(session, "count_word");
    session_type(session, "]");
    assert_screen_has(session, "31.8         + ~search_chain");
    session_free(session);
}

TEST(each_key_that_shapes_stacks_shows_in_every_view_and_is_undone)
{
    static const char *const changes[][2] = {
        {"J", "\n my code\n"},      {"H", "hide same_letters"}, {"z", "prune same_letters"},
        {"R", "root same_letters"}, {"B", "split by comm"},     {"c", "comm indexer"},
        {"*", "instances joined"},  {"b b b", "by file"},       {": hid Tab ^memcmp Enter", "hide ^memcmp"}};
    for (const char *view = "123456aA"; *view; view++) {
        Session *session = session_of(DEMO, 120, 30);
        browser_press(session->browser, *view);
        for (size_t i = 0; i < ARRAY_LENGTH(changes); i++) {
            bool needs_function = strchr("HzRc", *changes[i][0]);
            if (needs_function && strchr("456", *view))
                continue;
            session_type(session, changes[i][0]);
            assert_screen_has(session, changes[i][1]);
            while (session->app->undo.count)
                session_type(session, "u");
            assert_screen_lacks(session, changes[i][1]);
        }
        session_free(session);
    }
}

TEST(hiding_the_kernel_and_then_choosing_a_dso_keeps_a_rows_self)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        Session *session = session_new(random_profile(seed, 300), 80, 24);
        session_type(session, "K / ^[fg]$ Enter");
        uint32_t frame = session->app->view->pointed.frame;
        uint64_t self = key_self(session->app->result, result_key_for(session->app->result, frame))->weight;
        session_type(session, "d");
        assert_screen_has(session, "\n dso /");
        assert_int_equal(key_self(session->app->result, result_key_for(session->app->result, frame))->weight, self);
        session_free(session);
    }
}

TEST(where_goes_by_total_and_can_be_searched)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "/ index.c:34 Enter");
    assert_selected(session, "index_volume");
    session_type(session, "a");
    assert_screen_has(session, ">       29.7    34");
    session_free(session);
}

TEST(where_is_never_line_0_if_there_is_another)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        Session *session = session_new(random_profile(seed, 100), 80, 24);
        const Result *result = session->app->result;
        Tree *tree = tree_new(result);
        for (NodeId id = 1; id <= tree_node(tree, TREE_ROOT)->child_count; id++) {
            SubtreeVec subtrees = find_key(result, tree_node(tree, id)->key, FEW_REPEATS);
            bool has_line = false;
            vec_foreach (subtree, &subtrees)
                has_line |= frame_line(result->profile, subtree->at.frame).number > 0;
            vec_free(&subtrees);
            assert_int_equal(frame_line(result->profile, tree_line_frame(tree, id)).number > 0, has_line);
        }
        tree_free(tree);
        session_free(session);
    }
}

TEST(opening_everything_builds_only_what_is_near_the_screen)
{
    Session *session = session_new(random_profile(1, 40000), 80, 24);
    session_type(session, "o E");
    assert_in_range(session->app->view->list.count, 20, 200);
    session_type(session, "G s b u");
    assert_in_range(session->app->view->list.count, 20, 200);
    session_free(session);
}

TEST(the_flame_graph_has_its_roots_on_top_until_an_order_is_chosen)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "3");
    assert_screen_has(session, "roots on top");
    session_type(session, "1");
    assert_screen_has(session, "then who calls it");
    session_type(session, "o o 3");
    assert_screen_has(session, "leaves on top");
    session_free(session);
}

TEST(a_flame_graph_that_nobody_has_aimed_opens_whole)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        Session *session = session_new(random_profile(seed, 4000), 80, 24);
        session_type(session, "3");
        assert_screen_lacks(session, "zoomed");
        session_free(session);
    }
}

TEST(enter_follows_a_call_in_assembly_and_backspace_returns)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "/ ^index_volume Enter A");
#ifndef __x86_64__
    if (strstr(session_screen(session), "cannot disassemble")) {
        session_free(session);
        skip();
    }
#endif
    assert_screen_has(session, "<count_word>");
    session_type(session, "Enter");
    assert_screen_has(session, "count_word in wordmill");
    session_type(session, "Backspace");
    assert_screen_has(session, "index_volume in wordmill");
    session_free(session);
}

TEST(hot_lines_come_hottest_first)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "a g .");
    assert_screen_has(session, "> 24.3  24.3    35");
    session_type(session, ".");
    assert_screen_has(session, ">  7.5   7.5    34");
    session_type(session, ",");
    assert_screen_has(session, "> 24.3  24.3    35");
    session_free(session);
}

TEST(a_missing_source_says_where_it_was_searched_for_and_what_to_give)
{
    Session *session = session_new(load_fixture(DEMO, NULL), 80, 24);
    assert_screen_has(session, "--source-map");
    session_type(session, "a");
    assert_screen_has(session, "/src/demo/table.h");
    assert_screen_has(session, "24.3    35   in same_letters");
    session_free(session);
}

static size_t count_doubts(const Profile *profile, const char *recording, const char *doubt)
{
    SearchOptions search = fixture_search(recording);
    Sources sources = {.profile = profile, .search = &search};
    size_t count = 0;
    for (uint32_t i = 0; i < profile->sources.count; i++)
        count += source_get(&sources, i)->doubt && strstr(source_get(&sources, i)->doubt, doubt);
    sources_free(&sources);
    return count;
}

TEST(a_source_that_changed_since_the_build_is_flagged)
{
    const Profile *profile = load_fixture(DEMO, NULL);
    profile->dsos.items[profile->sources.items[0].dso].modified = 1;
    assert_true(count_doubts(profile, DEMO, "newer"));
    profile_free(profile);

    const char *with_checksums = "tests/fixtures/x86_64/clang.data.xz";
    profile = load_fixture(with_checksums, NULL);
    assert_false(count_doubts(profile, with_checksums, ""));
    vec_foreach (source, &profile->sources)
        source->checksum.bytes[0] ^= 1;
    assert_true(count_doubts(profile, with_checksums, "checksum"));
    profile_free(profile);
}

TEST(a_source_over_the_limit_is_not_called_missing)
{
    int fd = file_open_temporary();
    assert_int_equal(ftruncate(fd, (off_t)LIMIT_SOURCE_SIZE + 1), 0);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
    const Profile *profile = random_profile(1, 100);
    vec_foreach (source, &profile->sources)
        *source = (Source){.path = path, .dso = source->dso};
    Session *session = session_new(profile, 120, 24);
    session_type(session, "D program Enter g a");
    assert_screen_has(session, "is bigger than the limit");
    session_free(session);
    close(fd);
}

TEST(source_text_is_shown_whatever_its_line_ends_and_encoding)
{
    static const char bytes[] = "\xef\xbb\xbf"
                                "a\tb\r\ncaf\xe9\r\n\r\nlast é";
    SourceText text = {0};
    source_text_set(&text, bytes, sizeof bytes - 1, NULL);
    assert_string_equal(source_text_line(&text, 1), "a       b");
    assert_string_equal(source_text_line(&text, 2), "café");
    assert_string_equal(source_text_line(&text, 4), "last é");
    assert_null(source_text_line(&text, 5));
    source_text_free(&text);
}

static void assert_field(const char *text, int width, const char *expected)
{
    Canvas canvas = {0};
    AUTO_BUFFER shown = {0};
    canvas_resize(&canvas, 20, 1);
    Pen pen = pen_at(&canvas, (Area){0, 0, 20, 1}, 0);
    pen_field(&pen, STYLE_TEXT, text, width);
    pen_text(&pen, STYLE_TEXT, "|");
    canvas_to_text(&canvas, &shown);
    assert_string_equal(text_trim(buffer_string(&shown)), expected);
    canvas_free(&canvas);
}

TEST(wide_combining_and_harmful_characters_line_up)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_field("日本e\xcc\x81", 6, "日本e\xcc\x81 |");
    assert_field("日本語日本語", 8, "日 .. 語|");
    assert_field("\033[2J\xff", 6, "?[2J? |");
    setlocale(LC_CTYPE, "C");
    assert_field("日é", 3, "?? |");
}

RUN(CASE(a_source_over_the_limit_is_not_called_missing), CASE(enter_follows_a_call_in_assembly_and_backspace_returns),
    CASE(a_flame_graph_that_nobody_has_aimed_opens_whole),
    CASE(each_key_that_shapes_stacks_shows_in_every_view_and_is_undone),
    CASE(hiding_the_kernel_and_then_choosing_a_dso_keeps_a_rows_self), CASE(where_goes_by_total_and_can_be_searched),
    CASE(where_is_never_line_0_if_there_is_another), CASE(opening_everything_builds_only_what_is_near_the_screen),
    CASE(the_flame_graph_has_its_roots_on_top_until_an_order_is_chosen),
    CASE(every_change_of_query_and_view_keeps_the_selected_function),
    CASE(an_inline_frame_is_selected_again_when_inlines_return), CASE(undo_walks_back_to_the_very_same_screens),
    CASE(a_long_reason_for_an_empty_view_is_shown_whole), CASE(the_dso_prompt_counts_matches_edits_and_cancels),
    CASE(find_reaches_closed_frames_and_inline_frames_that_are_off),
    CASE(callers_and_callees_are_walked_and_walked_back),
    CASE(the_path_pane_starts_at_the_selection_even_before_a_draw),
    CASE(display_depth_folds_rows_and_changes_no_number), CASE(hot_lines_come_hottest_first),
    CASE(a_missing_source_says_where_it_was_searched_for_and_what_to_give),
    CASE(a_source_that_changed_since_the_build_is_flagged),
    CASE(source_text_is_shown_whatever_its_line_ends_and_encoding), CASE(wide_combining_and_harmful_characters_line_up))
