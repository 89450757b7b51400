/* A thread that attends to one HotSpot JVM: it attaches once that is safe, runs JFR, and has the JVM list its compiled
 * methods now and then. */
#pragma once

#include "ui/record/runtimes/flight_recorder.h"

typedef struct {
    KeptFiles *kept;
    int stop; /* can be read when the recording is over */
    bool wants_jfr, wants_map;
    FlightOptions flight;
} JvmOptions;

typedef struct JvmFollower JvmFollower;

/* NULL if no thread can be started. */
JvmFollower *jvm_follower_start(int32_t pid, const JvmOptions *options);

/* Whether the JVM is being recorded, or it is known that it will not be. */
bool jvm_follower_is_settled(const JvmFollower *follower);

typedef struct {
    size_t count; /* of those that something was kept of */
    bool has_jfr;
    char flags[80]; /* the most that were set in one */
} JvmTally;

/* Waits for the thread, and frees it. */
void jvm_follower_finish(JvmFollower *follower, JvmTally *tally);
