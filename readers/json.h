/* Walks through a big JSON file. json-c parses each value that is asked for as a whole, and decodes escapes. The
 * objects and arrays around those are entered here, and single numbers are read from their text. So memory does not
 * grow with the file, and all before a cut can be used. */
#pragma once

#include "base/decimal.h"
#include "readers/reader.h"

#include <json-c/json.h>

typedef struct {
    const ReadJob *job;
    struct json_tokener *tokener;
    Buffer window;
    size_t at;          /* in the window */
    uint64_t offset;    /* of the window */
    json_object *value; /* the last that was taken */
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
/* It lasts until the next is taken. JSON's null is NULL too. */
json_object *json_take(JsonWalk *walk);
/* It lasts until the walk goes on. NULL for a value that is no string. */
const char *json_take_text(JsonWalk *walk);
/* Exactly as it is written, also in a string. False for any other value, and for a negative one. */
bool json_take_decimal(JsonWalk *walk, Decimal *number);
/* These drop a fraction, and refuse any other value. The second appends an array's, as far as that is whole. */
bool json_take_integer(JsonWalk *walk, int64_t *number);
bool json_take_integers(JsonWalk *walk, WordVec *numbers);

static inline bool json_is_walking(const JsonWalk *walk)
{
    return !walk->is_cut && !walk->has_failed;
}

/* Says that what was last taken is not `wanted`, unless the walk has ended before. Returns false. */
bool json_refuse(JsonWalk *walk, const char *wanted);

/* These give NULL, `otherwise` or false if it is missing or of another type. */
json_object *json_member(json_object *object, const char *key, json_type type);
const char *json_text(json_object *object, const char *key);
int64_t json_as_integer(json_object *value, int64_t otherwise);
int64_t json_integer(json_object *object, const char *key, int64_t otherwise);
/* A line or column from 1, where the text counts them from `first`; else 0. */
uint32_t json_position(json_object *object, const char *key, int first);
