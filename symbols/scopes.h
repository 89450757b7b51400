/* Inline chains and lines for the addresses in one compilation unit, found in a single walk of its tree. Private to
 * symbols/. */
#pragma once

#include "symbols/unit.h"

/* Sets the scopes of the locations, unless it is cancelled, and adds to the unit's flaws. */
void scopes_find(CompilationUnit *unit, const WantedVec *wanted);
