#include "runtime/x86_64/patch_site.h"

#include "runtime/x86_64/syscall.h"

#define SHORT_JUMP_SIZE 2U

/* What is known of the jumps to a site's instructions. */
typedef struct Arrivals {
    size_t count;
    bool is_goal[PATCH_BEFORE + 1 + PATCH_AFTER];
    bool has_indirect_jump;
} Arrivals;

static uintptr_t end_of(const Decoded *instruction) {
    return instruction->address + instruction->size;
}

/* Returns how many instructions the site has, or 0 if none of them is the call. */
static size_t read_neighbours(uintptr_t after, Range function, PatchSite *site) {
    Decoded *kept = site->instructions;
    size_t count = 0;
    for (uintptr_t at = function.start; at < after; at = end_of(&kept[count++])) {
        if (count > PATCH_BEFORE) {
            count--;
            for (size_t i = 0; i < count; i++)
                kept[i] = kept[i + 1];
        }
        if (!mirage_decode(at, after, &kept[count]))
            return 0;
    }
    if (!count || kept[count - 1].size != SYSCALL_SIZE)
        return 0;
    site->first = site->call = site->last = count - 1;
    while (count <= site->call + PATCH_AFTER &&
           mirage_decode(end_of(&kept[count - 1]), function.end, &kept[count]))
        count++;
    return count;
}

static bool find_arrivals(Range function, const PatchSite *site, Arrivals *arrivals) {
    Decoded instruction;
    for (uintptr_t at = function.start; at < function.end; at += instruction.size) {
        if (!mirage_decode(at, function.end, &instruction))
            return false;
        arrivals->has_indirect_jump |= instruction.kind == DECODED_INDIRECT_JUMP;
        for (size_t i = 0; instruction.goal && i < arrivals->count; i++) {
            const Decoded *near = &site->instructions[i];
            if (near->address < instruction.goal && instruction.goal < end_of(near))
                return false;
            arrivals->is_goal[i] |= instruction.goal == near->address;
        }
    }
    return true;
}

/* One instruction that is long enough leaves all others in place, and so is safe whatever jumps
 * there. A jump past it would keep trapping. */
static bool choose_one(PatchSite *site, const Arrivals *arrivals) {
    for (size_t i = site->call; i > 0 && !arrivals->is_goal[i];) {
        const Decoded *instruction = &site->instructions[--i];
        if (instruction->kind != DECODED_PLAIN && instruction->kind != DECODED_BRANCH)
            break;
        if (instruction->kind == DECODED_PLAIN && instruction->size >= PATCH_JUMP_SIZE) {
            site->first = site->last_replaced = i;
            return true;
        }
    }
    return false;
}

static Range replaced(const PatchSite *site) {
    return (Range){site->instructions[site->first].address,
                   end_of(&site->instructions[site->last])};
}

static bool is_too_short(const PatchSite *site) {
    return replaced(site).end - replaced(site).start < PATCH_JUMP_SIZE;
}

/* Compilers move the rare parts of a function elsewhere, from where they jump back. This tries
 * every byte as the start of a jump, and so errs only towards yes. */
static bool may_jump_into(Range from, Range inside) {
    for (uintptr_t at = from.start; at + SHORT_JUMP_SIZE <= from.end; at++) {
        const uint8_t *code = address_pointer(at);
        uintptr_t goal = 0;
        if (code[0] == 0xeb || (code[0] & 0xf0) == 0x70) {
            goal = at + SHORT_JUMP_SIZE + (uintptr_t)(int8_t)code[1];
        } else if ((code[0] == 0xe9 || (code[0] & 0xf0) == 0x80) && /* the latter after 0x0f */
                   at + PATCH_JUMP_SIZE <= from.end) {
            int32_t distance;
            __builtin_memcpy(&distance, code + 1, sizeof distance);
            goal = at + PATCH_JUMP_SIZE + (uintptr_t)distance;
        }
        if (inside.start < goal && goal < inside.end)
            return true;
    }
    return false;
}

/* Nothing may jump between the instructions that one jump replaces. */
static bool choose_several(PatchSite *site, const Arrivals *arrivals, Range function, Range code) {
    const Decoded *instructions = site->instructions;
    while (is_too_short(site) && site->first > 0 && !arrivals->is_goal[site->first] &&
           instructions[site->first - 1].kind == DECODED_PLAIN)
        site->first--;
    while (is_too_short(site) && site->last + 1 < arrivals->count &&
           !arrivals->is_goal[site->last + 1] && instructions[site->last].kind != DECODED_RETURN &&
           (instructions[site->last + 1].kind == DECODED_PLAIN ||
            instructions[site->last + 1].kind == DECODED_RETURN))
        site->last++;
    site->last_replaced = site->last;
    return !is_too_short(site) && !arrivals->has_indirect_jump &&
           !may_jump_into((Range){code.start, function.start}, replaced(site)) &&
           !may_jump_into((Range){function.end, code.end}, replaced(site));
}

bool mirage_patch_site_choose(uintptr_t after, Range function, Range code, PatchSite *site) {
    if (!range_holds(code, function) || !range_holds(function, (Range){after - 1, after}))
        return false;
    Arrivals arrivals = {.count = read_neighbours(after, function, site)};
    return arrivals.count && find_arrivals(function, site, &arrivals) &&
           (choose_one(site, &arrivals) || choose_several(site, &arrivals, function, code));
}
