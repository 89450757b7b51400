/* Joins what JFR recorded beside perf to perf's samples and waits. perf says how long each thread ran or waited, and
 * has the kernel's and the native frames. JFR has the Java frames, with lines and inlined methods. */
#pragma once

#include "model/load/load.h"
#include "model/load/record/runtime_folder.h"
#include "model/profile/builder.h"

/* The draft must have single samples if the folder has a file of JFR. */
void add_java_stacks(Profile *draft, const RuntimeFolder *folder, const LoadOptions *options);
