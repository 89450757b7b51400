/* Hands each key to the prompt, a pane, the view or the app. It knows no terminal: keys go in, and what only a
 * terminal can do comes out as a request. */
#pragma once

#include "ui/tui/prompt.h"

typedef enum { REQUEST_NONE, REQUEST_QUIT, REQUEST_REDRAW, REQUEST_SUSPEND, REQUEST_COPY, REQUEST_EDIT } RequestKind;

typedef struct {
    RequestKind kind;
    Buffer text;   /* to copy, or the path to edit */
    uint32_t line; /* to edit */
} Request;

typedef struct {
    App app;
    Prompt prompt;
    Pattern *search;
    Action menu;     /* whose choices are shown until the next key */
    Request request; /* of the latest key */
} Browser;

/* NULL if the options make no sense for this profile, or if cancelled. The first four arguments must outlive it.
 * `earlier` is NULL, or shows an earlier snapshot of the same stream. */
Browser *browser_new(const Profile *profile, const Binaries *binaries, const Options *options, const Config *config,
                     const Browser *earlier, Error *error);
void browser_free(Browser *browser);

/* If its work is cancelled, nothing changes. Either way the token is ready for more afterwards. */
void browser_press(Browser *browser, Press press);
void browser_paste(Browser *browser, const char *text);
