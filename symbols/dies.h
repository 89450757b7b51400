/* Attributes of DIEs, where libdw's own readers would go wrong or open files. Private to symbols/. */
#pragma once

#include "symbols/dwarf_image.h"

/* The DIE that this one is a copy or a clone of, else itself. False if the way there is broken. */
bool die_origin(Dwarf_Die *die, Dwarf_Die *origin);

/* Also looks at the DIE's origins and declarations. NULL if none has the attribute. */
Dwarf_Attribute *die_inherit(Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute);

/* These read the DIE alone. */
const char *die_string(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t absent);

bool die_is_call_site(Dwarf_Die *die);

/* A tail call is known by one address inside its jump: the last byte if the site tells where the jump ends, and else
 * the second. No sample and no caller is ever there. False if the site is no tail call; 0 if it has no address. */
bool die_tail_call(Dwarf_Die *site, uint64_t *address, bool *is_last_byte);

/* An offset or an index as it is stored, whichever file it points into. `info` is the section that holds the DIE. */
uint64_t die_offset(Dwarf_Die *die, unsigned name, Cursor info, uint64_t absent);
