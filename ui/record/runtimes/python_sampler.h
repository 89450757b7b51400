/* A thread that reads the stacks of all CPythons now and then, and writes them for model/load/record/python_samples.h.
 * It changes nothing in them. */
#pragma once

#include "ui/record/runtimes/kept_files.h"

typedef struct PythonSampler PythonSampler;

/* `stop` can be read when the recording is over. */
PythonSampler *python_sampler_new(KeptFiles *kept, int stop, bool records_waits);

/* It may be one that is read already, or no CPython that can be. */
void python_sampler_add(PythonSampler *sampler, int32_t pid);

/* Waits for the thread, and frees it. Returns how many processes had stacks. */
size_t python_sampler_finish(PythonSampler *sampler);
