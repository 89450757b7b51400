#include "symbols/unit_list.h"

#include "symbols/dies.h"
#include "symbols/elf_entries.h"
#include "symbols/plt.h"

#include <dwarf.h>

/* What a skeleton counts for, as its tree is in another file. */
enum { USUAL_UNIT_SIZE = 64 << 10 };

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const WantedAddress *)a)->address, ((const WantedAddress *)b)->address);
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

/* False if it is damaged, or of an unknown form. */
static bool read_set(Cursor set, size_t length_size, Dwarf_Off unit, UnitRanges *ranges)
{
    size_t word = cursor_u8(&set), header_size = length_size + 2 + (length_size == 4 ? 4 : 8) + 2;
    if (cursor_u8(&set) || (word != 4 && word != 8))
        return false;
    cursor_take(&set, -header_size % (2 * word));
    if (cursor_left(&set) == 2 * word)
        vec_push(ranges, (UnitRange){{UINT64_MAX, UINT64_MAX}, unit});
    while (cursor_left(&set) > 2 * word) {
        uint64_t start = cursor_word(&set, word == 8);
        vec_push(ranges, (UnitRange){{start, start + cursor_word(&set, word == 8)}, unit});
    }
    return cursor_left(&set) == 2 * word;
}

UnitRanges read_aranges(Cursor aranges)
{
    UnitRanges ranges = {0};
    while (cursor_left(&aranges)) {
        uint64_t length = cursor_u32(&aranges);
        bool is_long = length == UINT32_MAX;
        Cursor set = cursor_slice(&aranges, is_long ? cursor_u64(&aranges) : length);
        uint16_t version = cursor_u16(&set);
        uint64_t unit = cursor_word(&set, is_long);
        if (version != 2 || !read_set(set, is_long ? 12 : 4, unit, &ranges))
            vec_push(&ranges, (UnitRange){.unit = unit});
    }
    return ranges;
}

/* The map has 1 for the offset of each unit that can be passed over. */
static Map find_unwanted_units(Cursor aranges, const WantedVec *all)
{
    Map unwanted = {0};
    UnitRanges ranges = read_aranges(aranges);
    vec_foreach (range, &ranges) {
        Range among = wanted_in(all, range->code);
        map_set(&unwanted, range->unit, 0,
                map_get(&unwanted, range->unit, 0) && !range_is_discarded(range->code) && among.start == among.end);
    }
    vec_free(&ranges);
    return unwanted;
}

static DebugFlaws list_units(UnitList *list, const DwarfImage *image, Dwarf *dwarf, WantedVec *all, const Map *unwanted,
                             Progress *progress)
{
    enum { UNITS_BETWEEN_LOOKS = 64, SHORTEST_UNIT = 12 };
    CompilationUnit unit = {0};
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
        vec_push(all, (WantedAddress){locations[i].address, &locations[i]});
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
