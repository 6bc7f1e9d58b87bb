#include "plugin/taint/string_models.h"

using namespace llvm;

namespace mirage {
namespace {

/* Each such function replaces some characters of an old text, which may be empty, by others. */
struct StringEdit {
    StringLiteral names;
    /* What its first numbers or iterators are: p the position of the edit, which is otherwise the
     * end; r how many characters it removes; a how many it adds, where the string's size does not
     * yet show that; o where it starts in its object, which is then the source; or - for none. */
    StringLiteral roles;
    bool keepsText;
};

constexpr StringEdit stringEdits[] = {
    {"string operator= assign _M_assign _M_construct __init __init_copy_ctor_external "
     "__assign_external __assign_no_alias",
     "", false},
    {"substr", "o", false},
    {"append operator+= push_back resize reserve shrink_to_fit _M_append __append_default_init", "",
     true},
    {"insert operator+", "p", true},
    {"replace erase _M_replace _M_replace_aux _M_erase __erase_external_with_move", "pr", true},
    {"_M_mutate", "pra", true},
    {"__grow_by __grow_by_and_replace", "---pra", true},
};

/* The letters of models.h for the arguments of the two hooks. */
struct EditLetters {
    char old = 'z', source = 'z'; /* strings */
    char position = 'n', removed = 'z', added = 'n';
    char text = 'z', offset = 'z', fillLabel = 'z', sizeLabel = 'z';
};

char valueLetter(unsigned argument) {
    return static_cast<char>('0' + argument);
}

char labelLetter(unsigned argument) {
    return static_cast<char>('A' + argument);
}

void takeRole(EditLetters &letters, char role, unsigned argument) {
    for (auto [letter, slot] : {std::pair{'p', &letters.position},
                                {'r', &letters.removed},
                                {'a', &letters.added},
                                {'o', &letters.offset}})
        if (role == letter)
            *slot = valueLetter(argument);
}

/* For a parameter without a role. The first text is the source. */
void takeSource(EditLetters &letters, CxxParameter parameter, MirageCxxLibrary library) {
    bool hasSource = letters.text != 'z' || letters.source != 'z';
    MirageCxxText view = mirage_cxx_view(library);
    unsigned argument = parameter.argument;
    if (parameter.type == CxxType::Number && letters.source != 'z' && letters.offset == 'z') {
        letters.offset = valueLetter(argument);
    } else if (parameter.type == CxxType::Number && letters.sizeLabel == 'z') {
        letters.sizeLabel = labelLetter(argument);
    } else if (parameter.type == CxxType::Character) {
        letters.fillLabel = labelLetter(argument);
    } else if (!hasSource && parameter.type == CxxType::String) {
        letters.source = valueLetter(argument);
    } else if (!hasSource && parameter.type == CxxType::View) {
        letters.text = valueLetter(argument + view.data / sizeof(uint64_t));
        letters.sizeLabel = labelLetter(argument + view.size / sizeof(uint64_t));
    } else if (!hasSource &&
               is_contained({CxxType::Characters, CxxType::Iterator}, parameter.type)) {
        letters.text = valueLetter(argument);
    }
}

EditLetters lettersOf(const CxxCall &call, const StringEdit &edit) {
    EditLetters letters;
    StringRef roles = edit.roles;
    if (call.object && edit.keepsText)
        letters.old = valueLetter(*call.object);
    else if (call.object && call.returnsObject)
        letters.source = valueLetter(*call.object);
    for (CxxParameter parameter : call.parameters) {
        if (roles.empty() || !is_contained({CxxType::Number, CxxType::Iterator}, parameter.type)) {
            takeSource(letters, parameter, call.name->library);
            continue;
        }
        takeRole(letters, roles.front(), parameter.argument);
        roles = roles.drop_front();
    }
    /* A sum is its right side, with its left side inserted at the start. */
    if (!call.object) {
        letters.old = valueLetter(call.parameters.back().argument);
        letters.position = 'z';
    }
    return letters;
}

} // namespace

std::optional<Model> deriveStringModel(const CxxCall &call) {
    constexpr unsigned lastLettered = 8;
    const CxxName &name = *call.name;
    bool isSum = name.qualified() == "operator+" && call.returnsObject &&
                 !call.parameters.empty() && call.parameters.back().type == CxxType::String;
    const auto *edit =
        find_if(stringEdits, [&](const StringEdit &one) { return isAmong(name.base, one.names); });
    if ((name.owner != "string" && !isSum) || edit == std::end(stringEdits) ||
        (!call.parameters.empty() && call.parameters.back().argument > lastLettered))
        return std::nullopt;
    EditLetters letters = lettersOf(call, *edit);
    std::string after = {'0',
                         'l',
                         letters.position,
                         letters.removed,
                         letters.added,
                         letters.text,
                         letters.offset,
                         letters.fillLabel,
                         letters.sizeLabel};
    return Model{
        "", "", {"string_edit", after}, {"string_before", {letters.old, letters.source, 'l'}}};
}

} // namespace mirage
