/* V8 lays out its frames alike on all architectures, whatever their ABI says: a frame pointer points to the caller's,
 * and the return address lies above that. Private to unwind/. */
#pragma once

#include "unwind/arch.h"

/* Whether the address is in V8's code, on an architecture whose other code has a back chain instead. */
bool v8_has_own_links(const Arch *arch, DsoFiles *files, uint64_t address);
bool v8_follow_link(const Arch *arch, const Dump *dump, const Registers *registers, Link *link);

/* Does nothing to the rules of other code. */
void v8_correct_rule(const Arch *arch, const DsoFiles *files, Rule *rule);
