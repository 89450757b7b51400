/* What each prompt asks, and what its answer means. */
#pragma once

#include "ui/tui/app.h"

typedef struct {
    DsoMode dso_mode;     /* chosen with Tab */
    Query query;          /* that the answer gives; it may point into the text */
    Buffer feedback;      /* what it would do, or what is wrong with it */
    PatternError problem; /* its offset is SIZE_MAX if the mistake has no one place */
} Answer;

typedef struct {
    Action action;
    const char *label, *advice;
    const char *field; /* of the query, which an empty answer resets; or NULL */
    bool (*check)(App *app, const char *text, Answer *answer);
} Question;

/* NULL if the action asks nothing. */
const Question *question_for(Action action);
bool question_check(const Question *question, App *app, const char *text, Answer *answer);

/* Case matters only if the pattern has a capital. */
Pattern *search_compile(const char *text, PatternError *problem);
