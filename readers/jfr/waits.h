/* Joins the events in which a thread waits into off-cpu. */
#pragma once

#include "model/profile/builder.h"

/* The draft's waits may lie inside each other, as a park does in a read. Each moment of a thread goes to the wait
 * that began first, so that no time counts twice. */
void jfr_add_off_cpu(Profile *draft);
