#include "plugin/memory/checked.h"

#include "abi/memory.h"
#include "plugin/memory/accesses.h"
#include "plugin/memory/frames.h"
#include "plugin/memory/libc_calls.h"
#include "plugin/module/compat.h"
#include "plugin/module/hooks.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace mirage {
namespace {

/* NOLINTNEXTLINE(cert-err58-cpp): LLVM's options are globals, and it throws nothing */
cl::opt<bool> isSanitized("mirage-sanitized", cl::desc("A sanitizer checks this module's memory"));

constexpr StringLiteral requestName = "mirage.checks";
constexpr unsigned maxInlineGranules = 4;
constexpr unsigned maxFoldedSteps = 4;

bool hasSanitizer(const Function &function) {
    return any_of(
        ArrayRef<Attribute::AttrKind>{Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                                      Attribute::SanitizeMemory, Attribute::SanitizeThread},
        [&](auto kind) { return function.hasFnAttribute(kind); });
}

/* Fixed instructions are given as bytes, which the assembler reads several times faster. */
std::string bytesDirective(StringRef bytes) {
    std::string text = ".ascii \"";
    for (uint8_t byte : bytes)
        text += {'\\', hexdigit(byte >> 6), hexdigit(byte >> 3 & 7), hexdigit(byte & 7)};
    return text + "\"\n";
}

std::string littleEndian(uint32_t value) {
    return {static_cast<char>(value), static_cast<char>(value >> 8), static_cast<char>(value >> 16),
            static_cast<char>(value >> 24)};
}

/* An address as an instruction takes it, with its operands. They are not given as memory, since
 * the back end's search for ways to fold such an operand is very slow. */
struct AddressOperands {
    std::string text;
    SmallVector<Value *, 2> values;
};

AddressOperands addressOf(Value *pointer, const Instruction &user) {
    const DataLayout &layout = layoutOf(user);
    int64_t displacement = 0;
    for (unsigned steps = 0; steps < maxFoldedSteps && isa<GetElementPtrInst>(pointer); steps++) {
        auto *step = cast<GetElementPtrInst>(pointer);
        PointerParts parts = takeApart(step, layout, 1);
        if (!isInt<31>(parts.constant) || !isInt<31>(displacement + parts.constant))
            break;
        if (!parts.terms.empty()) {
            auto [index, stride] = parts.terms.front();
            if (parts.terms.size() > 1 || step->getParent() != user.getParent() ||
                !index->getType()->isIntegerTy(64) || !isPowerOf2_64(stride) || stride > 8)
                break;
            return {itostr(displacement + parts.constant) + "($0,$1," + utostr(stride) + ")",
                    {parts.base, index}};
        }
        displacement += parts.constant;
        pointer = parts.base;
    }
    return {itostr(displacement) + "($0)", {pointer}};
}

/* What follows the opcode of a check's jump: its displacement, and out of the way the call that
 * abi/memory.h describes. As assembly, a check splits no block and takes only one register. */
std::string slowPath(const CheckedAccess &access, const std::string &arguments, unsigned slot) {
    std::string call = "\x68" + littleEndian(MIRAGE_ACCESS(access.size, access.writes)) +
                       "\x65\xff\x14\x25" + littleEndian(-slot * 8) + "\xe9";
    return ".long 2f-1f\n1:\n.subsection 1\n2:" + arguments + bytesDirective(call) +
           ".long 1b-3f\n3:\n.subsection 0";
}

CallInst *addAssembly(IRBuilderBase &builder, const std::string &text, StringRef constraints,
                      ArrayRef<Value *> operands) {
    SmallVector<Type *, 2> types;
    for (Value *operand : operands)
        types.push_back(operand->getType());
    CallInst *call =
        builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), types, false),
                                          text, (constraints + ",~{r11},~{flags}").str(), true),
                           operands);
    call->setDoesNotThrow();
    return call;
}

/* Where the variable is known, an index is caught however far off it is. */
void checkBounds(const CheckedAccess &access, const PointerParts &parts, uint64_t room) {
    IRBuilder<> builder(access.at);
    Value *offset = nullptr;
    for (auto [index, stride] : parts.terms) {
        Value *term = builder.CreateSExtOrTrunc(index, builder.getInt64Ty());
        term = stride == 1 ? term : builder.CreateMul(term, builder.getInt64(stride));
        offset = offset ? builder.CreateAdd(offset, term) : term;
    }
    Value *constant = builder.getInt64(parts.constant);
    offset = !offset ? constant : parts.constant ? builder.CreateAdd(offset, constant) : offset;
    uint64_t limit = room < access.size ? 0 : room - access.size + 1;
    std::string text = "cmpq $$" + utostr(limit) + ", $1\n" + bytesDirective("\x0f\x83") /* jae */ +
                       slowPath(access, "leaq $0, %r11\npushq $1\n", MIRAGE_SLOT_OUTSIDE);
    addAssembly(builder, text, "*m,r", {parts.base, offset})
        ->addParamAttr(
            0, Attribute::get(builder.getContext(), Attribute::ElementType, builder.getInt8Ty()));
}

void checkShadow(const CheckedAccess &access, uint64_t granules) {
    IRBuilder<> builder(access.at);
    std::string test(MIRAGE_TEST_BYTE, sizeof MIRAGE_TEST_BYTE - 1);
    if (granules == 2)
        test.assign(MIRAGE_TEST_PAIR, sizeof MIRAGE_TEST_PAIR - 1);
    else if (granules > 2)
        test = MIRAGE_TEST_MASK + littleEndian(maxUIntN(granules * 8));
    std::string code = "\x49\xc1\xeb\x03" /* shr $3, %r11 */ + test + "\x0f\x85"; /* jne */
    AddressOperands address = addressOf(access.pointer, *access.at);
    std::string load = "leaq " + address.text + ", %r11\n";
    addAssembly(builder,
                load + bytesDirective(code) +
                    slowPath(access, load + ".short 0x6a\n" /* push $0 */, MIRAGE_SLOT_POISONED),
                address.values.size() > 1 ? "r,r" : "r", address.values);
}

void checkAccess(const CheckedAccess &access) {
    const DataLayout &layout = layoutOf(*access.at);
    PointerParts parts = takeApart(access.pointer, layout);
    uint64_t room = variableSize(parts.base, layout);
    uint64_t slack = MIRAGE_GRANULE - std::min<uint64_t>(access.alignment.value(), MIRAGE_GRANULE);
    uint64_t granules = divideCeil(SaturatingAdd(access.size, slack), MIRAGE_GRANULE);
    if (room && isUInt<30>(access.size))
        return checkBounds(access, parts, room);
    if (granules <= maxInlineGranules)
        return checkShadow(access, granules);
    IRBuilder<> builder(access.at);
    callHook(builder, MIRAGE_CHECKED_PREFIX "range", builder.getVoidTy(),
             {access.pointer, builder.getInt64(access.size), builder.getInt32(access.writes)});
}

} // namespace

void prepareChecks(Module &module) {
    if (isSanitized || any_of(module, hasSanitizer))
        return;
    module.getOrInsertNamedMetadata(requestName);
    for (Function &function : module)
        if (!function.isDeclaration())
            function.addFnAttr(Attribute::SanitizeAddress);
}

bool takeCheckRequest(Module &module) {
    NamedMDNode *request = module.getNamedMetadata(requestName);
    if (!request)
        return false;
    module.eraseNamedMetadata(request);
    for (Function &function : module)
        function.removeFnAttr(Attribute::SanitizeAddress);
    return true;
}

void addChecks(Function &function) {
    /* A check's slow path pushes, and the runtime finds a variable's frame by unwinding. */
    function.addFnAttr(Attribute::NoRedZone);
    if (!function.hasUWTable())
        function.setUWTableKind(UWTableKind::Default);
    SmallVector<AllocaInst *> exposed = findExposedVariables(function);
    for_each(findDoubtfulAccesses(function), checkAccess);
    wrapLibcCalls(function);
    protectFrame(function, exposed);
}

} // namespace mirage
