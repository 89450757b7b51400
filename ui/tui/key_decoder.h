/* Reads key presses from a terminal's bytes: first by its own description, then by what most terminals send.
 *
 * Esc is reported almost at once. A slow link may deliver the rest of a key's sequence later: if it comes within half a
 * second, it still counts as that key. A zeroed decoder is ready. */
#pragma once

#include "base/arena.h"
#include "ui/tui/keys.h"

typedef struct {
    const char *tail; /* what follows the Esc */
    Press press;      /* PRESS_NONE for a key that we have no name for */
} KeySequence;

typedef struct {
    Buffer bytes;       /* append what was read */
    double waited_from; /* when the bytes were first found incomplete, or 0 */
    double escaped_at;  /* when a lone Esc was last reported, or 0 */
    VEC(KeySequence) sequences;
    Arena memory;
    bool is_in_paste;
    Buffer pasted;
} KeyDecoder;

/* Only sequences that start with an Esc are of use. Among equal ones the first counts. */
void key_decoder_learn(KeyDecoder *decoder, const char *sequence, Press press);
/* The next press, or PRESS_NONE. Then, if it is waiting, call again soon. */
Press key_decode(KeyDecoder *decoder, double now);

static inline bool key_decoder_is_waiting(const KeyDecoder *decoder)
{
    return decoder->bytes.count || decoder->is_in_paste;
}

/* If the bytes from `first` on hold a press of Esc, takes all up to it. `is_quiet` says that nothing has come lately.
 */
bool key_decoder_take_escape(KeyDecoder *decoder, size_t first, bool is_quiet, double now);
void key_decoder_free(KeyDecoder *decoder);
