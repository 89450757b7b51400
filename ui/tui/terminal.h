/* The one terminal, through ncursesw. However the program ends, it is left as it was found. */
#pragma once

#include "ui/tui/config.h"

/* `note` is set if the terminal's type was unknown and another is assumed. */
bool terminal_start(const Config *config, Error *note, Error *error);
void terminal_stop(void);

void terminal_size(int *width, int *height);
void terminal_show(const Canvas *canvas);

typedef enum { INPUT_PRESS, INPUT_NONE, INPUT_RESIZED, INPUT_CLOSED } InputKind;

/* INPUT_NONE only if `waits` is false. */
InputKind terminal_read(bool waits, Press *press);

/* For work that the latest press has started. Once that takes long, this says so on the screen. It is then true if the
 * user presses Esc, and drops the keys typed ahead, which were meant for the outcome. */
bool terminal_user_gives_up(void);

/* These do nothing unless the terminal is started. */
bool terminal_has_input(void);
void terminal_repaint(void);
void terminal_suspend(void);
void terminal_copy(const char *text);

/* Lends the terminal to a program, which is started without a shell. */
bool terminal_run(char *const *arguments, Error *error);
