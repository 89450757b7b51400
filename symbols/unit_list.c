#include "symbols/unit_list.h"

#include "symbols/dies.h"

#include <dwarf.h>

/* What a skeleton counts for, as its tree is in another file. */
enum { USUAL_UNIT_SIZE = 64 << 10 };

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const Wanted *)a)->address, ((const Wanted *)b)->address);
}

/* Every unit that had a copy of an inline function claims the one that the linker kept: the first is its source.
 * Returns whether some of the unit's code is not its own, or is gone. */
static bool take_addresses(const Ranges *ranges, WantedVec *all, WantedVec *taken)
{
    bool is_suspect = false;
    vec_foreach (range, ranges) {
        Range among = wanted_in(all, *range);
        is_suspect |= range_is_discarded(*range);
        for (uint64_t i = among.start; i < among.end; i++) {
            is_suspect |= !all->items[i].location;
            if (all->items[i].location)
                vec_push(taken, all->items[i]);
            all->items[i].location = NULL;
        }
    }
    vec_sort(taken, compare_addresses);
    return is_suspect;
}

static bool is_unit(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit ||
           tag == DW_TAG_skeleton_unit;
}

/* The units' own ranges are used because clang writes no .debug_aranges. */
DebugFlaws unit_list_fill(UnitList *list, const DwarfImage *image, Dwarf *dwarf, const ResolveRequest *request,
                          Progress *progress)
{
    enum { UNITS_BETWEEN_LOOKS = 64, SHORTEST_UNIT = 12 };
    WantedVec all = {0};
    for (size_t i = 0; i < request->count; i++)
        vec_push(&all, (Wanted){request->locations[i].address, &request->locations[i]});
    Unit unit = {0};
    size_t header_size, size = cursor_left(&image->sections[DEBUG_INFO]);
    Dwarf_Off at = 0;
    for (Dwarf_Off next; dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        if (++list->total % UNITS_BETWEEN_LOOKS == 0 && progress_cancelled(progress)) {
            unit.flaws |= FLAW_CANCELLED;
            break;
        }
        ListedUnit listed = {.offset = at + header_size, .size = next - at};
        if (!dwarf_offdie(dwarf, listed.offset, &unit.die) || !is_unit(&unit.die)) {
            unit.flaws |= listed.offset < next ? FLAW_DAMAGED : 0;
            continue;
        }
        if (take_addresses(unit_ranges(&unit, &unit.die), &all, &listed.wanted) || listed.wanted.count)
            vec_push(&list->suspects, listed.offset);
        if (listed.wanted.count) {
            listed.size = unit_is_skeleton(&unit.die) ? USUAL_UNIT_SIZE : listed.size;
            vec_push(&list->units, listed);
        }
    }
    if (!dwarf || at > size || size - at >= SHORTEST_UNIT)
        unit.flaws |= FLAW_DAMAGED;
    vec_free(&all);
    unit_close(&unit);
    return unit.flaws;
}

void unit_list_free(UnitList *list)
{
    vec_foreach (unit, &list->units)
        vec_free(&unit->wanted);
    vec_free(&list->units);
    vec_free(&list->suspects);
}
