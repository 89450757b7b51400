/* Restates the arguments of a USDT probe in the language of the kernel's uprobe_events. Private to model/code/. */
#pragma once

#include "base/buffer.h"

/* Appends " NAME=PLACE:TYPE" for each that the kernel can read: a number, and also a text if it may be a pointer, since
 * a probe declares only sizes. `machine` is ELF's number. */
void usdt_arguments_restate(const char *arguments, uint16_t machine, bool is_64_bit, Buffer *fields);
