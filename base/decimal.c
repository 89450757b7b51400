#include "base/decimal.h"

#include "base/text.h"

#include <inttypes.h>

uint64_t power_of_ten(unsigned exponent)
{
    static const uint64_t small[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    enum { STEP = ARRAY_LENGTH(small) - 1 };
    uint64_t power = 1;
    for (; exponent > STEP; exponent -= STEP)
        power *= small[STEP];
    return power * small[exponent];
}

static bool parse_exponent(const char *text, int64_t *exponent)
{
    uint64_t size = 0;
    if (*text && !((*text == 'e' || *text == 'E') &&
                   parse_unsigned(text + 1 + (text[1] == '+' || text[1] == '-'), INT32_MAX, &size)))
        return false;
    *exponent = *text && text[1] == '-' ? -(int64_t)size : (int64_t)size;
    return true;
}

bool decimal_parse(const char *text, Decimal *number)
{
    static const char digits[] = "0123456789";
    size_t before = strspn(text, digits), after = text[before] == '.' ? strspn(text + before + 1, digits) : 0;
    const char *end = text + before + (text[before] == '.') + after;
    int64_t place; /* the power of ten that a digit stands for */
    if (!(before + after) || !parse_exponent(end, &place))
        return false;
    *number = (Decimal){0};
    for (place += (int64_t)before; text < end; text++) {
        place -= *text != '.';
        if (*text == '.' || *text == '0' || place < -MOST_DECIMALS)
            continue;
        if (place > MOST_DECIMALS)
            return false;
        *(place < 0 ? &number->fraction : &number->whole) +=
            (uint64_t)(*text - '0') * power_of_ten((unsigned)(place < 0 ? MOST_DECIMALS + place : place));
    }
    return number->whole <= INT64_MAX;
}

bool decimal_add(Decimal *sum, Decimal part)
{
    uint64_t one = power_of_ten(MOST_DECIMALS), fraction = sum->fraction + part.fraction;
    uint64_t whole = sum->whole + part.whole + fraction / one;
    if (whole <= INT64_MAX)
        *sum = (Decimal){whole, fraction % one};
    return whole <= INT64_MAX;
}

unsigned decimal_places(Decimal number)
{
    unsigned places = number.fraction ? MOST_DECIMALS : 0;
    for (; places && number.fraction % 10 == 0; number.fraction /= 10)
        places--;
    return places;
}

unsigned decimals_that_fit(uint64_t whole, unsigned wanted)
{
    while (wanted && whole >= INT64_MAX / power_of_ten(wanted))
        wanted--;
    return wanted;
}

uint64_t fixed_convert(uint64_t value, unsigned from_decimals, unsigned to_decimals)
{
    if (to_decimals >= from_decimals)
        return value * power_of_ten(to_decimals - from_decimals);
    uint64_t divisor = power_of_ten(from_decimals - to_decimals);
    return value / divisor + (value % divisor >= divisor / 2);
}

uint64_t decimal_to_fixed(Decimal number, unsigned decimals)
{
    return fixed_convert(number.whole, 0, decimals) + fixed_convert(number.fraction, MOST_DECIMALS, decimals);
}

void buffer_add_fixed(Buffer *buffer, uint64_t value, unsigned decimals)
{
    for (; decimals && value % 10 == 0; value /= 10)
        decimals--;
    buffer_add_decimal(buffer, value / power_of_ten(decimals), 0);
    if (decimals)
        buffer_printf(buffer, ".%0*" PRIu64, (int)decimals, value % power_of_ten(decimals));
}
