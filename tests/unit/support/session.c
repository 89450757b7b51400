#include "base/file.h"
#include "base/text.h"
#include "ui/tui/screen.h"

#include "tests/unit/support/session.h"

#include <locale.h>
#include <stdio.h>

Session *session_new(Profile *profile, int width, int height)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    Session *session = xcalloc(1, sizeof *session);
    *session = (Session){.options = options_default(), .width = width, .height = height};
    config_load_defaults(&session->config, &session->options);
    session->app = app_new(profile, &session->options, &session->config, &(Error){0});
    assert_non_null(session->app);
    session_screen(session);
    return session;
}

void session_free(Session *session)
{
    Profile *profile = session->app->profile;
    app_free(session->app);
    profile_free(profile);
    config_free(&session->config);
    options_free(&session->options);
    canvas_free(&session->canvas);
    vec_free(&session->text);
    free(session);
}

const char *session_screen(Session *session)
{
    canvas_resize(&session->canvas, session->width, session->height);
    screen_draw(session->app, &session->canvas);
    session->text.count = 0;
    canvas_to_text(&session->canvas, &session->text);
    return buffer_string(&session->text);
}

void session_type(Session *session, const char *keys)
{
    AUTO_FREE char *copy = xstrdup(keys);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        if (press_by_name(word) != PRESS_NONE)
            app_press(session->app, press_by_name(word));
        else
            for (const char *at = word; *at;)
                app_press(session->app, utf8_next(&at));
        session_screen(session);
    }
}

void assert_screen(Session *session, const char *name)
{
    AUTO_FREE char *path =
        xprintf("%s/tests/unit/screens/%s-%dx%d.txt", PROJECT_ROOT, name, session->width, session->height);
    const char *screen = session_screen(session);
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
