/* One recording of the JDK's Flight Recorder, started in a JVM that runs. */
#pragma once

#include "ui/record/runtimes/hotspot.h"
#include "ui/record/runtimes/kept_files.h"

typedef struct {
    bool records_waits;
    bool is_ours; /* the JVM ends with the recording, so what is set in it need not be put back */
} FlightOptions;

typedef struct {
    char *folder; /* a private one in the JVM's /tmp, by our path; or NULL */
} FlightRecorder;

/* Whatever comes of it, flight_recorder_finish must follow. */
bool flight_recorder_start(FlightRecorder *recorder, const Hotspot *jvm, FlightOptions options, Error *error);

/* Stops it if the JVM still runs, and keeps what it has recorded. Returns whether there was anything. */
bool flight_recorder_finish(FlightRecorder *recorder, const Hotspot *jvm, KeptFiles *kept);
