#include "symbols/dies.h"

#include "symbols/elf_entries.h"

#include <dwarf.h>

/* Sound chains have three or four; a damaged one may loop. */
enum { MOST_LINKS = 16 };

/* dwarf_formref_die looks for a .debug_sup file's DIEs in the wrong file. */
static bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute link;
    if (!dwarf_attr(die, name, &link))
        return false;
    if (link.form != DW_FORM_ref_sup4 && link.form != DW_FORM_ref_sup8)
        return dwarf_formref_die(&link, target);
    /* As a constant of the same size, libdw reads it in the right byte order and within its unit. */
    link.form = link.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
    Dwarf_Word offset;
    return dwarf_formudata(&link, &offset) == 0 &&
           dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(link.cu)), offset, target);
}

bool die_origin(Dwarf_Die *die, Dwarf_Die *origin)
{
    *origin = *die;
    for (int i = 0; i < MOST_LINKS; i++) {
        Dwarf_Die next;
        if (!dwarf_hasattr(origin, DW_AT_abstract_origin))
            return true;
        if (!die_follow(origin, DW_AT_abstract_origin, &next) || dwarf_tag(&next) != DW_TAG_subprogram)
            return false;
        *origin = next;
    }
    return false;
}

Dwarf_Attribute *die_inherit(Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute)
{
    Dwarf_Die holder = *die, next;
    for (int i = 0; i < MOST_LINKS; i++, holder = next) {
        if (dwarf_attr(&holder, name, attribute))
            return attribute;
        if (!die_follow(&holder, DW_AT_abstract_origin, &next) && !die_follow(&holder, DW_AT_specification, &next))
            break;
    }
    return NULL;
}

const char *die_string(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr(die, name, &(Dwarf_Attribute){0}));
}

uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t absent)
{
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){0}), &number) == 0 ? number : absent;
}

uint64_t die_offset(Dwarf_Die *die, unsigned name, Cursor info, uint64_t absent)
{
    Dwarf_Attribute attribute;
    uint8_t offset_size = 0;
    if (!dwarf_attr(die, name, &attribute) || !dwarf_diecu(die, &(Dwarf_Die){0}, NULL, &offset_size))
        return absent;
    Cursor bytes = cursor_from(info, (uintptr_t)attribute.valp - (uintptr_t)info.at);
    if (attribute.form == DW_FORM_sec_offset)
        return cursor_word(&bytes, offset_size == 8);
    if (attribute.form == DW_FORM_data4 || attribute.form == DW_FORM_data8)
        return cursor_word(&bytes, attribute.form == DW_FORM_data8);
    return attribute.form == DW_FORM_rnglistx ? cursor_varint(&bytes) : die_number(die, name, absent);
}

bool die_is_call_site(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_call_site || dwarf_tag(die) == DW_TAG_GNU_call_site;
}

bool die_tail_call(Dwarf_Die *site, uint64_t *address, bool *is_last_byte)
{
    if (!dwarf_hasattr(site, DW_AT_call_tail_call) && !dwarf_hasattr(site, DW_AT_GNU_tail_call))
        return false;
    Dwarf_Attribute attribute;
    Dwarf_Addr place;
    *is_last_byte = dwarf_formaddr(dwarf_attr(site, DW_AT_call_pc, &attribute), &place) != 0;
    bool is_placed = !*is_last_byte ||
                     dwarf_formaddr(dwarf_attr(site, DW_AT_call_return_pc, &attribute), &place) == 0 ||
                     dwarf_lowpc(site, &place) == 0;
    *address = !is_placed ? 0 : *is_last_byte ? place - 1 : place + 1;
    return true;
}
