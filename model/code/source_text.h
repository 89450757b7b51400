/* The lines of a source file, fit to show. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

typedef struct {
    Buffer shown;    /* UTF-8 without tabs, each line ended by a zero byte */
    IndexVec starts; /* of each line in `shown` */
} SourceText;

/* A zero byte must follow the bytes. False, leaving it empty, if cancelled. */
bool source_text_set(SourceText *text, const char *bytes, size_t size, Cancel *cancel);
/* Lines count from 1. NULL if there is no such line. */
const char *source_text_line(const SourceText *text, uint32_t line);
void source_text_free(SourceText *text);
