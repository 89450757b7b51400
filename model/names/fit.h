/* Fits a name into a column or a box, by dropping what matters least. */
#pragma once

#include "base/buffer.h"

/* Appends a label or a full name in at most `width` columns. What tells namesakes apart goes first, then the outer
 * scopes, and only then is the function's own name cut, at its end. The marks "?" and "~" before it stay. Bytes that
 * the locale cannot show are passed through, and count a column each. */
void name_fit(const char *label, int width, Buffer *text);

/* For two labels that this would make alike: the end of the innermost scope, as in "..MarkThread::run". False if there
 * is no scope, or no room for it. */
bool name_fit_with_scope(const char *label, int width, Buffer *text);
