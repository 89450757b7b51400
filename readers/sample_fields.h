/* Makes fields of a sample's labels and other values. Samples of one event may have different ones. */
#pragma once

#include "model/profile/builder.h"

/* Start with only the draft set. */
typedef struct {
    Profile *draft;
    VEC(EventField) fields; /* of the sample so far */
    Buffer numbers, texts;
    WordVec key;
    Interner formats, values;
    IndexVec format_ids, value_ids; /* for each of those */
} SampleFields;

/* These do nothing unless the command needs fields. Of two with one name the first counts, and text is cut where a
 * sample's values would pass 64 KB. */
void sample_fields_add_number(SampleFields *fields, const char *name, int64_t value);
void sample_fields_add_unsigned(SampleFields *fields, const char *name, uint64_t value);
void sample_fields_add_address(SampleFields *fields, const char *name, uint64_t value);
void sample_fields_add_text(SampleFields *fields, const char *name, const char *text);

/* Returns the `raw_data` of a sample of that event, which any number of them may share, and starts afresh. */
uint32_t sample_fields_finish(SampleFields *fields, uint32_t event);
void sample_fields_free(SampleFields *fields);
