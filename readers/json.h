/* Walks through a big JSON file, so that memory does not grow with it and all before a cut can be used. json-c decodes
 * escapes and checks the values that are skipped. It would take several times as long to make objects of the others. */
#pragma once

#include "base/decimal.h"
#include "readers/reader.h"

typedef struct {
    const ReadJob *job;
    struct json_tokener *tokener;
    Buffer window;
    size_t at;                 /* in the window */
    uint64_t offset;           /* of the window */
    struct json_object *value; /* the last that json-c made */
    Buffer key, number;
    bool is_at_first; /* member or item */
    bool is_cut;      /* the text has ended too early, or the user has cancelled */
    bool has_failed;
    Error problem;
} JsonWalk;

/* Whether the text is an object with that key somewhere in it. */
bool json_start_has_key(FileStart start, const char *key);

JsonWalk json_walk_start(const ReadJob *job);
/* False if it has failed. It warns of a cut, and of more text after the end. */
bool json_walk_finish(JsonWalk *walk, Error *error);

/* After a cut or a failure, all of these return false or NULL. */
bool json_enter_object(JsonWalk *walk);
bool json_enter_array(JsonWalk *walk);
/* These leave the object or array at its end. Else its next value must be entered or taken. */
const char *json_next_key(JsonWalk *walk);
bool json_next_item(JsonWalk *walk);
/* Enters the next value if it starts with that bracket, and else skips it. */
bool json_enter_if(JsonWalk *walk, char bracket);
bool json_is_at_object(JsonWalk *walk);
void json_skip(JsonWalk *walk);
/* It lasts until the walk goes on. NULL for a value that is no string. */
const char *json_take_text(JsonWalk *walk);
/* Exactly as it is written, also in a string. False for any other value, and for a negative one. */
bool json_take_decimal(JsonWalk *walk, Decimal *number);
/* These drop a fraction, and refuse any other value. The second appends an array's, as far as that is whole. */
bool json_take_integer(JsonWalk *walk, int64_t *number);
bool json_take_integers(JsonWalk *walk, WordVec *numbers);
/* `otherwise` for a value that is no number. */
int64_t json_take_integer_or(JsonWalk *walk, int64_t otherwise);

static inline bool json_is_walking(const JsonWalk *walk)
{
    return !walk->is_cut && !walk->has_failed;
}

/* Says that what was last taken is not `wanted`, unless the walk has ended before. Returns false. */
bool json_refuse(JsonWalk *walk, const char *wanted);
/* For a caller that has entered LIMIT_JSON_DEPTH levels. */
void json_refuse_depth(JsonWalk *walk);

/* A line or column from 1, where the text counts them from `first`; else 0. */
static inline uint32_t json_position(int64_t number, int first)
{
    return number >= first && number < UINT32_MAX - 1 ? (uint32_t)(number + 1 - first) : 0;
}
