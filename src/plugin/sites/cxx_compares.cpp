#include "plugin/sites/cxx_compares.h"

#include "abi/taint.h"
#include "plugin/module/compat.h"
#include "plugin/module/cxx_calls.h"
#include "plugin/module/source_files.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace mirage {
namespace {

/* Where in the left operand the right one has to be. */
enum class TextRelation : uint8_t {
    Whole,
    Prefix,
    Suffix,
    Anywhere,
    Backwards, /* anywhere up to a position */
    Key        /* the right operand is a container, and the left one of its keys */
};

/* What shows a match. */
enum class MatchSign : uint8_t {
    Zero,
    NotZero,
    Position, /* any but `npos` */
    Iterator, /* any but `end()` */
    NoGrowth, /* of the container */
    Return    /* since it throws otherwise */
};

struct TextMember {
    StringLiteral names;
    TextRelation relation;
    MatchSign sign;
};

constexpr TextMember textMembers[] = {
    {"compare operator!= operator<=>", TextRelation::Whole, MatchSign::Zero},
    {"operator==", TextRelation::Whole, MatchSign::NotZero},
    {"starts_with", TextRelation::Prefix, MatchSign::NotZero},
    {"ends_with", TextRelation::Suffix, MatchSign::NotZero},
    {"contains", TextRelation::Anywhere, MatchSign::NotZero},
    {"find", TextRelation::Anywhere, MatchSign::Position},
    {"rfind", TextRelation::Backwards, MatchSign::Position},
};

constexpr TextMember containerMembers[] = {
    {"count contains", TextRelation::Key, MatchSign::NotZero},
    {"find", TextRelation::Key, MatchSign::Iterator},
    {"operator[]", TextRelation::Key, MatchSign::NoGrowth},
    {"at", TextRelation::Key, MatchSign::Return},
};

/* The MIRAGE_KEYS_ bits of a member's class, if that is a map or a set of texts. */
std::optional<unsigned> containerOf(const CxxName &name) {
    auto [kind, arguments] = StringRef(name.owner).split('<');
    StringRef key = arguments.split(',').first;
    unsigned order = kind.consume_front("unordered_") ? 0 : MIRAGE_KEYS_ORDERED;
    if (!isAmong(kind, "map set multimap multiset") || !isAmong(key, "string string_view"))
        return std::nullopt;
    return name.library | order | (key == "string" ? 0 : MIRAGE_KEYS_VIEWS);
}

const TextMember *textMemberOf(const CxxName *name) {
    ArrayRef<TextMember> members;
    if (name && containerOf(*name))
        members = containerMembers;
    else if (name && (name->owner.empty() ? StringRef(name->base).starts_with("operator")
                                          : isAmong(name->owner, "string string_view")))
        members = textMembers;
    const auto *found =
        find_if(members, [&](const TextMember &one) { return isAmong(name->base, one.names); });
    return found == members.end() ? nullptr : found;
}

/* A text among a call's parameters, with the numbers that follow it. */
struct TextParameter {
    CxxParameter text;
    SmallVector<Value *, 2> numbers;
};

struct TextCompare {
    CallBase *call;
    const CxxName *name;
    const TextMember *member;
    SmallVector<TextParameter, 2> texts; /* two, or for a lookup the key alone */
};

bool isConstantCharacter(const CallBase &call, CxxParameter parameter) {
    return parameter.type == CxxType::Character &&
           isa<ConstantInt>(call.getArgOperand(parameter.argument));
}

/* None inside another such function, whose own caller has the site. */
std::optional<TextCompare> asTextCompare(Value *value) {
    auto *call = dyn_cast<CallBase>(value);
    std::optional<CxxCall> parts = call ? cxxCall(*call) : std::nullopt;
    const TextMember *member = parts ? textMemberOf(parts->name) : nullptr;
    if (!parts || !member || parts->returnsObject || textMemberOf(cxxName(call->getFunction())))
        return std::nullopt;
    TextCompare compare{call, parts->name, member, {}};
    bool isLookup = member->relation == TextRelation::Key;
    if (parts->object && !isLookup)
        compare.texts.push_back(
            {{parts->name->owner == "string" ? CxxType::String : CxxType::ViewObject, 0}, {}});
    for (CxxParameter parameter : parts->parameters) {
        if (parameter.type == CxxType::Number && !compare.texts.empty())
            compare.texts.back().numbers.push_back(call->getArgOperand(parameter.argument));
        else if (is_contained(
                     {CxxType::Characters, CxxType::String, CxxType::View, CxxType::ViewObject},
                     parameter.type) ||
                 isConstantCharacter(*call, parameter))
            compare.texts.push_back({parameter, {}});
        else
            return std::nullopt;
    }
    bool yieldsAddress = isLookup && member->sign != MatchSign::NotZero;
    if (compare.texts.size() != (isLookup ? 1 : 2) ||
        !(yieldsAddress ? call->getType()->isPointerTy() : call->getType()->isIntegerTy()))
        return std::nullopt;
    return compare;
}

struct TextRange {
    Value *data, *size;
};

/* Emits the code that finds texts. Only the variants that observe a site keep it. */
class TextFinder {
public:
    TextFinder(CallBase &at, MirageCxxLibrary ofLibrary)
        : builder(&at), call(at), library(ofLibrary) {}

    /* `size` counts the characters at a pointer, or is null if they end at a NUL. */
    TextRange whole(CxxParameter parameter, Value *size = nullptr) {
        Value *first = call.getArgOperand(parameter.argument);
        MirageCxxText view = mirage_cxx_view(library);
        switch (parameter.type) {
        case CxxType::Character:
            return character(*cast<ConstantInt>(first));
        case CxxType::Characters:
            return {first, size ? size : length(first)};
        case CxxType::View:
            return {call.getArgOperand(parameter.argument + view.data / sizeof(uint64_t)),
                    call.getArgOperand(parameter.argument + view.size / sizeof(uint64_t))};
        case CxxType::ViewObject:
            return fields(first, view);
        default:
            return string(first);
        }
    }

    /* As `compare` takes it: a pointer with a size, or else a text with a position and a size. */
    TextRange part(const TextParameter &parameter) {
        ArrayRef<Value *> numbers = parameter.numbers;
        if (parameter.text.type == CxxType::Characters || numbers.size() < 2)
            return whole(parameter.text, numbers.empty() ? nullptr : numbers.front());
        return front(from(whole(parameter.text), numbers[0]), numbers[1]);
    }

    TextRange from(TextRange text, Value *position) {
        if (auto *fixed = dyn_cast<Constant>(position); fixed && fixed->isNullValue())
            return text;
        return {builder.CreatePtrAdd(text.data, position), excess(text.size, position)};
    }

    TextRange front(TextRange text, Value *size) {
        return {text.data, builder.CreateBinaryIntrinsic(Intrinsic::umin, text.size, size)};
    }

    TextRange back(TextRange text, Value *size) { return from(text, excess(text.size, size)); }

    static Value *field(IRBuilderBase &builder, Type *type, Value *object, unsigned offset) {
        LoadInst *load =
            builder.CreateLoad(type, builder.CreatePtrAdd(object, builder.getInt64(offset)));
        load->setNoSanitizeMetadata();
        return load;
    }

private:
    IRBuilder<> builder;
    CallBase &call;
    MirageCxxLibrary library;

    Value *excess(Value *size, Value *less) {
        return builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, size, less);
    }

    TextRange fields(Value *object, MirageCxxText layout) {
        return {field(builder, builder.getPtrTy(), object, layout.data),
                field(builder, builder.getInt64Ty(), object, layout.size)};
    }

    TextRange string(Value *object) {
        TextRange text = fields(object, mirage_cxx_string(library));
        if (library != MIRAGE_LIBCXX)
            return text;
        Value *first = builder.CreateZExt(field(builder, builder.getInt8Ty(), object, 0),
                                          builder.getInt64Ty());
        Value *isLong = builder.CreateTrunc(first, builder.getInt1Ty());
        Value *inside = builder.CreatePtrAdd(object, builder.getInt64(1));
        return {builder.CreateSelect(isLong, text.data, inside),
                builder.CreateSelect(isLong, text.size, builder.CreateLShr(first, 1))};
    }

    TextRange character(const ConstantInt &value) {
        std::string text(1, static_cast<char>(value.getZExtValue()));
        return {builder.CreateGlobalString(text, "mirage.specimen"), builder.getInt64(1)};
    }

    Value *length(Value *characters) {
        if (StringRef text; getConstantStringInfo(characters, text))
            return builder.getInt64(text.size());
        CallInst *size = builder.CreateCall(call.getModule()->getOrInsertFunction(
                                                "strlen", builder.getInt64Ty(), builder.getPtrTy()),
                                            characters);
        size->setOnlyReadsMemory();
        size->setDoesNotThrow();
        return size;
    }
};

/* `position` is where the program wants a search to find its text, or null. */
std::pair<TextRange, TextRange> operandsOf(const TextCompare &compare, TextRelation &relation,
                                           Value *position) {
    TextFinder finder(*compare.call, compare.name->library);
    if (relation == TextRelation::Whole)
        return {finder.part(compare.texts[0]), finder.part(compare.texts[1])};
    /* A search takes its start, and then the size of what is at a pointer. */
    ArrayRef<Value *> numbers = compare.texts[1].numbers;
    TextRange left = finder.whole(compare.texts[0].text);
    TextRange right =
        finder.whole(compare.texts[1].text, numbers.size() > 1 ? numbers[1] : nullptr);
    Value *start = numbers.empty() ? nullptr : numbers[0];
    if (relation == TextRelation::Backwards) {
        auto *last = dyn_cast_or_null<Constant>(start);
        relation = last && last->isNullValue() ? TextRelation::Prefix : TextRelation::Anywhere;
        start = nullptr;
    }
    if (position) {
        relation = TextRelation::Prefix;
        start = position;
    }
    left = start ? finder.from(left, start) : left;
    if (relation == TextRelation::Prefix)
        left = finder.front(left, right.size);
    else if (relation == TextRelation::Suffix)
        left = finder.back(left, right.size);
    return {left, right};
}

bool takeToken(IrSite &site, TextRange text) {
    auto *size = dyn_cast<ConstantInt>(text.size);
    if (!size || !getConstantStringInfo(text.data, site.token, false))
        return false;
    site.token = site.token.take_front(size->getLimitedValue(MIRAGE_MAX_OPERAND));
    site.record.size = site.token.size();
    site.record.flags |= MIRAGE_SITE_CONSTANT;
    return true;
}

void setOperands(IrSite &site, TextRange left, TextRange right) {
    site.left = left.data;
    site.leftLimit = left.size;
    site.right = right.data;
    site.rightLimit = right.size;
}

void describeTexts(IrSite &site, const TextCompare &compare, Value *position) {
    CallBase &call = *compare.call;
    TextRelation relation = compare.member->relation;
    site.record.kind = MIRAGE_SITE_MEMORY;
    site.evaluation = &call;
    if (std::optional<unsigned> container = containerOf(*compare.name)) {
        site.record.predicate = MIRAGE_STRINGS | MIRAGE_SIZED | MIRAGE_KEYS;
        site.sample = true;
        setOperands(site, TextFinder(call, compare.name->library).whole(compare.texts[0].text),
                    {call.getArgOperand(0), IRBuilder<>(&call).getInt64(*container)});
        return;
    }
    auto [left, right] = operandsOf(compare, relation, position);
    bool isWhole = relation == TextRelation::Whole, isConstant = takeToken(site, right);
    if (isWhole && !isConstant && takeToken(site, left))
        std::swap(left, right);
    else if (isWhole && !isConstant && isa<ICmpInst>(site.condition))
        site.record.flags |= MIRAGE_SITE_FORCIBLE;
    site.record.predicate = isWhole                              ? MIRAGE_STRINGS | MIRAGE_SIZED
                            : relation == TextRelation::Anywhere ? MIRAGE_SEARCH
                                                                 : 0;
    setOperands(site, left, right);
}

/* A condition that says whether a compare has matched. */
struct MatchTest {
    TextCompare compare;
    bool inverted;   /* it holds if there is no match */
    Value *position; /* at which alone a match counts, or null */
};

std::optional<MatchTest> asMatchTest(Value *condition) {
    if (std::optional<TextCompare> compare = asTextCompare(condition))
        return MatchTest{*compare, compare->member->sign == MatchSign::Zero, nullptr};
    auto *test = dyn_cast<ICmpInst>(condition);
    auto *value = test && test->isEquality() ? dyn_cast<ConstantInt>(test->getOperand(1)) : nullptr;
    std::optional<TextCompare> compare = value ? asTextCompare(test->getOperand(0)) : std::nullopt;
    if (!compare)
        return std::nullopt;
    bool isEqual = test->getPredicate() == CmpInst::ICMP_EQ;
    MatchSign sign = compare->member->sign;
    if (sign == MatchSign::Position)
        return value->isMinusOne() ? MatchTest{*compare, isEqual, nullptr}
                                   : MatchTest{*compare, !isEqual, value};
    if (!value->isZero())
        return std::nullopt;
    return MatchTest{*compare, isEqual == (sign == MatchSign::NotZero), nullptr};
}

bool isTestedForMatch(CallBase &call) {
    return any_of(call.users(), [](User *user) {
        return isa<ConditionalBranch>(user) || (isa<ICmpInst>(user) && asMatchTest(user));
    });
}

Instruction *placeOfResult(CallBase &call) {
    auto *invoke = dyn_cast<InvokeInst>(&call);
    if (!invoke)
        return call.getNextNode();
    BasicBlock *next = invoke->getNormalDest();
    if (!next->getSinglePredecessor())
        next = SplitEdge(invoke->getParent(), next);
    return &*next->getFirstInsertionPt();
}

Value *emitMatch(const TextCompare &compare, Instruction *before) {
    CallBase *call = compare.call;
    IRBuilder<> builder(before), earlier(call);
    unsigned container = containerOf(*compare.name).value_or(0);
    auto count = [&](IRBuilderBase &at) {
        return TextFinder::field(at, at.getInt64Ty(), call->getArgOperand(0),
                                 mirage_cxx_container(container).count);
    };
    switch (compare.member->sign) {
    case MatchSign::Zero:
        return builder.CreateIsNull(call);
    case MatchSign::Position:
        return builder.CreateICmpNE(call, Constant::getAllOnesValue(call->getType()));
    case MatchSign::NoGrowth:
        return builder.CreateICmpEQ(count(earlier), count(builder));
    case MatchSign::Return:
        return builder.getTrue();
    case MatchSign::Iterator:
        if (container & MIRAGE_KEYS_ORDERED)
            return builder.CreateICmpNE(
                call, builder.CreatePtrAdd(call->getArgOperand(0),
                                           builder.getInt64(MIRAGE_CXX_TREE_END)));
        [[fallthrough]];
    default:
        return builder.CreateIsNotNull(call);
    }
}

} // namespace

void keepLookupsWhole(Function &function) {
    for (Instruction &instruction : instructions(function)) {
        std::optional<TextCompare> compare = asTextCompare(&instruction);
        if (compare && compare->member->relation == TextRelation::Key)
            compare->call->setIsNoInline();
    }
}

bool describeCxxTest(IrSite &site, Value *condition) {
    std::optional<MatchTest> test = asMatchTest(condition);
    if (!test)
        return false;
    site.inverted = test->inverted;
    describeTexts(site, test->compare, test->position);
    return true;
}

std::optional<IrSite> describeUntestedCxxCall(Instruction &instruction) {
    std::optional<TextCompare> compare = asTextCompare(&instruction);
    if (!compare || isTestedForMatch(*compare->call))
        return std::nullopt;
    IrSite site;
    site.record.outcomes = 2;
    site.location = ownLocation(instruction.getDebugLoc());
    site.probe = placeOfResult(*compare->call);
    site.condition = emitMatch(*compare, site.probe);
    describeTexts(site, *compare, nullptr);
    /* No code of the program's reads this condition, so forcing it would change nothing. */
    site.record.flags &= ~MIRAGE_SITE_FORCIBLE;
    return site;
}

} // namespace mirage
