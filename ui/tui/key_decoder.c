#include "ui/tui/key_decoder.h"

#include "base/text.h"

static const double lone_escape_seconds = 0.02, late_tail_seconds = 0.5, broken_paste_seconds = 5;
static const char paste_start[] = "[200~", paste_end[] = "\033[201~";

enum { LONGEST_PASTE = 1 << 16 };

void key_decoder_learn(KeyDecoder *decoder, const char *sequence, Press press)
{
    if (sequence[0] == PRESS_ESCAPE && sequence[1])
        vec_push(&decoder->sequences, (KeySequence){arena_strdup(&decoder->memory, sequence + 1), press});
}

void key_decoder_free(KeyDecoder *decoder)
{
    vec_free(&decoder->bytes);
    vec_free(&decoder->sequences);
    arena_free(&decoder->memory);
    vec_free(&decoder->pasted);
    *decoder = (KeyDecoder){0};
}

static Press press_by_number(unsigned long number)
{
    static const Press editing[] = {PRESS_NONE,    PRESS_HOME,      PRESS_INSERT, PRESS_DELETE, PRESS_END,
                                    PRESS_PAGE_UP, PRESS_PAGE_DOWN, PRESS_HOME,   PRESS_END};
    if (number < ARRAY_LENGTH(editing))
        return editing[number];
    return number >= 11 && number <= 24 ? PRESS_F1 + (Press)number - 11 - (number > 16) - (number > 22) : PRESS_NONE;
}

static size_t read_usual_tail(const char *tail, Press *press)
{
    size_t length = 1 + strspn(tail + 1, "0123456789;");
    char last = tail[length];
    if (last == '[' && length == 1) { /* the Linux console's first function keys */
        *press = tail[2] >= 'A' && tail[2] <= 'E' ? PRESS_F1 + (tail[2] - 'A') : PRESS_NONE;
        return tail[2] ? 3 : 0;
    }
    *press = last >= 'A' && last <= 'D'                   ? PRESS_UP + (last - 'A')
             : last == 'H' || last == 'F'                 ? (last == 'H' ? PRESS_HOME : PRESS_END)
             : last >= 'P' && last <= 'S' && *tail == 'O' ? PRESS_F1 + (last - 'P')
             : starts_with(tail, paste_start)             ? PRESS_PASTE
             : last == '~'                                ? press_by_number(strtoul(tail + 1, NULL, 10))
                                                          : PRESS_NONE;
    return last ? length + 1 : 0;
}

static bool starts_tail(const KeyDecoder *decoder, char byte)
{
    vec_foreach (sequence, &decoder->sequences)
        if (*sequence->tail == byte)
            return true;
    return byte == '[' || byte == 'O';
}

/* Reads what follows an Esc. Returns its length, or 0 if more is to come. */
static size_t read_tail(const KeyDecoder *decoder, const char *tail, Press *press)
{
    bool may_go_on = false;
    vec_foreach (sequence, &decoder->sequences) {
        *press = sequence->press;
        if (starts_with(tail, sequence->tail))
            return strlen(sequence->tail);
        may_go_on |= starts_with(sequence->tail, tail);
    }
    *press = PRESS_NONE;
    return may_go_on ? 0 : *tail == '[' || *tail == 'O' ? read_usual_tail(tail, press) : 1;
}

static Press take(KeyDecoder *decoder, size_t length, Press press)
{
    decoder->bytes.count -= length;
    memmove(decoder->bytes.items, decoder->bytes.items + length, decoder->bytes.count);
    decoder->waited_from = decoder->escaped_at = 0;
    return press;
}

bool key_decoder_take_escape(KeyDecoder *decoder, size_t first, bool is_quiet, double now)
{
    const char *bytes = buffer_string(&decoder->bytes);
    for (size_t at = first; at < decoder->bytes.count; at++) {
        bool is_last = at + 1 == decoder->bytes.count;
        if (bytes[at] == PRESS_ESCAPE && (is_last ? is_quiet : !starts_tail(decoder, bytes[at + 1]))) {
            take(decoder, at + 1, PRESS_ESCAPE);
            decoder->escaped_at = is_last ? now : 0;
            return true;
        }
    }
    return false;
}

static bool may_wait(KeyDecoder *decoder, double now, double seconds)
{
    decoder->waited_from = decoder->waited_from > 0 ? decoder->waited_from : now;
    return now - decoder->waited_from < seconds;
}

/* The end of the bytes may be the start of the mark that ends it. */
static Press read_paste(KeyDecoder *decoder, double now)
{
    Buffer *bytes = &decoder->bytes;
    const char *end = memmem(buffer_string(bytes), bytes->count, paste_end, strlen(paste_end));
    size_t length = end ? (size_t)(end - bytes->items) : bytes->count - MIN(bytes->count, strlen(paste_end) - 1);
    if (!end && !length) {
        if (may_wait(decoder, now, broken_paste_seconds))
            return PRESS_NONE;
        length = bytes->count;
        decoder->is_in_paste = false;
    }
    vec_append(&decoder->pasted, bytes->items, MIN(length, LONGEST_PASTE - decoder->pasted.count));
    decoder->is_in_paste &= !end;
    return take(decoder, length + (end ? strlen(paste_end) : 0), decoder->is_in_paste ? PRESS_NONE : PRESS_PASTE);
}

static Press take_sequence(KeyDecoder *decoder, size_t length, Press press)
{
    if (press == PRESS_PASTE) {
        decoder->is_in_paste = true;
        decoder->pasted.count = 0;
    }
    return take(decoder, length, decoder->is_in_paste ? PRESS_NONE : press);
}

static Press decode_one(KeyDecoder *decoder, double now)
{
    const char *bytes = buffer_string(&decoder->bytes), *rest = bytes;
    Press press;
    if (*bytes == PRESS_ESCAPE && starts_tail(decoder, bytes[1])) {
        size_t length = read_tail(decoder, bytes + 1, &press);
        if (length)
            return take_sequence(decoder, 1 + length, press);
        if (may_wait(decoder, now, late_tail_seconds))
            return PRESS_NONE;
    } else if (*bytes == PRESS_ESCAPE && decoder->bytes.count == 1) {
        if (may_wait(decoder, now, lone_escape_seconds))
            return PRESS_NONE;
        key_decoder_take_escape(decoder, 0, true, now);
        return PRESS_ESCAPE;
    } else if (starts_tail(decoder, *bytes) && decoder->escaped_at > 0 &&
               now - decoder->escaped_at < late_tail_seconds) {
        size_t length = read_tail(decoder, bytes, &press);
        if (!length || press != PRESS_NONE || length > 2)
            return length ? take_sequence(decoder, length, press) : PRESS_NONE;
    }
    press = utf8_next(&rest);
    if (press < 0 && (uint8_t)*bytes >= 0xc0 && decoder->bytes.count < 4 && may_wait(decoder, now, late_tail_seconds))
        return PRESS_NONE;
    return take(decoder, (size_t)(rest - bytes), press == '\n' ? PRESS_ENTER : press == '\b' ? PRESS_BACKSPACE : press);
}

Press key_decode(KeyDecoder *decoder, double now)
{
    for (size_t before = SIZE_MAX; key_decoder_is_waiting(decoder) && decoder->bytes.count != before;) {
        before = decoder->bytes.count;
        Press press = (decoder->is_in_paste ? read_paste : decode_one)(decoder, now);
        if (press != PRESS_NONE)
            return press;
    }
    return PRESS_NONE;
}
