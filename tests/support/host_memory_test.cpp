// The files follow Linux's documents: proc(5), and the memory controllers of control groups 1 and 2.
#include "support/host/memory.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

namespace softwarp::test {
namespace {

class HostMemoryFiles : public testing::Test {
 protected:
  static constexpr uint64_t kMiB = 1 << 20;

  void SetUp() override {
    put("proc/meminfo", "MemTotal: 8388608 kB\nMemFree: 1024 kB\nMemAvailable: 4194304 kB\n");
  }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void put(const std::string& file, const std::string& contents) const {
    std::filesystem::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << contents;
  }
  void put(const std::string& file, uint64_t mib) const { put(file, std::to_string(mib * kMiB) + '\n'); }

  uint64_t free_mib() const {
    const HostMemory memory = HostMemory::measure(root_);
    return (memory.left + memory.margin()) / kMiB;
  }

 private:
  std::filesystem::path root_ = testing::TempDir() + "host_memory" + std::to_string(getpid());
};

TEST_F(HostMemoryFiles, WithoutAGroupItIsWhatTheHostHas) { EXPECT_EQ(free_mib(), 4096); }

TEST_F(HostMemoryFiles, AGroupAboveOursLimitsItAndCachedFilesGiveWay) {
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", 1000);
  put("sys/fs/cgroup/job/memory.current", 700);
  put("sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file 104857600\n");
  EXPECT_EQ(free_mib(), 400);
}

TEST_F(HostMemoryFiles, AContainerSeesItsGroupOfVersion1AtTheTop) {
  put("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/abc\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", 512);
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", 112);
  EXPECT_EQ(free_mib(), 400);
}

}  // namespace
}  // namespace softwarp::test
