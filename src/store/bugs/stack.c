#include "store/bugs/stack.h"

#include "base/text.h"

static char *copy_text(const char *text) {
    return text ? text_printable_line(text_bytes(text)) : NULL;
}

void stack_add_copy(Stack *stack, const Call *call) {
    Call copy = *call;
    copy.function = copy_text(call->function);
    copy.file = copy_text(call->file);
    copy.module = copy_text(call->module ? call->module : "");
    LIST_ADD(stack, copy);
}

void stack_free(Stack *stack) {
    for (size_t i = 0; i < stack->count; i++) {
        free(stack->items[i].function);
        free(stack->items[i].file);
        free(stack->items[i].module);
    }
    free(stack->items);
    *stack = (Stack){0};
}

json_t *stack_to_json(const Stack *stack) {
    json_t *calls = json_array();
    for (size_t i = 0; i < stack->count; i++) {
        const Call *call = &stack->items[i];
        json_array_append_new(calls,
                              json_pack("{ss?ss?sIss?sIsbsb}", "function", call->function, "file",
                                        call->file, "line", (json_int_t)call->line, "module",
                                        call->module, "address", (json_int_t)call->address,
                                        "inlined", call->inlined, "own", call->own));
    }
    return calls;
}

static char *text_at(const json_t *object, const char *key) {
    return copy_text(json_string_value(json_object_get(object, key)));
}

void stack_from_json(Stack *stack, const json_t *json) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *item = json_array_get(json, i);
        char *module = text_at(item, "module");
        Call call = {.function = text_at(item, "function"),
                     .file = text_at(item, "file"),
                     .line = (unsigned)json_integer_value(json_object_get(item, "line")),
                     .module = module ? module : copy_text(""),
                     .address = (uint64_t)json_integer_value(json_object_get(item, "address")),
                     .inlined = json_is_true(json_object_get(item, "inlined")),
                     .own = json_is_true(json_object_get(item, "own"))};
        LIST_ADD(stack, call);
    }
}
