/* A function's machine code and control flow. Indices count within the function. */
#ifndef MIRAGE_ELF_FUNCTION_H
#define MIRAGE_ELF_FUNCTION_H

#include "elf/instruction.h"
#include "elf/unwind/unwind.h"

/* A contiguous piece: the function proper, or code that the compiler moved away as cold. */
typedef struct Part {
    AddressSpan code;
    Frame frame;           /* its `fde` is 0 if only a symbol tells of the part */
    uint32_t first, count; /* instructions */
} Part;

typedef enum EdgeKind {
    EDGE_NEXT,  /* falls through, to the next block in the list */
    EDGE_TAKEN, /* of a direct jump or branch */
    EDGE_TABLE, /* one for each distinct target of a jump table or computed goto */
    EDGE_UNWIND /* from a block with a call, to that call's landing pad */
} EdgeKind;

typedef struct Edge {
    uint32_t from, to; /* blocks; `to` is NO_INDEX where a direct jump leaves the function */
    EdgeKind kind;
} Edge;

enum {
    BLOCK_REACHED = 1,       /* from the entry, or from a block whose address is known elsewhere */
    BLOCK_PADDING = 2,       /* nothing but alignment, whether or not control falls through it */
    BLOCK_LANDING_PAD = 4,   /* an LSDA names it */
    BLOCK_ADDRESS_TAKEN = 8, /* code or data holds its address, other than in a JumpTable */
    BLOCK_ENTERED = 16,      /* a call, or another function's jump, leads here; not set at entry */
    BLOCK_RETURNS = 32,      /* ends with a return, or a jump that may leave the function */
    BLOCK_NO_RETURN = 64     /* ends with a call that does not return */
};

/* A call ends a block only if it does not return and the compiler placed nothing behind it. Every
 * instruction is in one block, and blocks are in the order of their instructions. */
typedef struct Block {
    uint32_t first, count;             /* instructions */
    uint32_t first_edge, edge_count;   /* outgoing, in `edges`; those of EDGE_UNWIND come last */
    uint32_t first_entry, entry_count; /* incoming, in `entries` */
    uint32_t flags;                    /* BLOCK_ */
} Block;

/* One for each jump through a table: several may share an address. An entry may also point just
 * past a part's end, for a case that cannot happen. */
typedef struct JumpTable {
    uint64_t address;
    uint64_t base; /* what is added to a signed entry of 4 bytes; 0 for pointers of 8 */
    uint32_t entry_size, count;
    /* Instructions. Those that yield the address are all whose `target`, or in position-dependent
     * code whose `displacement` or `immediate`, equals it. */
    uint32_t load, jump;
} JumpTable;

/* Why the control flow is not known for certain. */
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_UNDECODABLE,   /* some bytes are no instruction; those from there on are missing */
    DOUBT_OVERLAP,       /* control goes into the middle of an instruction */
    DOUBT_INDIRECT_JUMP, /* one that is neither through a known table nor a tail call */
    DOUBT_LABELS,        /* addresses of its blocks are data, as for a computed goto */
    DOUBT_ENTERED,       /* it has entries other than its start */
    DOUBT_UNWIND         /* its LSDA is malformed, or lands outside it */
} Doubt;

typedef struct Function {
    uint64_t address;
    const char *name; /* NULL without a symbol; mangled, and may hold any bytes */
    LIST(Part) parts; /* the entry's comes first */
    /* Part by part, each by address. A function that starts with a jump to another is that jump
     * alone, whatever bytes follow it. */
    LIST(Instruction) instructions;
    LIST(Block) blocks; /* the entry is block 0; none if nothing was decoded */
    LIST(Edge) edges;
    uint32_t *entries; /* indices of edges, grouped by the block that they lead to */
    LIST(JumpTable) tables;
    Doubt doubt;
    bool never_returns;
} Function;

/* The instruction that starts at `address`, or NO_INDEX. */
uint32_t function_instruction_at(const Function *function, uint64_t address);

/* The block that holds an instruction. */
uint32_t function_block_of(const Function *function, uint32_t instruction);

/* The block that starts at `address`, or NO_INDEX. */
uint32_t function_block_at(const Function *function, uint64_t address);

/* Whether any part covers the address. */
bool function_holds(const Function *function, uint64_t address);

static inline uint64_t function_block_address(const Function *function, uint32_t block) {
    return function->instructions.items[function->blocks.items[block].first].address;
}

static inline const Instruction *function_block_end(const Function *function, uint32_t block) {
    const Block *at = &function->blocks.items[block];
    return &function->instructions.items[at->first + at->count - 1];
}

/* Where an entry leads, or 0 if the file does not hold it. */
uint64_t jump_table_target(const Image *image, const JumpTable *table, uint32_t entry);

/* A phrase for people, such as "an indirect jump has unknown targets". */
const char *doubt_text(Doubt doubt);

void function_free(Function *function);

#endif
