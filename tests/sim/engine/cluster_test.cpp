// Clusters: their barrier, and each other's shared memory.
#include <gmock/gmock.h>

#include "support/text.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

using testing::HasSubstr;

constexpr const char* kSync = "barrier.cluster.arrive; barrier.cluster.wait;";
constexpr uint32_t kClusterBlocks = 4, kClusterThreads = 64;

// In three clusters, with and without timing. %r1 is the block's rank, %r2 the next, and %r3 the address of
// the thread's own shared word, which starts as its number in the grid. `expected` is for what %r9 holds at
// the end.
void expect_in_clusters(const std::string& code,
                        const std::function<int(int thread, int next_blocks_thread)>& expected) {
  for (const bool timed : {false, true}) {
    Machine machine({"sms=9"}, "h100");
    machine.cluster = {kClusterBlocks};
    machine.timed = timed;
    machine.threads = 2;
    const Outcome outcome = machine.run_ptx(
        text(R"(mov.u32 %r1, %cluster_ctarank; add.u32 %r2, %r1, 1; rem.u32 %r2, %r2, 4; mov.u32 %r3, tile;
        mad.lo.u32 %r3, %tid.x, 4, %r3; st.shared.u32 [%r3], %r0; setp.eq.u32 %p0, %tid.x, 0;
        @%p0 mbarrier.init.shared.b64 [bar], 1; fence.mbarrier_init.release.cluster;
        {0} {1} {0} st.u32 [%own], %r9;)",
             kSync, code),
        {3 * kClusterBlocks}, {kClusterThreads},
        ".shared .align 128 .b8 tile[512]; .shared .align 8 .b64 bar;");
    ASSERT_EQ(outcome.message(), "");
    for (int i = 0; i < 3 * 256; ++i)
      ASSERT_EQ(machine.memory()[i], expected(i, (i / 256 * 256) + ((i + 64) % 256))) << i;
  }
}

int previous_of(int thread) { return (thread / 256 * 256) + ((thread + 192) % 256); }

std::string await_bytes(int bytes) {
  return text(
      "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], {};"
      "wait: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p1, [bar], 0; @!%p1 bra wait;",
      bytes);
}

TEST(Clusters, BlocksReadWriteAndUpdateEachOthersSharedMemory) {
  expect_in_clusters("mapa.shared::cluster.u32 %r4, %r3, %r2; ld.shared::cluster.u32 %r9, [%r4];",
                     [](int, int next) { return next; });
  expect_in_clusters(
      text("cvt.u64.u32 %d1, %r3; cvta.shared.u64 %d1, %d1; mapa.u64 %d1, %d1, %r2; st.u32 [%d1+256], %r0; {}"
           "ld.shared.u32 %r9, [%r3+256];",
           kSync),
      [](int own, int) { return previous_of(own); });
  expect_in_clusters(text("mapa.shared::cluster.u32 %r4, tile+256, 2; red.shared::cluster.add.u32 [%r4], 1; "
                          "{} ld.shared::cluster.u32 %r9, [%r4];",
                          kSync),
                     [](int, int) { return 256; });
}

TEST(Clusters, AnAddressKnowsItsBlock) {
  expect_in_clusters(R"(cvta.shared.u64 %d1, tile; mapa.u64 %d2, %d1, 1; getctarank.u64 %r4, %d2;
    getctarank.shared::cluster.u32 %r5, %r3; mad.lo.u32 %r9, %r4, 10, %r5;
    isspacep.shared %p1, %d2; @%p1 add.u32 %r9, %r9, 100; isspacep.shared::cluster %p1, %d2; @%p1 add.u32 %r9, %r9, 1000;
    mov.pred %p1, %is_explicit_cluster; @%p1 add.u32 %r9, %r9, 10000;)",
                     [](int own, int) { return 11010 + (own / 64 % 4) + (own / 64 % 4 == 1 ? 100 : 0); });
}

TEST(Clusters, AsynchronousStoresAndCopiesSignalTheOtherBlock) {
  const std::string map = "mapa.shared::cluster.u32 %r4, %r3, %r2; mapa.shared::cluster.u32 %r5, bar, %r2;";
  const std::string finish = await_bytes(256) + "ld.shared.u32 %r9, [%r3+256];";
  for (const std::string send :
       {"st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r4+256], %r0, [%r5];",
        "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%r4+256], %r0, "
        "[%r5];",
        "@%p0 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r4+256], [tile], 256, "
        "[%r5];",
        "@%p0 cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.max.u32 "
        "[%r4+256], [tile], 256, [%r5];"})
    expect_in_clusters(text("{}{}{}", map, send, finish), [](int own, int) { return previous_of(own); });
}

TEST(Clusters, AMulticastReachesTheBlocksOfItsMask) {
  expect_in_clusters(
      text(R"(setp.eq.and.u32 %p2, %r1, 1, %p0; @%p2 st.u32 [%base+8192], 77; fence.proxy.async;
    @%p2 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile+256], [%base+8192], 16, [bar], 13;
    setp.eq.u32 %p3, %r1, 1; @%p3 bra done; {} done: {} ld.shared.u32 %r9, [tile+256];)",
           await_bytes(16), kSync),
      [](int own, int) { return own / 64 % 4 == 1 ? 0 : 77; });
}

TEST(Clusters, TheBarrierTakesLanesFromAnywhereAndSkipsThoseThatExit) {
  expect_in_clusters(
      R"(setp.ge.u32 %p1, %tid.x, 20; setp.eq.or.u32 %p1, %r1, 3, %p1; @%p1 exit;
    mapa.shared::cluster.u32 %r4, %r3, 0; and.b32 %r5, %r0, 1; setp.eq.u32 %p2, %r5, 0; @%p2 bra even;
    red.shared::cluster.add.u32 [%r4+256], 1; barrier.cluster.arrive; bra both;
    even: red.shared::cluster.add.u32 [%r4+256], 2; barrier.cluster.arrive;
    both: barrier.cluster.wait; ld.shared::cluster.u32 %r9, [%r4+256];)",
      [](int own, int) { return own % 64 >= 20 || own / 64 % 4 == 3 ? 0 : 6 - (own % 2 * 3); });
}

TEST(Clusters, ABlockMaySpinOnAnother) {
  expect_in_clusters(R"(mapa.shared::cluster.u32 %r4, tile+256, %r2; setp.eq.u32 %p1, %r1, 3; @%p1 bra go;
    spin: ld.relaxed.cluster.shared::cluster.u32 %r9, [%r4]; setp.eq.u32 %p2, %r9, 0; @%p2 bra spin;
    go: add.u32 %r9, %r9, 1; st.relaxed.cluster.shared.u32 [tile+256], %r9;)",
                     [](int own, int) { return 4 - (own / 64 % 4); });
}

TEST(Clusters, MistakesAreNamed) {
  for (const bool timed : {false, true}) {
    Machine machine({}, "h100");
    machine.cluster = {2};
    machine.timed = timed;
    const auto message = [&](const std::string& code) {
      return machine.run_ptx(code, {2}, {64}, ".shared .align 8 .b8 tile[256];").message();
    };
    EXPECT_THAT(message("mapa.shared::cluster.u32 %r1, tile, 2; st.shared::cluster.u32 [%r1], 0;"),
                HasSubstr("of rank 2, in a cluster of 2"));
    EXPECT_THAT(
        message("setp.eq.u32 %p1, %r0, 127; @%p1 bar.sync 1; barrier.cluster.arrive; barrier.cluster.wait;"),
        testing::AllOf(HasSubstr("thread (0,0,0) of block (0,0,0) and 95 more wait at the cluster's barrier"),
                       HasSubstr("thread (63,0,0) of block (1,0,0) waits at barrier 1 for the whole block")));
  }
}

}  // namespace
}  // namespace softwarp::test
