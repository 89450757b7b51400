/* Key presses and their names. */
#pragma once

#include "base/buffer.h"

/* A Unicode character, a control character, or one of these. */
typedef int32_t Press;

enum {
    PRESS_NONE = -1,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 27,
    PRESS_BACKSPACE = 127,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_RIGHT,
    PRESS_LEFT,
    PRESS_HOME,
    PRESS_INSERT,
    PRESS_DELETE,
    PRESS_END,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_F1,
    PRESS_F12 = PRESS_F1 + 11,
    PRESS_PASTE, /* of the decoder's pasted text */
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

/* A single character stands for itself; longer names may be in any case. PRESS_NONE if there is no such key. */
Press press_by_name(const char *name);
void add_press_name(Buffer *text, Press press);
