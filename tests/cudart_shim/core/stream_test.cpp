// The rules are those of "Stream synchronization behavior" in the CUDA Runtime API manual.
#include <gmock/gmock.h>

#include "tests/cudart_shim/core/parts.h"

namespace softwarp::test {
namespace {

using Kind = core::Stream::Kind;

class Streams : public testing::Test {
 protected:
  std::shared_ptr<core::Stream> make(Kind kind, int device = 0) {
    return std::make_shared<core::Stream>(platform.device(device), kind);
  }

  // 'a' is held up in `first` while 'b' goes into `second`. Gives the order in which they ran.
  std::string race(core::Stream& first, core::Stream& second, bool second_may_pass) {
    Trace trace;
    first.run_later(trace.note_when_open('a'));
    second.run_later(trace.note('b'));
    if (second_may_pass) second.synchronize();
    EXPECT_EQ(second.is_idle(), second_may_pass);
    trace.open();
    first.synchronize();
    second.synchronize();
    return trace.letters();
  }

  core::Platform& platform = make_platform();
  std::shared_ptr<core::Stream> legacy = platform.device(0).legacy_stream();
};

TEST_F(Streams, OneStreamKeepsItsOrder) {
  const auto stream = make(Kind::NonBlocking);
  EXPECT_EQ(race(*stream, *stream, false), "ab");
}

TEST_F(Streams, TheLegacyStreamAndBlockingStreamsWaitForEachOther) {
  EXPECT_EQ(race(*make(Kind::Blocking), *legacy, false), "ab");
  EXPECT_EQ(race(*legacy, *make(Kind::Blocking), false), "ab");
}

TEST_F(Streams, AllOthersAreIndependent) {
  EXPECT_EQ(race(*make(Kind::Blocking), *make(Kind::Blocking), true), "ba");
  EXPECT_EQ(race(*legacy, *make(Kind::NonBlocking), true), "ba");
  EXPECT_EQ(race(*make(Kind::NonBlocking), *legacy, true), "ba");
  EXPECT_EQ(race(*legacy, *make(Kind::Blocking, 1), true), "ba");
}

TEST_F(Streams, AWaitIsForTheRecordThatWasLatestThen) {
  const auto producer = make(Kind::NonBlocking);
  const auto consumer = make(Kind::NonBlocking);
  core::Event event(platform.device(0), false);
  Trace trace;
  producer->run_later(trace.note_when_open('p'));
  event.record(*producer);
  consumer->wait_for(event);
  event.record(*make(Kind::NonBlocking));
  EXPECT_TRUE(event.has_happened());
  consumer->run_later(trace.note('c'));
  trace.open();
  consumer->synchronize();
  EXPECT_EQ(trace.letters(), "pc");
}

TEST_F(Streams, AFailureShowsAtTheNextWaitAndStaysUntilAReset) {
  core::Device& device = platform.device(0);
  device.fail(core::Status::IllegalAddress);
  EXPECT_EQ(device.known_failure(), core::Status::Ok);
  EXPECT_EQ(status_of([&] { legacy->synchronize(); }), core::Status::IllegalAddress);
  EXPECT_EQ(device.known_failure(), core::Status::IllegalAddress);
  EXPECT_EQ(status_of([&] { platform.device(1).synchronize(); }), core::Status::Ok);
  platform.contexts().reset(device);
  EXPECT_EQ(status_of([&] { legacy->synchronize(); }), core::Status::Ok);
}

}  // namespace
}  // namespace softwarp::test
