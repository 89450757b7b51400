#include "symbols/unit_list.h"

#include "symbols/dies.h"
#include "symbols/elf_entries.h"
#include "symbols/plt.h"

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

/* One set of .debug_aranges: whether its unit has only code that is not wanted. */
static bool set_is_unwanted(Cursor set, size_t length_size, const WantedVec *all)
{
    size_t word = cursor_u8(&set), header_size = length_size + 2 + (length_size == 4 ? 4 : 8) + 2;
    if (cursor_u8(&set) || (word != 4 && word != 8))
        return false;
    cursor_take(&set, -header_size % (2 * word));
    while (cursor_left(&set) > 2 * word) {
        Range range = {cursor_word(&set, word == 8), 0};
        range.end = range.start + cursor_word(&set, word == 8);
        Range among = wanted_in(all, range);
        if (range_is_discarded(range) || among.start < among.end)
            return false;
    }
    return cursor_left(&set) == 2 * word;
}

/* To learn a unit's own ranges, libdw reads nearly all its abbreviations. .debug_aranges spares most units that, though
 * clang writes none. The map has 1 for the offset of each unit that can be passed over. */
static Map find_unwanted_units(Cursor aranges, const WantedVec *all)
{
    Map unwanted = {0};
    while (cursor_left(&aranges)) {
        uint64_t length = cursor_u32(&aranges);
        bool is_long = length == UINT32_MAX;
        Cursor set = cursor_slice(&aranges, is_long ? cursor_u64(&aranges) : length);
        uint16_t version = cursor_u16(&set);
        uint64_t unit = cursor_word(&set, is_long);
        map_set(&unwanted, unit, 0,
                version == 2 && map_get(&unwanted, unit, 0) && set_is_unwanted(set, is_long ? 12 : 4, all));
    }
    return unwanted;
}

static DebugFlaws list_units(UnitList *list, const DwarfImage *image, Dwarf *dwarf, WantedVec *all, const Map *unwanted,
                             Progress *progress)
{
    enum { UNITS_BETWEEN_LOOKS = 64, SHORTEST_UNIT = 12 };
    Unit unit = {0};
    size_t header_size, size = cursor_left(&image->sections[DEBUG_INFO]);
    Dwarf_Off at = 0;
    for (Dwarf_Off next; dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        if (++list->total % UNITS_BETWEEN_LOOKS == 0 && progress_cancelled(progress)) {
            unit.flaws |= FLAW_CANCELLED;
            break;
        }
        if (map_get(unwanted, at, 0) == 1)
            continue;
        ListedUnit listed = {.offset = at + header_size, .size = next - at};
        if (!dwarf_offdie(dwarf, listed.offset, &unit.die) || !is_unit(&unit.die)) {
            unit.flaws |= listed.offset < next ? FLAW_DAMAGED : 0;
            continue;
        }
        if (take_addresses(unit_ranges(&unit, &unit.die), all, &listed.wanted) || listed.wanted.count)
            vec_push(&list->suspects, listed.offset);
        if (listed.wanted.count) {
            listed.size = unit_is_skeleton(&unit.die) ? USUAL_UNIT_SIZE : listed.size;
            vec_push(&list->units, listed);
        }
    }
    if (!dwarf || at > size || size - at >= SHORTEST_UNIT)
        unit.flaws |= FLAW_DAMAGED;
    unit_close(&unit);
    return unit.flaws;
}

/* Stubs and a program's start-up code are in no unit anyway. */
static bool misses_any(const WantedVec *all, const ElfFile *file)
{
    enum { START_UP_BYTES = 64 };
    vec_foreach (wanted, all)
        if (wanted->location && !plt_section_holds(file, wanted->address) &&
            wanted->address - file->header.e_entry >= START_UP_BYTES)
            return true;
    return false;
}

static void want_all(ResolvedLocation *locations, size_t count, WantedVec *all)
{
    all->count = 0;
    for (size_t i = 0; i < count; i++)
        vec_push(all, (Wanted){locations[i].address, &locations[i]});
}

DebugFlaws unit_list_fill(UnitList *list, const DwarfImage *image, Dwarf *dwarf, ResolvedLocation *locations,
                          size_t count, Progress *progress)
{
    WantedVec all = {0};
    want_all(locations, count, &all);
    Map unwanted = find_unwanted_units(image->sections[DEBUG_ARANGES], &all);
    DebugFlaws flaws = list_units(list, image, dwarf, &all, &unwanted, progress);
    /* .debug_aranges may be wrong. */
    if (unwanted.count && !(flaws & FLAW_CANCELLED) && misses_any(&all, image->file)) {
        unit_list_free(list);
        list->total = 0;
        want_all(locations, count, &all);
        flaws = list_units(list, image, dwarf, &all, &(Map){0}, progress);
    }
    map_free(&unwanted);
    vec_free(&all);
    return flaws;
}

void unit_list_free(UnitList *list)
{
    vec_foreach (unit, &list->units)
        vec_free(&unit->wanted);
    vec_free(&list->units);
    vec_free(&list->suspects);
}
