/* Reads a stream on a thread that does nothing else, so that its writer need not wait while binaries are read. */
#pragma once

#include "model/load/live/live_source.h"
#include "perfdata/arrivals.h"
#include "perfdata/delivery.h"

#include <pthread.h>

typedef struct {
    const LiveSource *source;
    pthread_t thread;
    int closing_fd;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Delivery backlog;
    uint64_t dropped;
    bool has_ended, is_closing;

    /* The thread's own until the stream has ended. */
    Arrivals arrivals;
    int spool; /* -1 if there is none, or none any more */
    uint64_t spool_room;
    bool saved_file_is_usable;
    Error note;
    Warnings warnings;
} Receiver;

typedef enum { RECEIVING, RECEIVED_ALL, RECEIVER_CLOSED } Reception;

/* The thread starts with the caller's signal mask. */
bool receiver_start(Receiver *receiver, const LiveSource *source, Error *error);

/* Waits for that time, or less if much has come, and moves the backlog into an empty delivery. `dropped` is set to how
 * many samples it had no room for. */
Reception receiver_take(Receiver *receiver, double seconds, Delivery *delivery, uint64_t *dropped);

/* From any thread. It ends the reading, and all waiting. */
void receiver_close(Receiver *receiver);
void receiver_free(Receiver *receiver);
