#include "plugin/lines/line_counters.h"

#include "plugin/module/compat.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace mirage {
namespace {

/* Code with more counters than this is left out. Without a limit, a long chain of cleanups or of
 * cases that fall through would cost the square of its length. */
constexpr size_t maxCounters = 512;

CounterSet bounded(CounterSet all) {
    sortUnique(all);
    return all.size() > maxCounters ? CounterSet() : all;
}

/* One copy of a source function: the function itself, or what became of one inlined call. */
class InlinedCopy {
public:
    explicit InlinedCopy(const FunctionOutline &source)
        : shape(&source), parts(source.parts.size()) {}

    void addInstruction(const DILocation &location, ArrayRef<uint32_t> counters) {
        auto holder = shape->holders.find(FunctionOutline::positionOf(location));
        if (holder == shape->holders.end())
            return;
        CounterSet &known = parts[holder->second];
        if (ArrayRef(known).take_back(counters.size()) != counters)
            append_range(known, counters);
    }

    /* Ties the outcomes of a site to the ways out of the part that it came from. A switch has no
     * condition. */
    void addSite(const IrSite &site, const DILocation &location, const Instruction *condition) {
        auto found = shape->deciders.find(FunctionOutline::positionOf(location));
        if (found == shape->deciders.end() || found->second == FunctionOutline::several)
            return;
        unsigned from = found->second;
        if (!condition) {
            addCases(site, from);
        } else if (auto same = shape->parts[from].test.agrees(BranchTest::of(*condition))) {
            bool straight = *same != site.inverted;
            ways[{from, 0}].push_back(site.record.counter + straight);
            ways[{from, 1}].push_back(site.record.counter + !straight);
        }
    }

    void conclude(LineVisitor tell) {
        for (CounterSet &known : parts)
            sortUnique(known);
        for (unsigned index = 0; index < parts.size(); index++)
            if (parts[index].empty())
                parts[index] = deduce(shape->parts[index]);
        for (unsigned index = parts.size(); index-- > 0;)
            passBack(index);
        for (auto [part, known] : zip(shape->parts, parts))
            for (const DILocation *line : part.lines)
                if (!known.empty())
                    tell(*line, known);
    }

private:
    const FunctionOutline *shape;
    std::vector<CounterSet> parts;
    DenseMap<std::pair<unsigned, unsigned>, CounterSet> ways; /* by part and successor */

    void addCases(const IrSite &site, unsigned from) {
        DenseMap<uint32_t, unsigned> successors; /* by outcome */
        for (auto [index, value] : enumerate(shape->parts[from].cases)) {
            uint64_t narrow = value & maskTrailingOnes<uint64_t>(site.record.size);
            const auto *place = lower_bound(site.constants, narrow);
            if (place != site.constants.end() && *place == narrow)
                successors[place - site.constants.begin() + 1] = index + 1;
        }
        /* Otherwise the optimiser has shifted the cases, or merged other tests into them. */
        if (successors.size() != site.constants.size())
            return;
        if (successors.size() == shape->parts[from].cases.size())
            successors[0] = 0;
        for (auto [outcome, successor] : successors)
            ways[{from, successor}].push_back(site.record.counter + outcome);
    }

    /* A part of which nothing is left has run if any way into it was taken. */
    CounterSet deduce(const BlockPart &part) const {
        if (part.equivalent && !parts[*part.equivalent].empty())
            return parts[*part.equivalent];
        CounterSet all;
        for (auto [from, successor] : part.ways) {
            bool only = shape->parts[from].successors == 1 && successor == 0;
            CounterSet own = only ? parts[from] : ways.lookup({from, successor});
            if (own.empty())
                return {};
            append_range(all, own);
        }
        return bounded(all);
    }

    /* What always leads to a part, and only there, has run with it. */
    void passBack(unsigned index) {
        const BlockPart &part = shape->parts[index];
        std::optional<unsigned> before = part.equivalent;
        if (part.ways.size() == 1 && part.ways[0].successor == 0 &&
            shape->parts[part.ways[0].from].successors == 1)
            before = part.ways[0].from;
        if (before && parts[*before].empty())
            parts[*before] = parts[index];
    }
};

class LineCounterFinder {
public:
    LineCounterFinder(const Points &points, const ProbedBlocks &probed, const Outline &source,
                      LineVisitor visitor)
        : outline(source), tell(visitor) {
        DenseSet<uint32_t> values;
        for (const IrSite &site : points.sites)
            if (!site.steers)
                values.insert(site.record.counter);
        for (const auto &[block, counters] : probed)
            if (!values.contains(counters.front()))
                probes[block] = counters.front();
    }

    void addBlock(const BasicBlock &block) {
        CounterSet counters = entering(block);
        entered[&block] = counters;
        bool called = false;
        for (const Instruction &instruction : block) {
            /* A jump keeps the location of whatever block the optimiser made it from. */
            bool jumps = isJump(instruction);
            if (belongsToLine(instruction) && !jumps && !counters.empty() &&
                !instruction.hasMetadata(LLVMContext::MD_nosanitize))
                addInstruction(instruction.getDebugLoc(), counters);
            if (!called && mayNotReturn(instruction)) {
                called = true;
                if (CounterSet later = leaving(block); !later.empty())
                    entered[&block] = counters = later;
            }
        }
    }

    /* `site.probe` may be gone by now: a switch is replaced when it is lowered. */
    void addSite(const IrSite &site) {
        const auto *condition = dyn_cast_or_null<Instruction>(site.condition);
        const DILocation *location = condition ? condition->getDebugLoc().get() : nullptr;
        if (site.record.kind == MIRAGE_SITE_SWITCH)
            location = site.location;
        if (InlinedCopy *copy = location && location->getLine() ? copyAt(*location) : nullptr)
            copy->addSite(site, *location, condition);
    }

    void conclude() {
        for (auto &[call, copy] : copies)
            copy.conclude(tell);
    }

private:
    const Outline &outline;
    LineVisitor tell;
    DenseMap<const BasicBlock *, uint32_t> probes;    /* those at the start of a block */
    DenseMap<const BasicBlock *, CounterSet> entered; /* as of the block's end */
    MapVector<std::pair<const DISubprogram *, const DILocation *>, InlinedCopy> copies;

    static bool mayNotReturn(const Instruction &instruction) {
        const auto *call = dyn_cast<CallBase>(&instruction);
        return call && !call->isInlineAsm() && !isa<IntrinsicInst>(call) &&
               !(call->willReturn() && call->doesNotThrow());
    }

    /* A jump back from a block that has not been seen yet adds nothing: the loop was entered. */
    CounterSet entering(const BasicBlock &block) const {
        if (auto own = probes.find(&block); own != probes.end())
            return {own->second};
        CounterSet all;
        for (const BasicBlock *before : predecessors(&block)) {
            auto known = entered.find(before);
            if (known == entered.end())
                continue;
            if (known->second.empty())
                return leaving(block);
            append_range(all, known->second);
        }
        all = bounded(all);
        return all.empty() ? leaving(block) : all;
    }

    /* The probes that tell that a block was left in the ordinary way, if there are such. */
    CounterSet leaving(const BasicBlock &block) const {
        constexpr unsigned maxSteps = 16;
        const Instruction *end = block.getTerminator();
        for (unsigned step = 0; isa<InvokeInst>(end) || end->getNumSuccessors() == 1; step++) {
            if (step == maxSteps || !end->getSuccessor(0)->getSinglePredecessor())
                return {};
            end = end->getSuccessor(0)->getTerminator();
        }
        CounterSet all;
        for (const BasicBlock *next : successors(end)) {
            auto own = probes.find(next);
            if (own == probes.end() || !next->getSinglePredecessor())
                return {};
            all.push_back(own->second);
        }
        return bounded(all);
    }

    InlinedCopy *copyAt(const DILocation &location) {
        const DISubprogram *function = outline.functionAt(location);
        const FunctionOutline *shape = outline.of(function);
        if (!shape)
            return nullptr;
        return &copies.try_emplace({function, location.getInlinedAt()}, *shape).first->second;
    }

    /* An inlined instruction speaks for the calls that it came through as well. */
    void addInstruction(const DILocation *location, ArrayRef<uint32_t> counters) {
        for (; location; location = location->getInlinedAt()) {
            tell(*location, counters);
            if (InlinedCopy *copy = copyAt(*location))
                copy->addInstruction(*location, counters);
        }
    }
};

} // namespace

void sortUnique(CounterSet &counters) {
    sort(counters);
    counters.erase(std::unique(counters.begin(), counters.end()), counters.end());
}

void findLineCounters(const Function &function, const Points &points, const ProbedBlocks &probed,
                      const Outline &outline, LineVisitor tell) {
    LineCounterFinder inquiry(points, probed, outline, tell);
    for (const BasicBlock *block : ReversePostOrderTraversal<const Function *>(&function))
        inquiry.addBlock(*block);
    for (const IrSite &site : points.sites)
        inquiry.addSite(site);
    inquiry.conclude();
}

} // namespace mirage
