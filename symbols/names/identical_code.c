/* A symbol table cannot tell a folded function from an alias. The names and the kind of linker
 * nearly always can. A mistake does little harm, since an alias is still a name of that code. */
#include "symbols/names/identical_code.h"

#include <string.h>

#include "base/text.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/debug_file.h"
#include "symbols/image/demangle.h"

/* One constructor or destructor has symbols that differ only in a digit, such as C1 and C2. */
static bool is_same_constructor(const char *a, const char *b, size_t length)
{
    size_t i = 0;
    while (i < length && a[i] == b[i])
        i++;
    return i > 1 && i < length && (a[i - 1] == 'C' || a[i - 1] == 'D') && strchr("012345", a[i]) &&
           strchr("012345", b[i]) && strncmp(a + i + 1, b + i + 1, length - i - 1) == 0;
}

/* Strips the prefixes that a C library or a kernel gives to aliases, as in __libc_malloc or
 * __ia32_sys_sync. */
static const char *without_prefixes(const char *name)
{
    static const char *const prefixes[] = {"libc_", "IO_",    "new_",   "old_",   "sys_",
                                           "x64_",  "ia32_",  "x32_",   "do_",    "se_",
                                           "pi_",   "arm64_", "riscv_", "s390x_", "s390_"};
    if (name[0] != '_')
        return name;
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes);) {
        bool has_it = text_starts_with(name, prefixes[i]);
        name += has_it ? strlen(prefixes[i]) : 0;
        i = has_it ? 0 : i + 1;
    }
    return name;
}

/* glibc's hidden aliases have their own prefixes. Other internal aliases end in the public name. */
static bool is_internal_alias_of(const char *alias, const char *name)
{
    if (text_starts_with(alias, "__GI_") || text_starts_with(alias, "__EI_"))
        return true;
    const char *whole = without_prefixes(alias), *own = without_prefixes(name);
    size_t whole_length = strcspn(whole, ".@"), length = strcspn(own, ".@");
    if (alias[0] != '_' || length > whole_length ||
        strncmp(whole + whole_length - length, own, length) != 0)
        return false;
    return length == whole_length || (alias[1] == '_' && whole[whole_length - length - 1] == '_');
}

static bool is_other_spelling(const char *a, const char *b)
{
    size_t length = strcspn(a + 1, ".@") + 1;
    bool is_as_long = strcspn(b + 1, ".@") + 1 == length;
    if (is_as_long && strncmp(a, b, length) == 0)
        return true;
    if (is_mangled(a) || is_mangled(b))
        return is_as_long && is_same_constructor(a, b, length);
    return is_internal_alias_of(a, b) || is_internal_alias_of(b, a);
}

/* In a listing without sizes, only the name tells a function from a linker's marker. */
static bool is_label(const char *name)
{
    return name[0] == '_' && !is_mangled(name);
}

static bool mentions(struct bytes texts, const char *word)
{
    for (size_t i = 0; i < texts.size; i++)
        if (bytes_hold(texts, i, word))
            return true;
    return false;
}

/* GNU ld cannot fold, and is the only linker that does not sign its output. strip may drop that. */
static enum linker_kind find_linker(const struct image *image)
{
    const struct image *files[] = {image, image->debug->found.image};
    enum linker_kind kind = LINKER_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(files) && files[i] && files[i]->elf; i++) {
        struct bytes comment = elf_section_bytes(files[i], elf_section_named(files[i], ".comment"));
        if (mentions(comment, "Linker: ") || mentions(comment, "mold ") ||
            elf_section_named(files[i], ".note.gnu.gold-version"))
            return LINKER_FOLDS;
        kind = comment.size > 0 ? LINKER_NEVER_FOLDS : kind;
    }
    return kind;
}

/* GCC folds too, but only functions whose address no other file can take: static ones, and C++
 * methods. A weak symbol in C is how a library declares an alias. */
static bool may_be_folded(enum linker_kind linker, const struct raw_symbol *a,
                          const struct raw_symbol *b)
{
    if (linker == LINKER_FOLDS || (is_mangled(a->name) && is_mangled(b->name)))
        return true;
    if (linker == LINKER_NEVER_FOLDS)
        return a->binding == BINDING_LOCAL && b->binding == BINDING_LOCAL;
    return a->binding != BINDING_WEAK && b->binding != BINDING_WEAK;
}

bool image_list_other_names(struct image *image, const struct function *function,
                            struct arena *arena, struct text_list *names)
{
    if (!function->has_aliases)
        return true;
    if (image->functions.linker == LINKER_NOT_SOUGHT)
        image->functions.linker = find_linker(image);
    const struct raw_symbol *raw = image->functions.raw.items, *own = NULL, *previous = NULL;
    size_t end = SORTED_UP_TO(&image->functions.raw, address, function->address);
    for (size_t i = function->address
                        ? SORTED_UP_TO(&image->functions.raw, address, function->address - 1)
                        : 0;
         i < end; i++) {
        if (!own && raw[i].name == function->name)
            own = previous = &raw[i];
        if (!own || raw[i].size != own->size || raw[i].kind != own->kind ||
            (own->size == 0 && (image->elf || is_label(raw[i].name))) ||
            is_other_spelling(own->name, raw[i].name) ||
            is_other_spelling(previous->name, raw[i].name) ||
            !may_be_folded(image->functions.linker, own, &raw[i]))
            continue;
        previous = &raw[i];
        const char *name = demangle(image->context, raw[i].name);
        if (!name || !text_list_add(names, arena, name))
            return false;
    }
    return true;
}
