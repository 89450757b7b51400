#pragma once

static inline unsigned random_next(unsigned *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

static inline unsigned random_below(unsigned *state, unsigned limit)
{
    return random_next(state) % limit;
}
