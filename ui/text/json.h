/* JSON strings that are valid whatever bytes went in. */
#pragma once

#include "base/buffer.h"

/* NULL gives null. Bytes that are no UTF-8 become U+FFFD. */
void json_add_string(Buffer *text, const char *value);
