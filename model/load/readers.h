/* The table of the formats that are read. */
#pragma once

#include "readers/reader.h"

extern const Reader archive_reader, recording_reader;

/* By the content at that offset. NULL if no reader knows it. */
const Reader *reader_for(int fd, uint64_t offset);
const Reader *reader_for_start(FileStart start);

/* Says what a file that no reader knows is, and what is read. Returns false. */
bool refuse_unknown_format(int fd, Error *error);
