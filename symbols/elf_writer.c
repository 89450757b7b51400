#include "symbols/elf_writer.h"

Buffer elf_write(const ElfFile *like, const NewSection *sections, size_t count)
{
    const size_t name_room = sizeof sections->name, word = like->is_64_bit ? 8 : 4, table = sizeof(Elf64_Ehdr),
                 entry_size = 16 + 6 * word, names = table + (count + 2) * entry_size,
                 names_size = (count + 1) * name_room;
    bool order = like->big_endian;
    Buffer file = {xcalloc(names + names_size, 1), names + names_size, names + names_size};
    uint8_t *bytes = (uint8_t *)file.items;
    memcpy(bytes,
           (const uint8_t[]){ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, like->is_64_bit ? ELFCLASS64 : ELFCLASS32,
                             order ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT},
           EI_VERSION + 1);
    store_number(bytes + 16, ET_DYN, 2, order);
    store_number(bytes + 18, like->header.e_machine, 2, order);
    store_number(bytes + 20, EV_CURRENT, 4, order);
    store_number(bytes + 24 + 2 * word, table, word, order);
    store_number(bytes + 34 + 3 * word, entry_size, 2, order);
    store_number(bytes + 36 + 3 * word, count + 2, 2, order);
    store_number(bytes + 38 + 3 * word, count + 1, 2, order);
    for (size_t i = 0; i <= count; i++) {
        uint8_t *entry = (uint8_t *)file.items + table + (i + 1) * entry_size;
        store_number(entry, i * name_room, 4, order);
        store_number(entry + 4, i < count ? SHT_PROGBITS : SHT_STRTAB, 4, order);
        store_number(entry + 8 + word, i < count ? sections[i].address : 0, word, order);
        store_number(entry + 8 + 2 * word, i < count ? file.count : names, word, order);
        store_number(entry + 8 + 3 * word, i < count ? cursor_left(&sections[i].contents) : names_size, word, order);
        if (i < count) {
            memcpy(file.items + names + i * name_room, sections[i].name, name_room);
            vec_append(&file, sections[i].contents.at, cursor_left(&sections[i].contents));
        }
    }
    return file;
}
