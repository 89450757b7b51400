/* Reads the files of Java's Flight Recorder, as the JDK, OpenJ9 and async-profiler write them. */
#pragma once

#include "readers/reader.h"

extern const Reader jfr_reader;
