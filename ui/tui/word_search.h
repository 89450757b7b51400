/* How well an offer answers the words that a user has typed. */
#pragma once

#include "ui/tui/catalogue.h"

typedef struct {
    int found, missed; /* of the typed words, without those such as "why" and "the" */
    int closeness;     /* more for a word of its name than for one of its help */
} WordMatch;

WordMatch match_words(const Offer *offer, const char *typed);
