// The opcode table: OPCODE(Name, Unit, "operands", "forms"). Forms follow the PTX ISA manual, chapter 9.7.
//
// Operands: destinations, "=", sources. T and S have the instruction's first and second type, W is twice
// as wide as T, U is 32 bits, Q 64 bits, P a predicate, A an address, L a label. "?" marks an optional
// operand and "*" one that .v2, .v4 or .v8 makes a vector. "..." leaves them to the front end.
//
// Forms are separated by ";". Each is a mnemonic and groups of alternatives, with "?" after an optional
// group. Types must come in the given order, other modifiers in any. A row without forms has no PTX
// spelling: front ends produce it. A word with "@80" needs a target of sm_80 or later, and one with "@90a" exactly
// sm_90a. A "*" in a word stands for a number.

#define INT "u16|u32|u64|s16|s32|s64"
#define INT_32_64 "u32|u64|s32|s64"
#define INT_ALL "u8|u16|u32|u64|s8|s16|s32|s64"
#define BITS "b16|b32|b64"
#define VALUE BITS "|" INT "|f32|f64"
#define HALVES "f16|f16x2|bf16@90|bf16x2@90"
#define ROUND "rn|rz|rm|rp"
#define ROUND_INT "rni|rzi|rmi|rpi"
#define ORDERED "eq|ne|lt|le|gt|ge"
#define COMPARE ORDERED "|equ|neu|ltu|leu|gtu|geu|num|nan"
#define BOOL " and|or|xor?"
#define SCOPE "cta|cluster@90|gpu|sys"
#define SHARED "shared|shared::cta|shared::cluster@90"
#define SPACE "global|const|local|param|param::entry|param::func|" SHARED
#define DATA "b8|b16|b32|b64|b128|f32|f64|" INT_ALL " v2|v4|v8?"
#define CACHE_HINTS                                                                                 \
  " L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate?"           \
  " L2::evict_normal|L2::evict_first|L2::evict_last? L2::cache_hint?"
#define ATOMIC " relaxed|acquire|release|acq_rel? " SCOPE "? global|" SHARED "? L2::cache_hint?"
#define ARITHMETIC(m) \
  m " f32 " ROUND "? ftz? sat?;" m " f64 " ROUND "?;" m " f16|f16x2 rn? ftz? sat?;" m " bf16@90|bf16x2@90 rn?"
#define SIGN(m) m " f32|f16|f16x2 ftz?;" m " f64|bf16@80|bf16x2@80"
#define EXTREME(m) m " f32|f16|f16x2 ftz? NaN? xorsign? abs?;" m " bf16@80|bf16x2@80 NaN? xorsign? abs?;" m " f64"
#define READ_MODIFY_WRITE(m)                                                                        \
  m " and|or|xor b32|b64" ATOMIC ";" m " add|min|max " INT_32_64 ATOMIC ";" m " inc|dec u32" ATOMIC \
  ";" m " add f32 v2@90|v4@90?" ATOMIC ";" m " add f64" ATOMIC ";" m " add|min|max noftz " HALVES " v2@90|v4@90?" ATOMIC \
  ";" m " add|min|max noftz f16|bf16 v8@90" ATOMIC
#define VIDEO_TYPES " u32|s32 u32|s32 u32|s32"
#define VIDEO_SIMD(m) m "2" VIDEO_TYPES " sat|add?;" m "4" VIDEO_TYPES " sat|add?"
#define VIDEO(m) m VIDEO_TYPES " sat? add|min|max?;" VIDEO_SIMD(m)
#define VIDEO_SHIFT(m) m " u32|s32 u32|s32 u32 sat? clamp|wrap add|min|max?"
#define FLAT "1d|2d|3d|a1d|a2d"
#define TEXEL(geometry, coordinate) \
  "tex base|level|grad? " geometry " v4 u32|s32|f16|f32 " coordinate "; tex base|level|grad? " geometry " v2 f16x2 " coordinate
#define OUT_OF_RANGE " trap|clamp|zero"

// Integer arithmetic
OPCODE(Add, Integer, "T = T T", "add " INT "|u16x2@90|s16x2@90; add sat s32")
OPCODE(Sub, Integer, "T = T T", "sub " INT "; sub sat s32")
OPCODE(MulLo, Integer, "T = T T", "mul lo " INT)
OPCODE(MulHi, Integer, "T = T T", "mul hi " INT)
OPCODE(MulWide, Integer, "W = T T", "mul wide u16|u32|s16|s32")
OPCODE(MadLo, Integer, "T = T T T", "mad lo " INT)
OPCODE(MadHi, Integer, "T = T T T", "mad hi " INT "; mad hi sat s32")
OPCODE(MadWide, Integer, "W = T T W", "mad wide u16|u32|s16|s32")
OPCODE(Mul24, Integer, "T = T T", "mul24 lo|hi u32|s32")
OPCODE(Mad24, Integer, "T = T T T", "mad24 lo|hi u32|s32; mad24 hi sat s32")
OPCODE(Sad, Integer, "T = T T T", "sad " INT)
OPCODE(Div, Integer, "T = T T", "div " INT)
OPCODE(Rem, Integer, "T = T T", "rem " INT)
OPCODE(Abs, Integer, "T = T", "abs s16|s32|s64")
OPCODE(Neg, Integer, "T = T", "neg s16|s32|s64")
OPCODE(Min, Integer, "T = T T", "min " INT "|u16x2@90|s16x2@90; min relu@90 s32|s16x2")
OPCODE(Max, Integer, "T = T T", "max " INT "|u16x2@90|s16x2@90; max relu@90 s32|s16x2")
OPCODE(Dp4a, Integer, "U = U U U", "dp4a u32|s32 u32|s32")
OPCODE(Dp2a, Integer, "U = U U U", "dp2a lo|hi u32|s32 u32|s32")
// The front end appends the carry flag to the destinations and to the sources.
OPCODE(AddCarry, Integer, "T = T T", "add cc " INT_32_64 "; addc cc? " INT_32_64)
OPCODE(SubCarry, Integer, "T = T T", "sub cc " INT_32_64 "; subc cc? " INT_32_64)
OPCODE(MadCarry, Integer, "T = T T T", "mad cc lo|hi " INT_32_64 "; madc cc? lo|hi " INT_32_64)
// The byte address of 32-bit word `a` from base `b`; far-off words stay invalid instead of wrapping.
OPCODE(WordAddress, Integer, "Q = Q Q", "")

// Logic and bit fields
OPCODE(And, Integer, "T = T T", "and pred|" BITS)
OPCODE(Or, Integer, "T = T T", "or pred|" BITS)
OPCODE(Xor, Integer, "T = T T", "xor pred|" BITS)
OPCODE(Not, Integer, "T = T", "not pred|" BITS)
OPCODE(Cnot, Integer, "T = T", "cnot " BITS)
OPCODE(Lop3, Integer, "T P? = T T T U P?", "lop3 b32 and|or?")
OPCODE(Shl, Integer, "T = T U", "shl " BITS)
OPCODE(Shr, Integer, "T = T U", "shr " BITS "|" INT)
OPCODE(Shf, Integer, "T = T T U", "shf l|r clamp|wrap b32")
OPCODE(Popc, Integer, "U = T", "popc b32|b64")
OPCODE(Clz, Integer, "U = T", "clz b32|b64")
OPCODE(Bfind, Integer, "U = T", "bfind shiftamt? " INT_32_64)
OPCODE(Fns, Integer, "T = T U U", "fns b32")
OPCODE(Brev, Integer, "T = T", "brev b32|b64")
OPCODE(Bfe, Integer, "T = T U U", "bfe " INT_32_64)
OPCODE(Bfi, Integer, "T = T T U U", "bfi b32|b64")
OPCODE(Szext, Integer, "T = T U", "szext clamp|wrap u32|s32")
OPCODE(Bmsk, Integer, "T = U U", "bmsk clamp|wrap b32")
OPCODE(Prmt, Integer, "T = T T T", "prmt b32 f4e|b4e|rc8|ecl|ecr|rc16?")

// Video. The front end turns the operands' selectors into further sources: see video.h.
OPCODE(VAdd, Integer, "...", VIDEO("vadd"))
OPCODE(VSub, Integer, "...", VIDEO("vsub"))
OPCODE(VAbsDiff, Integer, "...", VIDEO("vabsdiff"))
OPCODE(VMin, Integer, "...", VIDEO("vmin"))
OPCODE(VMax, Integer, "...", VIDEO("vmax"))
OPCODE(VAvrg, Integer, "...", VIDEO_SIMD("vavrg"))
OPCODE(VShl, Integer, "...", VIDEO_SHIFT("vshl"))
OPCODE(VShr, Integer, "...", VIDEO_SHIFT("vshr"))
OPCODE(VMad, Integer, "...", "vmad" VIDEO_TYPES " po? sat? shr7|shr15?")
OPCODE(VSet, Integer, "...",
       "vset u32|s32 u32|s32 " ORDERED " add|min|max?; vset2 u32|s32 u32|s32 " ORDERED
       " add?; vset4 u32|s32 u32|s32 " ORDERED " add?")

// Floating point
OPCODE(FAdd, Float, "T = T T", ARITHMETIC("add"))
OPCODE(FSub, Float, "T = T T", ARITHMETIC("sub"))
OPCODE(FMul, Float, "T = T T", ARITHMETIC("mul"))
OPCODE(Fma, Float, "T = T T T",
       "fma f32 " ROUND " ftz? sat?; fma f64 " ROUND "; mad f32 " ROUND "? ftz? sat?; mad f64 " ROUND
       "?; fma f16|f16x2 rn ftz? sat|relu?; fma bf16@80|bf16x2@80 rn relu?")
OPCODE(FAbs, Float, "T = T", SIGN("abs"))
OPCODE(FNeg, Float, "T = T", SIGN("neg"))
OPCODE(FMin, Float, "T = T T", EXTREME("min"))
OPCODE(FMax, Float, "T = T T", EXTREME("max"))
OPCODE(Copysign, Float, "T = T T", "copysign f32|f64")
OPCODE(FDiv, Special, "T = T T", "div f32 approx|full|" ROUND " ftz?; div f64 " ROUND)
OPCODE(Rcp, Special, "T = T", "rcp f32 approx|" ROUND " ftz?; rcp f64 " ROUND "; rcp f64 approx ftz")
OPCODE(Sqrt, Special, "T = T", "sqrt f32 approx|" ROUND " ftz?; sqrt f64 " ROUND)
OPCODE(Rsqrt, Special, "T = T", "rsqrt f32|f64 approx ftz?")
OPCODE(Sin, Special, "T = T", "sin f32 approx ftz?")
OPCODE(Cos, Special, "T = T", "cos f32 approx ftz?")
OPCODE(Lg2, Special, "T = T", "lg2 f32 approx ftz?")
OPCODE(Ex2, Special, "T = T", "ex2 f32 approx ftz?; ex2 f16|f16x2 approx; ex2 bf16@90|bf16x2@90 approx ftz")
OPCODE(Tanh, Special, "T = T", "tanh f32|" HALVES " approx")

// Comparison and selection. The legalize pass leaves only Setp with one result, Testp and Selp.
OPCODE(Setp, Integer, "P P? = T T P?",
       "setp eq|ne " BITS BOOL "; setp " ORDERED " " INT BOOL "; setp lo|ls|hi|hs u16|u32|u64" BOOL
       "; setp " COMPARE " f32|f16|f16x2 ftz?" BOOL "; setp " COMPARE " f64|bf16@90|bf16x2@90" BOOL)
OPCODE(Set, Integer, "T = S S P?",
       "set eq|ne u32|s32|f32|f16|bf16 " BITS BOOL "; set " ORDERED " u32|s32|f32|f16|bf16 " INT BOOL
       "; set lo|ls|hi|hs u32|s32|f32 u16|u32|u64" BOOL "; set " COMPARE " u32|s32|f32|f16|bf16 f32|f64 ftz?" BOOL
       "; set " COMPARE " u16|s16|u32|s32|f16|bf16 f16|bf16 ftz?" BOOL
       "; set " COMPARE " u32|s32|f16x2|bf16x2 f16x2|bf16x2 ftz?" BOOL)
OPCODE(Testp, Float, "P = T", "testp finite|infinite|number|notanumber|normal|subnormal f32|f64")
OPCODE(Selp, Integer, "T = T T P", "selp " VALUE)
OPCODE(Slct, Integer, "T = T T S", "slct " VALUE " s32; slct " VALUE " f32 ftz?")

// Moves and conversions
OPCODE(Mov, Integer, "T* = T*", "mov pred|b128|" VALUE " v2|v4?")
OPCODE(Pack, Integer, "...", "")
OPCODE(Unpack, Integer, "...", "")
OPCODE(ReadSpecial, Integer, "...", "")
OPCODE(Cvt, Convert, "T = S",
       "cvt " INT_ALL " " INT_ALL " sat?"
       "; cvt " INT_ALL " f16|bf16|f32|f64 " ROUND_INT " ftz? sat?"
       "; cvt f16|bf16|f32|f64 " INT_ALL " " ROUND " ftz? sat?"
       "; cvt f16|bf16|f32|f64 f16|bf16|f32|f64 " ROUND "|" ROUND_INT "? ftz? sat?"
       "; cvt f16|bf16@80|tf32@90 f32 rn|rz relu@80? satfinite?; cvt tf32@80 f32 rna satfinite?")
OPCODE(CvtPair, Convert, "T = S S",
       "cvt@80 f16x2|bf16x2 f32 rn|rz relu? satfinite?; cvt@89 e4m3x2|e5m2x2 f32 rn satfinite relu?")
OPCODE(CvtPacked, Convert, "T = S",
       "cvt@89 e4m3x2|e5m2x2 f16x2 rn satfinite relu?; cvt@89 f16x2 e4m3x2|e5m2x2 rn relu?")
OPCODE(CvtPack, Convert, "U = U U", "cvt pack sat u16|s16 s32")
OPCODE(CvtPackInto, Convert, "U = U U U", "cvt pack sat u8|s8 s32 b32; cvt pack sat u2|s2|u4|s4 s32 b32")
OPCODE(Cvta, Integer, "T = T", "cvta to? " SPACE " u32|u64")
OPCODE(Isspacep, Integer, "P = Q", "isspacep global|const|local|param|param::entry|" SHARED)

// Memory. The last, optional source is a cache policy.
OPCODE(Load, Memory, "T* = A Q?",
       "ld " DATA " " SPACE "? weak|volatile|relaxed|acquire? " SCOPE "? mmio? nc? ca|cg|cs|lu|cv?"
       " L2::64B|L2::128B|L2::256B?" CACHE_HINTS "; ldu " DATA " global?")
OPCODE(Store, Memory, "= A T* Q?",
       "st " DATA " global|local|param|param::func|" SHARED "? weak|volatile|relaxed|release? " SCOPE
       "? mmio? wb|cg|cs|wt?" CACHE_HINTS)
OPCODE(Atom, Memory, "T* = A T* Q?", READ_MODIFY_WRITE("atom") "; atom exch b32|b64|b128@90" ATOMIC)
OPCODE(AtomCas, Memory, "T* = A T* T*", "atom cas b128@90|" BITS ATOMIC)
OPCODE(Red, Memory, "= A T* Q?", READ_MODIFY_WRITE("red"))
OPCODE(Fence, Memory, "=",
       "membar cta|gl|sys; membar proxy alias; fence sc|acq_rel|acquire|release? " SCOPE "; fence proxy alias")
// Hints to the caches. What `discard` leaves is unspecified, so it may be what was there.
OPCODE(Prefetch, Memory, "= A",
       "prefetch global|local? L1|L2|L2::evict_last|L2::evict_normal; prefetchu L1; prefetch@90 const|param? tensormap")
OPCODE(CacheHint, Memory, "= A U",
       "applypriority@80 global? L2::evict_normal; discard@80 global? L2; fence@90 proxy tensormap::generic acquire " SCOPE)
OPCODE(CreatePolicy, Integer, "...",
       "createpolicy@80 range|fractional global? L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged"
       " L2::evict_first|L2::evict_unchanged? b64; createpolicy@80 cvt L2 b64")
OPCODE(Alloca, Integer, "T = T U?", "alloca u32|u64")
OPCODE(StackSave, Integer, "T =", "stacksave u32|u64")
OPCODE(StackRestore, Integer, "= T", "stackrestore u32|u64")

// Textures and surfaces. The front end gives every geometry the same operands: see texture_operands.h.
OPCODE(Tex, Memory, "...", TEXEL(FLAT, "s32|f32") "; " TEXEL("cube|acube", "f32"))
OPCODE(Tld4, Memory, "...", "tld4 r|g|b|a 2d|a2d|cube|acube v4 u32|s32|f32 f32")
OPCODE(Txq, Memory, "T = A U?",
       "txq level? width|height|depth b32; txq normalized_coords|array_size|num_mipmap_levels|num_samples"
       "|filter_mode|addr_mode_0|addr_mode_1|addr_mode_2 b32")
OPCODE(Suld, Memory, "...", "suld b " FLAT " ca|cg|cs|cv? v2|v4? b8|b16|b32|b64" OUT_OF_RANGE)
OPCODE(Sust, Memory, "...",
       "sust b " FLAT " wb|cg|cs|wt? v2|v4? b8|b16|b32|b64" OUT_OF_RANGE "; sust p 1d|2d|3d v2|v4? b32" OUT_OF_RANGE)
OPCODE(Sured, Memory, "...",
       "sured b add|min|max 1d|2d|3d " INT_32_64 OUT_OF_RANGE "; sured b and|or 1d|2d|3d b32" OUT_OF_RANGE
       "; sured p add|min|max|and|or 1d|2d|3d b32" OUT_OF_RANGE "; sured p min|max 1d|2d|3d b64" OUT_OF_RANGE)
OPCODE(Suq, Memory, "T = A U?", "suq width|height|depth|array_size|memory_layout b32")
OPCODE(Istypep, Integer, "P = Q", "istypep texref|samplerref|surfref")

// Synchronisation. A collective's last source is its member mask; without .sync, that is the active lanes.
OPCODE(Barrier, Sync, "= U U?", "bar cta? sync|arrive; barrier cta? sync|arrive aligned?")
OPCODE(BarrierReduce, Sync, "T = U U? P",
       "bar cta? red popc u32; bar cta? red and|or pred; barrier cta? red popc u32 aligned?"
       "; barrier cta? red and|or pred aligned?")
OPCODE(WarpSync, Sync, "= U", "bar warp sync")
OPCODE(Shfl, Sync, "T P? = T U U U", "shfl sync? up|down|bfly|idx b32")
OPCODE(Vote, Sync, "T = P U", "vote sync? all|any|uni pred; vote sync? ballot b32")
OPCODE(Match, Sync, "U P? = T U", "match sync any|all b32|b64")
OPCODE(Redux, Sync, "T = T U", "redux@80 sync add|min|max u32|s32; redux@80 sync and|or|xor b32")
OPCODE(Elect, Sync, "U P? = U", "elect@90 sync")
OPCODE(Activemask, Integer, "T =", "activemask b32")
OPCODE(Nanosleep, Control, "= U", "nanosleep u32")

#include "sim/ir/table/opcodes_tensor.inc"

// Control flow
OPCODE(Branch, Control, "= L", "bra uni?")
OPCODE(BranchIndexed, Control, "...", "brx idx uni?")
OPCODE(Call, Control, "...", "call uni?")
OPCODE(Return, Control, "=", "ret uni?")
OPCODE(Exit, Control, "=", "exit")
OPCODE(Trap, Control, "=", "trap; brkpt")
// A launch starts only after the one before it has ended, which satisfies both forms of griddepcontrol.
OPCODE(Nop, Control, "=", "griddepcontrol@90 launch_dependents|wait")
// There are no performance monitors to tell.
OPCODE(PmEvent, Control, "= U", "pmevent mask?")
// Something we could not read. Executing it is an error; `note` says what it was.
OPCODE(Invalid, Control, "...", "")

#undef INT
#undef INT_32_64
#undef INT_ALL
#undef BITS
#undef VALUE
#undef HALVES
#undef ROUND
#undef ROUND_INT
#undef ORDERED
#undef COMPARE
#undef BOOL
#undef SCOPE
#undef SHARED
#undef SPACE
#undef DATA
#undef CACHE_HINTS
#undef ATOMIC
#undef ARITHMETIC
#undef SIGN
#undef EXTREME
#undef READ_MODIFY_WRITE
#undef VIDEO_TYPES
#undef VIDEO_SIMD
#undef VIDEO
#undef VIDEO_SHIFT
#undef FLAT
#undef TEXEL
#undef OUT_OF_RANGE
