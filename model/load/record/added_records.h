/* Records of our own that join those of a running perf. They need its mappings, so they go into a stream only after all
 * that perf had written when they were ready. */
#pragma once

#include "base/buffer.h"

typedef struct {
    int file;  /* that holds them, or -1 if there will be none */
    int ready; /* a pipe that ends once they are all there */
} AddedRecords;

bool added_records_are_ready(const AddedRecords *added);

/* Appends those that are whole, and returns how many of them are stacks of blocked threads. */
size_t added_records_read(const AddedRecords *added, Buffer *records);

/* Writes them, and leaves *added without any. False if nobody listens. */
bool added_records_send(AddedRecords *added, int stream);

/* Copies perf's stream from one pipe to another, with the records, until either is closed. */
void added_records_join_stream(AddedRecords added, int from, int to);
