#include "base/file.h"
#include "base/text.h"
#include "ui/command_line.h"
#include "ui/tui/screen.h"

#include "tests/unit/support/session.h"

#include "model/profile/builder.h"

#include <locale.h>
#include <stdio.h>

static Session *open_session(const Profile *profile, Binaries binaries, SearchOptions search, int width, int height)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    Session *session = xcalloc(1, sizeof *session);
    *session = (Session){.profile = profile, .binaries = binaries, .width = width, .height = height};
    session->options = options_default();
    session->options.load.search = search;
    session->options.load.search.progress = &session->progress;
    config_load_defaults(&session->config, &session->options);
    session->browser = browser_new(profile, &session->binaries, &session->options, &session->config, NULL, &(Error){0});
    assert_non_null(session->browser);
    session->app = &session->browser->app;
    session_screen(session);
    return session;
}

Session *session_new(const Profile *profile, int width, int height)
{
    return open_session(profile, (Binaries){0}, (SearchOptions){.no_debuginfod = true}, width, height);
}

Session *session_of(const char *recording, int width, int height)
{
    Binaries binaries = {0};
    const Profile *profile = load_fixture(recording, &binaries);
    return open_session(profile, binaries, fixture_search(recording), width, height);
}

Session *session_of_cpu_time(int width, int height)
{
    Binaries binaries = {0};
    const Profile *profile = load_fixture(DEMO, &binaries);
    AUTO_FREE bool *is_kept = xcalloc(profile->events.count, sizeof *is_kept);
    for (size_t i = 0; i < profile->events.count; i++)
        is_kept[i] = i == 0 || !profile->events.items[i].sample_count;
    Profile *draft = builder_reopen(profile);
    builder_keep_events(draft, is_kept);
    return open_session(builder_finish(draft), binaries, fixture_search(DEMO), width, height);
}

void session_free(Session *session)
{
    browser_free(session->browser);
    profile_free(session->profile);
    binaries_free(&session->binaries);
    config_free(&session->config);
    options_free(&session->options);
    canvas_free(&session->canvas);
    vec_free(&session->text);
    free(session);
}

const char *session_screen(Session *session)
{
    canvas_resize(&session->canvas, session->width, session->height);
    screen_draw(session->browser, &session->canvas);
    session->text.count = 0;
    canvas_to_text(&session->canvas, &session->text);
    return buffer_string(&session->text);
}

void session_type(Session *session, const char *keys)
{
    AUTO_FREE char *copy = xstrdup(keys);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        if (press_by_name(word) != PRESS_NONE)
            browser_press(session->browser, press_by_name(word));
        else
            for (const char *at = word; *at;)
                browser_press(session->browser, utf8_next(&at));
        session_screen(session);
    }
}

void assert_screen(Session *session, const char *name)
{
    AUTO_FREE char *path =
        xprintf("%s/tests/unit/screens/%s-%dx%d.txt", PROJECT_ROOT, name, session->width, session->height);
    AUTO_FREE char *screen = xstrdup(session_screen(session));
    for (char *old = screen; (old = strstr(old, " retq\n"));) /* as an old libopcodes spells it */
        memmove(old + 4, old + 5, strlen(old + 5) + 1);
    FILE *file = getenv("UPDATE_SCREENS") ? fopen(path, "w") : NULL;
    if (file) {
        fputs(screen, file);
        fclose(file);
    }
    AUTO_BUFFER expected = {0};
    file_read_whole(path, UINT32_MAX, &expected);
    if (!text_equal(screen, buffer_string(&expected))) {
        fputs(screen, stderr);
        fail_msg("the screen above is not %s", path);
    }
}

void assert_screen_has(Session *session, const char *text)
{
    if (!strstr(session_screen(session), text)) {
        fputs(session->text.items, stderr);
        fail_msg("the screen above lacks '%s'", text);
    }
}

void assert_screen_lacks(Session *session, const char *text)
{
    if (strstr(session_screen(session), text)) {
        fputs(session->text.items, stderr);
        fail_msg("the screen above has '%s'", text);
    }
}
