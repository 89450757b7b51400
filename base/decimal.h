/* Numbers with a fraction, read and written without the errors of floating point. */
#pragma once

#include "base/buffer.h"

enum { MOST_DECIMALS = 18 };

/* Its whole part is at most INT64_MAX. */
typedef struct {
    uint64_t whole, fraction; /* the fraction has MOST_DECIMALS digits */
} Decimal;

/* The whole text must be such as 12, 7.5, .5 or 1.5e-3. Digits past MOST_DECIMALS are dropped. */
bool decimal_parse(const char *text, Decimal *number);
/* False, and the sum is left alone, if it would be too big. */
bool decimal_add(Decimal *sum, Decimal part);
/* How many decimals it takes to write it. */
unsigned decimal_places(Decimal number);

/* These are for fixed point, where a whole number counts units of the last of some decimals. */
uint64_t power_of_ten(unsigned exponent);
/* At most `wanted`: as many as leave room for a sum that is below `whole` + 1. */
unsigned decimals_that_fit(uint64_t whole, unsigned wanted);
/* These round to the nearest. */
uint64_t decimal_to_fixed(Decimal number, unsigned decimals);
uint64_t fixed_convert(uint64_t value, unsigned from_decimals, unsigned to_decimals);
/* A number as decimal_parse() takes it, in nanoseconds. False too if that would not fit 63 bits. */
bool seconds_parse(const char *text, uint64_t *nanoseconds);
/* Without zeros at the end of the fraction. */
void buffer_add_fixed(Buffer *buffer, uint64_t value, unsigned decimals);
