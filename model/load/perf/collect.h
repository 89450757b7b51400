/* Unwinds the samples of each chunk of a recording. */
#pragma once

#include "model/load/perf/loader.h"

/* Unwinds every sample, and gives the loader its tables and threads. The samples are in the order of the file. */
void collect_samples(Loader *loader, double deadline);
