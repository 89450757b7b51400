#include "model/code/probes/arguments.h"

#include "base/text.h"

#include <elf.h>

enum { MOST_ARGUMENTS = 6, MOST_TEXTS = 3, HIGHEST_REGISTER = 31 };

/* The kernel calls %rdi, %edi and %dil "di", and %r8d "r8". */
static bool add_x86_register(const char *name, Buffer *place)
{
    static const char *const spellings[][2] = {
        {"ax", "rax,eax,ax,al"},  {"bx", "rbx,ebx,bx,bl"},  {"cx", "rcx,ecx,cx,cl"},  {"dx", "rdx,edx,dx,dl"},
        {"si", "rsi,esi,si,sil"}, {"di", "rdi,edi,di,dil"}, {"bp", "rbp,ebp,bp,bpl"}, {"sp", "rsp,esp,sp,spl"},
    };
    if (*name++ != '%')
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
        if (list_contains(spellings[i][1], name)) {
            buffer_printf(place, "%%%s", spellings[i][0]);
            return true;
        }
    }
    const int digits = *name == 'r' ? (int)strspn(name + 1, "0123456789") : 0;
    buffer_printf(place, "%%r%.*s", digits, digits ? name + 1 : "");
    return digits && (!name[1 + digits] || list_contains("d,w,b", name + 1 + digits));
}

static bool add_numbered_register(const char *number, const char *prefix, Buffer *place)
{
    buffer_printf(place, "%%%s%s", prefix, number);
    return parse_unsigned(number, HIGHEST_REGISTER, &(uint64_t){0});
}

static bool add_register(uint16_t machine, const char *name, Buffer *place)
{
    switch (machine) {
    case EM_386:
    case EM_X86_64:
        return add_x86_register(name, place);
    case EM_S390:
        return starts_with(name, "%r") && add_numbered_register(name + strlen("%r"), "r", place);
    case EM_AARCH64:
        buffer_add(place, text_equal(name, "sp") ? "%sp" : "");
        return text_equal(name, "sp") ||
               ((*name == 'x' || *name == 'w') && add_numbered_register(name + 1, "x", place));
    case EM_PPC64:
        return add_numbered_register(name + strspn(name, "%r"), "gpr", place);
    default:
        return false;
    }
}

/* A register, or memory at an offset from one: 16(%rsp), or on aarch64 [sp, 16]. It cuts the operand up. */
static bool add_place(uint16_t machine, char *operand, Buffer *place)
{
    char *offset = operand, *base = strpbrk(operand, "([");
    if (!base)
        return add_register(machine, operand, place);
    if (!ends_with(operand, *base == '(' ? ")" : "]"))
        return false;
    base[strlen(base) - 1] = '\0';
    char *comma = *base == '[' ? strchr(base, ',') : NULL;
    *base++ = '\0';
    if (comma) {
        *comma = '\0';
        offset = comma + 1 + strspn(comma + 1, " #");
    }
    uint64_t distance = 0;
    if (*offset && !parse_unsigned(offset + (*offset == '-'), INT32_MAX, &distance))
        return false;
    buffer_printf(place, "%c%d(", *offset == '-' ? '-' : '+', (int)distance);
    const bool is_known = add_register(machine, base, place);
    buffer_add(place, ")");
    return is_known;
}

/* Blanks part them, but not those within brackets. */
static size_t argument_length(const char *text)
{
    const size_t length = strcspn(text, " [");
    return text[length] == '[' ? length + strcspn(text + length, "]") + (strchr(text + length, ']') != NULL) : length;
}

void usdt_arguments_restate(const char *arguments, uint16_t machine, bool is_64_bit, Buffer *fields)
{
    for (int number = 1, texts = 0; number <= MOST_ARGUMENTS && *(arguments += strspn(arguments, " ")); number++) {
        AUTO_FREE char *argument = xstrndup(arguments, argument_length(arguments));
        arguments += strlen(argument);
        const bool is_signed = *argument == '-';
        const char *size = argument + is_signed;
        AUTO_BUFFER place = {0};
        if (!*size || !strchr("1248", *size) || size[1] != '@' || !add_place(machine, argument + is_signed + 2, &place))
            continue;
        const int bits = 8 * (*size - '0');
        buffer_printf(fields, " arg%d=%s:%c%d", number, buffer_string(&place), is_signed ? 's' : 'u', bits);
        if (!is_signed && bits == (is_64_bit ? 64 : 32) && texts++ < MOST_TEXTS)
            buffer_printf(fields, " text%d=+0(%s):string", number, buffer_string(&place));
    }
}
