// The rows of the opcode table for tensor cores, asynchronous copies and clusters. opcodes.inc includes them.
#define LAYOUT " row|col"
#define WMMA_SHAPE " m16n16k16|m8n32k16|m32n8k16"
#define WMMA_SPACE " sync aligned? global|shared|shared::cta?"
#define WMMA_ACCUMULATOR(m)                                                                      \
  m LAYOUT WMMA_SPACE WMMA_SHAPE " f16|f32|s32@72;" m LAYOUT WMMA_SPACE " m16n16k8@80 f32;" m LAYOUT \
      WMMA_SPACE " m8n8k4@80 f64;" m LAYOUT WMMA_SPACE " m8n8k32@75|m8n8k128@75 s32"
#define WMMA_SUB_BYTE(m) m WMMA_SPACE " m8n8k32@75 u4|s4;" m WMMA_SPACE " m8n8k128@75 b1"
#define WMMA "wmma@70 mma sync aligned?"
#define MMA "mma@70 sync aligned row col"
#define SPARSE "mma@80 sp|sp::ordered_metadata sync aligned row col"
#define WGMMA "wgmma@90a mma_async sync aligned"
#define FP8 " e4m3@89|e5m2@89"
#define WGMMA_TYPES(m, k16, k8, k32)                                                             \
  m k16 " f16|f32 f16 f16;" m k16 " f32 bf16 bf16;" m k8 " f32 tf32 tf32;" m k32 " f16|f32" FP8 FP8 \
    ";" m k32 " s32 u8|s8 u8|s8 satfinite?"
#define RANK " 1d|2d|3d|4d|5d"
#define OWN_SHARED " shared|shared::cta"
#define SIGNALS " mbarrier::complete_tx::bytes"
#define INTO_SHARED " shared::cta|shared::cluster global" SIGNALS " multicast::cluster? L2::cache_hint?"
#define INTO_GLOBAL " global shared::cta bulk_group L2::cache_hint?"
#define INTO_CLUSTER " shared::cluster shared::cta" SIGNALS
#define INTEGER_REDUCTIONS(m) m " add u32|s32|u64;" m " min|max u32|s32;" m " inc|dec u32;" m " and|or|xor b32"
#define MBARRIER_SCOPE " cta|cluster@90? b64"

// Products. matrix.h has their operands.
OPCODE(Mma, Tensor, "...",
       "mma@70 sync aligned m8n8k4" LAYOUT LAYOUT " f16|f32 f16 f16 f16|f32"
       "; " MMA " m16n8k8@75|m16n8k16@80 f16|f32 f16 f16 f16|f32"
       "; " MMA " m16n8k8|m16n8k16 f32 bf16@80 bf16 f32"
       "; " MMA " m16n8k4|m16n8k8 f32 tf32@80 tf32 f32"
       "; " MMA " m16n8k16|m16n8k32 f16|f32" FP8 FP8 " f16|f32"
       "; " MMA " m8n8k4@80|m16n8k4@90|m16n8k8@90|m16n8k16@90 f64 f64 f64 f64 " ROUND "?"
       "; " MMA " m8n8k16@75|m16n8k16@80|m16n8k32@80 s32 u8|s8 u8|s8 s32 satfinite?"
       "; " MMA " m8n8k32@75|m16n8k32@80|m16n8k64@80 s32 u4|s4 u4|s4 s32 satfinite?"
       "; " MMA " m8n8k128@75|m16n8k128@80|m16n8k256@80 s32 b1 b1 s32 xor|and@80 popc"
       "; " SPARSE " m16n8k16|m16n8k32 f16|f32 f16 f16 f16|f32"
       "; " SPARSE " m16n8k16|m16n8k32 f32 bf16 bf16 f32"
       "; " SPARSE " m16n8k8|m16n8k16 f32 tf32 tf32 f32"
       "; " SPARSE " m16n8k64 f32" FP8 FP8 " f32"
       "; " SPARSE " m16n8k32|m16n8k64 s32 u8|s8 u8|s8 s32 satfinite?"
       "; " SPARSE " m16n8k64|m16n8k128 s32 u4|s4 u4|s4 s32 satfinite?"
       "; " WMMA LAYOUT LAYOUT WMMA_SHAPE " f16|f32 f16|f32"
       "; " WMMA LAYOUT LAYOUT WMMA_SHAPE " f32 bf16@80 bf16 f32"
       "; " WMMA LAYOUT LAYOUT WMMA_SHAPE " s32@72 u8|s8 u8|s8 s32 satfinite?"
       "; " WMMA LAYOUT LAYOUT " m16n16k8@80 f32 tf32 tf32 f32"
       "; " WMMA LAYOUT LAYOUT " m8n8k4@80 f64 f64 f64 f64 " ROUND "?"
       "; " WMMA " row col m8n8k32@75 s32 u4|s4 u4|s4 s32 satfinite?"
       "; " WMMA " row col m8n8k128@75 s32 b1 b1 s32 xor|and@80 popc")
OPCODE(Wgmma, Tensor, "...",
       WGMMA_TYPES(WGMMA, " m64n*k16", " m64n*k8", " m64n*k32") "; " WGMMA " m64n*k256 s32 b1 b1 and popc; "
       WGMMA_TYPES(WGMMA " sp", " m64n*k32", " m64n*k16", " m64n*k64"))
// A fragment's last source is its stride, in elements.
OPCODE(FragmentLoad, Memory, "...",
       "wmma@70 load a|b" LAYOUT WMMA_SPACE WMMA_SHAPE " f16|bf16@80|u8@72|s8@72"
       "; wmma load a|b" LAYOUT WMMA_SPACE " m16n16k8@80 tf32; wmma load a|b" LAYOUT WMMA_SPACE " m8n8k4@80 f64; "
       WMMA_SUB_BYTE("wmma load a row") "; " WMMA_SUB_BYTE("wmma load b col") "; " WMMA_ACCUMULATOR("wmma@70 load c"))
OPCODE(FragmentStore, Memory, "...", WMMA_ACCUMULATOR("wmma@70 store d"))
OPCODE(LoadMatrix, Memory, "U* = A", "ldmatrix@75 sync aligned m8n8 x1|x2|x4 trans?" OWN_SHARED "? b16")
OPCODE(StoreMatrix, Memory, "= A U*", "stmatrix@90 sync aligned m8n8 x1|x2|x4 trans?" OWN_SHARED "? b16")
OPCODE(MoveMatrix, Integer, "U = U", "movmatrix@75 sync aligned m8n8 trans b16")

// Its sources are the destination, the origin and how many bytes to read. The rest of the vector is zeroed.
OPCODE(CopyAsync, Memory, "...",
       "cp@80 async ca|cg" OWN_SHARED " global L2::cache_hint? L2::64B|L2::128B|L2::256B?")
// Bulk copies from global memory, to it, and to another block. bulk_operands.h has their operands.
OPCODE(BulkLoad, Memory, "...",
       "cp@90 async bulk" INTO_SHARED "; cp@90 async bulk tensor" RANK " tile?" INTO_SHARED)
OPCODE(BulkStore, Memory, "...",
       "cp@90 async bulk" INTO_GLOBAL "; cp@90 async bulk tensor" RANK " tile?" INTO_GLOBAL
       "; cp@90 reduce async bulk tensor" RANK " tile?" INTO_GLOBAL " add|min|max|inc|dec|and|or|xor"
       "; cp@90 reduce async bulk" INTO_GLOBAL " add u32|s32|u64|f32|f64"
       "; cp@90 reduce async bulk" INTO_GLOBAL " add noftz f16|bf16"
       "; cp@90 reduce async bulk" INTO_GLOBAL " min|max " INT_32_64 "|f16|bf16"
       "; cp@90 reduce async bulk" INTO_GLOBAL " inc|dec u32"
       "; cp@90 reduce async bulk" INTO_GLOBAL " and|or|xor b32|b64")
OPCODE(BulkSend, Memory, "...",
       "cp@90 async bulk" INTO_CLUSTER "; " INTEGER_REDUCTIONS("cp@90 reduce async bulk" INTO_CLUSTER))
// The front end makes a Prefetch of the first, and a Store or Red with an MbarrierTransact of the others.
OPCODE(BulkPrefetch, Memory, "...",
       "cp@90 async bulk prefetch L2 global L2::cache_hint?"
       "; cp@90 async bulk prefetch tensor" RANK " L2 global tile? L2::cache_hint?")
OPCODE(StoreAsync, Memory, "...",
       "st@90 async weak|cluster? shared::cluster?" SIGNALS " v2|v4? b32|b64|f32|f64|" INT_32_64)
OPCODE(RedAsync, Memory, "...", INTEGER_REDUCTIONS("red@90 async relaxed cluster shared::cluster?" SIGNALS))
// The middle source is the dimension.
OPCODE(TensorMapReplace, Memory, "= A U? T",
       "tensormap@90a replace tile global_address|global_stride global|shared::cta? b1024 b64"
       "; tensormap@90a replace tile rank|box_dim|global_dim|element_stride|elemtype|swizzle_mode|fill_mode"
       "|interleave_layout global|shared::cta? b1024 b32")
OPCODE(TensorMapCopy, Memory, "...",
       "tensormap@90 cp_fenceproxy global shared::cta tensormap::generic release " SCOPE " sync aligned")

// Copies and products are complete as soon as they are issued, so most of these only matter to the tools.
OPCODE(CopyCommit, Sync, "=", "cp@80 async bulk@90? commit_group")
OPCODE(CopyWait, Sync, "= U?", "cp@80 async wait_group|wait_all; cp@90 async bulk wait_group read?")
OPCODE(CopyArrive, Sync, "= A", "cp@80 async mbarrier arrive noinc?" OWN_SHARED "? b64")
OPCODE(WgmmaCommit, Sync, "=", "wgmma@90a commit_group sync aligned")
OPCODE(WgmmaWait, Sync, "= U", "wgmma@90a wait_group sync aligned")
OPCODE(ProxyFence, Sync, "=",
       "wgmma@90a fence sync aligned; fence@90 proxy async global|shared::cta|shared::cluster?"
       "; fence@90 mbarrier_init release cluster; fence@90 proxy tensormap::generic release " SCOPE
       "; fence@90 proxy async::generic acquire sync_restrict::shared::cluster cluster"
       "; fence@90 proxy async::generic release sync_restrict::shared::cta cluster"
       "; fence@90 acquire sync_restrict::shared::cluster cluster; fence@90 release sync_restrict::shared::cta cluster")
OPCODE(SetMaxRegisters, Sync, "= U", "setmaxnreg@90a inc|dec sync aligned u32")

OPCODE(MbarrierInit, Sync, "= A U", "mbarrier@80 init" OWN_SHARED "? b64")
OPCODE(MbarrierInvalidate, Sync, "= A", "mbarrier@80 inval" OWN_SHARED "? b64")
// The front end gives an arrival without a count its 1.
OPCODE(MbarrierArrive, Sync, "T = A U",
       "mbarrier@80 arrive|arrive_drop expect_tx@90|noComplete? release|relaxed@90? " SHARED "?" MBARRIER_SCOPE)
OPCODE(MbarrierTransact, Sync, "= A U", "mbarrier@90 expect_tx|complete_tx relaxed? " SHARED "?" MBARRIER_SCOPE)
OPCODE(MbarrierTest, Sync, "P = A T U?",
       "mbarrier@80 test_wait|try_wait@90 parity? acquire|relaxed@90?" OWN_SHARED "?" MBARRIER_SCOPE)
OPCODE(MbarrierPending, Integer, "U = T", "mbarrier@80 pending_count b64")

OPCODE(ClusterArrive, Sync, "=", "barrier@90 cluster arrive release|relaxed? aligned?")
OPCODE(ClusterWait, Sync, "=", "barrier@90 cluster wait acquire? aligned?")
OPCODE(MapToBlock, Integer, "T = T U", "mapa@90 shared::cluster? u32|u64")
OPCODE(BlockOfAddress, Integer, "U = T", "getctarank@90 shared::cluster? u32|u64")

#undef LAYOUT
#undef WMMA_SHAPE
#undef WMMA_SPACE
#undef WMMA_ACCUMULATOR
#undef WMMA_SUB_BYTE
#undef WMMA
#undef MMA
#undef SPARSE
#undef WGMMA
#undef FP8
#undef WGMMA_TYPES
#undef RANK
#undef OWN_SHARED
#undef SIGNALS
#undef INTO_SHARED
#undef INTO_GLOBAL
#undef INTO_CLUSTER
#undef INTEGER_REDUCTIONS
#undef MBARRIER_SCOPE
