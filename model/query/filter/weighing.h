/* A column of weights for the recorded samples, from a field of their raw data. */
#pragma once

#include "base/cancel.h"
#include "model/profile/profile.h"

/* How many samples of one event weigh 0 because their field is of no use. */
typedef struct {
    uint64_t missing, negative, huge;
} UnusableWeights;

typedef struct {
    char *field;
    uint64_t *weights;          /* events without the field keep their periods */
    UnusableWeights *unweighed; /* for each event */
} FieldWeights;

/* NULL if cancelled. */
FieldWeights *weighing_new(const Profile *profile, const char *field, Cancel *cancel);
void weighing_free(FieldWeights *weighing);

/* Sets the note if some of the event's samples could not be weighed. */
void weighing_explain(const FieldWeights *weighing, uint32_t event, Error *note);
