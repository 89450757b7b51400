/* Long output that several threads make, part by part, and that is written in order. */
#pragma once

#include "ui/output.h"

typedef struct {
    Buffer text; /* append here, and call output_part_drain now and then */
    size_t index;
    struct OrderedParts *turns;
} OutputPart;

typedef void PartMaker(void *context, OutputPart *part, size_t worker);

void output_in_parts(Output *output, size_t workers, size_t count, PartMaker *make, void *context);

/* Once there is much text, waits for the part's turn to write it. False when writing has failed. */
bool output_part_drain(OutputPart *part);
