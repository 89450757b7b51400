#include "base/decimal.h"

#include "base/text.h"
#include "base/time_units.h"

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

/* The digits on one side of the point. */
typedef struct {
    const char *start;
    int64_t count;
    uint64_t value; /* if there are at most MOST_DECIMALS */
} DigitRun;

static inline DigitRun take_digits(const char *text)
{
    DigitRun run = {text, 0, 0};
    for (; text[run.count] >= '0' && text[run.count] <= '9'; run.count++)
        run.value = run.value * 10 + (uint64_t)(text[run.count] - '0');
    return run;
}

/* Of some of them. UINT64_MAX if it is far too big. */
static inline uint64_t value_of(DigitRun run, int64_t first, int64_t end)
{
    if (end - first == run.count && run.count <= MOST_DECIMALS)
        return run.value;
    uint64_t value = 0;
    for (int64_t i = first; i < end; i++)
        value = value > INT64_MAX / 10 ? UINT64_MAX : value * 10 + (uint64_t)(run.start[i] - '0');
    return value;
}

/* Adds digits of which the first `point` lie before the point. That may be more than there are, or negative. */
static inline bool add_run(Decimal *number, DigitRun run, int64_t point)
{
    const int64_t before = CLAMP(point, 0, run.count), kept = CLAMP(point + MOST_DECIMALS, before, run.count);
    uint64_t whole = value_of(run, 0, before);
    if (whole && (point - before > MOST_DECIMALS ||
                  __builtin_mul_overflow(whole, power_of_ten((unsigned)(point - before)), &whole) || whole > INT64_MAX))
        return false;
    const uint64_t fraction = value_of(run, before, kept);
    number->whole += whole;
    number->fraction += fraction ? fraction * power_of_ten((unsigned)(point + MOST_DECIMALS - kept)) : 0;
    return number->whole <= INT64_MAX;
}

bool decimal_parse(const char *text, Decimal *number)
{
    const DigitRun before = take_digits(text), after = take_digits(text + before.count + (text[before.count] == '.'));
    int64_t exponent;
    *number = (Decimal){0};
    return before.count + after.count && parse_exponent(after.start + after.count, &exponent) &&
           add_run(number, before, before.count + exponent) && add_run(number, after, exponent);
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

/* With its calls inlined, it divides by a constant. */
__attribute__((flatten)) bool seconds_parse(const char *text, uint64_t *nanoseconds)
{
    Decimal seconds;
    if (!decimal_parse(text, &seconds) || seconds.whole >= INT64_MAX / SECOND)
        return false;
    *nanoseconds = decimal_to_fixed(seconds, SECOND_DECIMALS);
    return true;
}

void buffer_add_fixed(Buffer *buffer, uint64_t value, unsigned decimals)
{
    for (; decimals && value % 10 == 0; value /= 10)
        decimals--;
    buffer_add_decimal(buffer, value / power_of_ten(decimals), 0);
    if (decimals)
        buffer_printf(buffer, ".%0*" PRIu64, (int)decimals, value % power_of_ten(decimals));
}
