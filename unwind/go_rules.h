/* Go code is unwound by the frame sizes in its binary's own table, which stripping leaves in place. Its CFI is made
 * from the same sizes, but tells of neither the starts of stacks nor the switches between them. Private to unwind/. */
#pragma once

#include "unwind/arch.h"

/* False outside Go code. */
bool go_find_rule(const Arch *arch, DsoFiles *files, uint64_t address, Rule *rule);
GoRole go_role(DsoFiles *files, uint64_t address);
