#include "elf/recovery/returns.h"

#include <string.h>

/* Each round follows one more tail call. */
#define ROUNDS 3U

static bool is_final_name(const char *name) {
    static const char *const names[] = {"abort",
                                        "exit",
                                        "_exit",
                                        "_Exit",
                                        "quick_exit",
                                        "err",
                                        "errx",
                                        "verr",
                                        "verrx",
                                        "longjmp",
                                        "_longjmp",
                                        "siglongjmp",
                                        "pthread_exit",
                                        "thrd_exit",
                                        "__longjmp_chk",
                                        "__assert_fail",
                                        "__assert_perror_fail",
                                        "__stack_chk_fail",
                                        "__chk_fail",
                                        "__fortify_fail",
                                        "_Unwind_Resume",
                                        "__cxa_throw",
                                        "__cxa_rethrow",
                                        "__cxa_bad_cast",
                                        "__cxa_bad_typeid",
                                        "__cxa_call_unexpected",
                                        "__cxa_pure_virtual",
                                        "__cxa_throw_bad_array_new_length",
                                        "_ZSt9terminatev"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    /* libstdc++'s std::__throw_length_error and its like. */
    return strncmp(name, "_ZSt", 4) == 0 &&
           strncmp(name + 4 + strspn(name + 4, "0123456789"), "__throw_", 8) == 0;
}

bool returns_never(const Code *code, const Instruction *instruction) {
    uint64_t callee = code_callee(code, instruction);
    const Symbol *symbol = NULL;
    if (callee >= IMAGE_IMPORTS)
        return image_symbols_at(code->image, callee, &symbol) && is_final_name(symbol->name);
    /* Behind the PLT, another module's function of the same name may take this one's place. */
    uint32_t index = code_function_at(code, instruction->target) == NO_INDEX
                         ? NO_INDEX
                         : code_function_at(code, callee);
    return index != NO_INDEX && code->functions.items[index].address == callee &&
           code->functions.items[index].never_returns;
}

/* A compiler leaves no return in a function that it knows to be final, so reach plays no part. */
static bool may_return(const Code *code, const Function *function) {
    for (size_t i = function->instructions.count; i-- > 0;) {
        const Instruction *instruction = &function->instructions.items[i];
        if (instruction->flow == FLOW_RETURN || instruction->flow == FLOW_JUMP_INDIRECT)
            return true;
        /* A branch to no function is for a case that cannot happen, or to one left unread. */
        bool leaves =
            instruction_jumps_directly(instruction) &&
            !function_holds(function, instruction->target) &&
            (instruction->flow == FLOW_JUMP || code_callee(code, instruction) >= IMAGE_IMPORTS ||
             code_function_at(code, instruction->target) != NO_INDEX);
        if (leaves && !returns_never(code, instruction))
            return true;
    }
    /* Assembly may run on into the next function. */
    const Part *entry = &function->parts.items[0];
    return function->doubt || !entry->count ||
           function->instructions.items[entry->count - 1].flow == FLOW_NEXT;
}

void returns_find(Code *code) {
    for (unsigned round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < code->functions.count; i++)
            code->functions.items[i].never_returns = !may_return(code, &code->functions.items[i]);
}
