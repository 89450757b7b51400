#include "symbols/usdt.h"

#include "symbols/elf_entries.h"

enum { NOTE_OF_PROBE = 3, NOTE_ALIGNMENT = 4 };

static const char *take_string(Cursor *note)
{
    const char *text = string_at(*note, 0);
    cursor_take(note, text ? strlen(text) + 1 : 0);
    return text;
}

/* A tool that moves a binary's addresses leaves the notes as they were, so each says where one section then was. */
UsdtProbes usdt_list(const ElfFile *file)
{
    UsdtProbes probes = {0};
    const ElfSection *anchor = elf_file_section(file, ".stapsdt.base");
    Cursor notes = elf_file_bytes(file, elf_file_section(file, ".note.stapsdt"));
    for (Cursor note = elf_find_note(notes, "stapsdt", NOTE_OF_PROBE); cursor_left(&note);
         note = elf_find_note(notes, "stapsdt", NOTE_OF_PROBE)) {
        notes = cursor_from(notes, (uint64_t)(note.end - notes.at) + -cursor_left(&note) % NOTE_ALIGNMENT);
        const uint64_t address = cursor_word(&note, file->is_64_bit), base = cursor_word(&note, file->is_64_bit),
                       semaphore = cursor_word(&note, file->is_64_bit),
                       shift = anchor ? anchor->header.sh_addr - base : 0;
        const char *provider = take_string(&note), *name = take_string(&note), *arguments = take_string(&note);
        if (arguments && elf_file_code_section(file, address + shift))
            vec_push(&probes,
                     (UsdtProbe){address + shift, semaphore ? semaphore + shift : 0, provider, name, arguments});
    }
    return probes;
}
