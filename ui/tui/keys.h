/* Key presses: their names, and how they are read from a terminal's bytes. */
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
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

/* A single character stands for itself; longer names may be in any case. PRESS_NONE if there is no such key. */
Press press_by_name(const char *name);
void add_press_name(Buffer *text, Press press);

/* Esc is reported almost at once. A slow link may deliver the rest of a key's sequence later: if it comes within half a
 * second, it still counts as that key. A zeroed decoder is ready. */
typedef struct {
    Buffer bytes;       /* append what was read */
    double waited_from; /* when the bytes were first found incomplete, or 0 */
    double escaped_at;  /* when a lone Esc was last reported, or 0 */
} KeyDecoder;

/* The next press, or PRESS_NONE. Then, if bytes are left, call again soon. */
Press key_decode(KeyDecoder *decoder, double now);

/* Takes all bytes, of which the last is an Esc. A tail that comes late still counts as its key. */
void key_decoder_skip_to_escape(KeyDecoder *decoder, double now);
