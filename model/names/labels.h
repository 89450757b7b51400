/* Short names for functions that can be on screen together. No two are the same. */
#pragma once

#include "base/cancel.h"
#include "base/intern.h"
#include "model/names/label_detail.h"

/* Sets a label for each function that asks. They are of no use after a cancel. */
void labels_make(const LabelRequest *functions, size_t count, Interner *strings, const char **labels, Cancel *cancel);
