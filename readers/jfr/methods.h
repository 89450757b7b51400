/* Names the methods of stack traces, and says where their code and source are. */
#pragma once

#include "readers/jfr/value.h"
#include "readers/named_tables.h"

typedef struct {
    const char *name, *file; /* the file may be NULL */
    uint32_t dso;
} JfrMethod;

/* Start with only the tables set. Methods keep their numbers from chunk to chunk. */
typedef struct {
    NamedTables *tables;
    JfrMethod *items;
    size_t count, capacity;
    Interner recorded; /* for each of those: its class, name and descriptor, each with a zero byte */
    Buffer text;
} JfrMethods;

/* The descriptor may be empty. */
JfrMethod jfr_java_method(NamedTables *tables, const char *class, const char *name, const char *descriptor);

uint32_t jfr_method(JfrMethods *methods, const JfrChunk *chunk, JfrValue method, bool is_kernel);
void jfr_methods_free(JfrMethods *methods);
