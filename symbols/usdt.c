#include "symbols/usdt.h"

#include "symbols/elf_entries.h"

enum { NOTE_OF_PROBE = 3 };

/* A tool that moves a binary's addresses leaves the notes as they were, so each says where one section then was. */
UsdtProbes usdt_list(const ElfFile *file)
{
    UsdtProbes probes = {0};
    const ElfSection *anchor = elf_file_section(file, ".stapsdt.base");
    Cursor notes = elf_file_bytes(file, elf_file_section(file, ".note.stapsdt"));
    while (cursor_left(&notes)) {
        Cursor note = elf_take_note(&notes, "stapsdt", NOTE_OF_PROBE);
        const uint64_t address = cursor_word(&note, file->is_64_bit), base = cursor_word(&note, file->is_64_bit),
                       semaphore = cursor_word(&note, file->is_64_bit),
                       shift = anchor ? anchor->header.sh_addr - base : 0;
        const char *provider = cursor_text(&note), *name = cursor_text(&note), *arguments = cursor_text(&note);
        if (arguments && elf_file_code_section(file, address + shift))
            vec_push(&probes,
                     (UsdtProbe){address + shift, semaphore ? semaphore + shift : 0, provider, name, arguments});
    }
    return probes;
}
