#include "ui/tui/keys.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

static const double lone_escape_seconds = 0.02, late_tail_seconds = 0.5;

static const struct {
    const char *name;
    Press press;
} names[] = {
    {"Up", PRESS_UP},
    {"Down", PRESS_DOWN},
    {"Left", PRESS_LEFT},
    {"Right", PRESS_RIGHT},
    {"Home", PRESS_HOME},
    {"End", PRESS_END},
    {"PgUp", PRESS_PAGE_UP},
    {"PgDn", PRESS_PAGE_DOWN},
    {"Insert", PRESS_INSERT},
    {"Delete", PRESS_DELETE},
    {"Enter", PRESS_ENTER},
    {"Tab", PRESS_TAB},
    {"Space", ' '},
    {"Esc", PRESS_ESCAPE},
    {"Backspace", PRESS_BACKSPACE},
    {"PageUp", PRESS_PAGE_UP},
    {"PageDown", PRESS_PAGE_DOWN},
    {"Escape", PRESS_ESCAPE},
    {"Return", PRESS_ENTER},
};

Press press_by_name(const char *name)
{
    const char *rest = name;
    int32_t character = *name ? utf8_next(&rest) : PRESS_NONE;
    if (!*rest)
        return character;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (strcasecmp(names[i].name, name) == 0)
            return names[i].press;
    uint64_t number;
    if (tolower((unsigned char)*name) == 'f' && parse_unsigned(name + 1, 12, &number) && number)
        return PRESS_F1 + (Press)number - 1;
    bool is_control_key = strncasecmp(name, "Ctrl-", 5) == 0 && isalpha((unsigned char)name[5]) && !name[6];
    return is_control_key ? PRESS_CONTROL(name[5]) : PRESS_NONE;
}

void add_press_name(Buffer *text, Press press)
{
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (names[i].press == press) {
            buffer_add(text, names[i].name);
            return;
        }
    }
    if (press >= PRESS_F1)
        buffer_printf(text, "F%d", press - PRESS_F1 + 1);
    else if (press < ' ')
        buffer_printf(text, "Ctrl-%c", '@' + press);
    else
        buffer_add_utf8(text, (uint32_t)press);
}

static Press press_by_number(unsigned long number)
{
    static const Press editing[] = {PRESS_NONE,    PRESS_HOME,      PRESS_INSERT, PRESS_DELETE, PRESS_END,
                                    PRESS_PAGE_UP, PRESS_PAGE_DOWN, PRESS_HOME,   PRESS_END};
    if (number < ARRAY_LENGTH(editing))
        return editing[number];
    return number >= 11 && number <= 24 ? PRESS_F1 + (Press)number - 11 - (number > 16) - (number > 22) : PRESS_NONE;
}

/* Reads what follows an Esc, from its [ or O. Returns its length, or 0 if more is to come. */
static size_t read_tail(const char *tail, Press *press)
{
    size_t length = 1 + strspn(tail + 1, "0123456789;");
    char last = tail[length];
    *press = last >= 'A' && last <= 'D'                   ? PRESS_UP + (last - 'A')
             : last == 'H' || last == 'F'                 ? (last == 'H' ? PRESS_HOME : PRESS_END)
             : last >= 'P' && last <= 'S' && *tail == 'O' ? PRESS_F1 + (last - 'P')
             : last == '~'                                ? press_by_number(strtoul(tail + 1, NULL, 10))
                                                          : PRESS_NONE;
    return last ? length + 1 : 0;
}

static Press take(KeyDecoder *decoder, size_t length, Press press)
{
    decoder->bytes.count -= length;
    memmove(decoder->bytes.items, decoder->bytes.items + length, decoder->bytes.count);
    decoder->waited_from = decoder->escaped_at = 0;
    return press;
}

void key_decoder_skip_to_escape(KeyDecoder *decoder, double now)
{
    take(decoder, decoder->bytes.count, PRESS_ESCAPE);
    decoder->escaped_at = now;
}

static bool may_wait(KeyDecoder *decoder, double now, double seconds)
{
    decoder->waited_from = decoder->waited_from > 0 ? decoder->waited_from : now;
    return now - decoder->waited_from < seconds;
}

static bool starts_tail(char byte)
{
    return byte == '[' || byte == 'O';
}

static Press decode_one(KeyDecoder *decoder, double now)
{
    const char *bytes = buffer_string(&decoder->bytes), *rest = bytes;
    Press press;
    if (*bytes == PRESS_ESCAPE && starts_tail(bytes[1])) {
        size_t length = read_tail(bytes + 1, &press);
        if (length)
            return take(decoder, 1 + length, press);
        if (may_wait(decoder, now, late_tail_seconds))
            return PRESS_NONE;
    } else if (*bytes == PRESS_ESCAPE && decoder->bytes.count == 1) {
        if (may_wait(decoder, now, lone_escape_seconds))
            return PRESS_NONE;
        key_decoder_skip_to_escape(decoder, now);
        return PRESS_ESCAPE;
    } else if (starts_tail(*bytes) && decoder->escaped_at > 0 && now - decoder->escaped_at < late_tail_seconds) {
        size_t length = read_tail(bytes, &press);
        if (!length || press != PRESS_NONE)
            return length ? take(decoder, length, press) : PRESS_NONE;
    }
    press = utf8_next(&rest);
    if (press < 0 && (uint8_t)*bytes >= 0xc0 && decoder->bytes.count < 4 && may_wait(decoder, now, late_tail_seconds))
        return PRESS_NONE;
    return take(decoder, (size_t)(rest - bytes), press == '\n' ? PRESS_ENTER : press == '\b' ? PRESS_BACKSPACE : press);
}

Press key_decode(KeyDecoder *decoder, double now)
{
    for (size_t before = 0; decoder->bytes.count && decoder->bytes.count != before;) {
        before = decoder->bytes.count;
        Press press = decode_one(decoder, now);
        if (press != PRESS_NONE)
            return press;
    }
    return PRESS_NONE;
}
