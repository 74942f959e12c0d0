#include "sim/report/profile.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

double ratio(uint64_t a, uint64_t b) { return b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b); }

// "2 2 1 1" for a few SMs, "9 on 16 SMs, 8 on 92 SMs" for many.
std::string describe_blocks(const std::vector<uint64_t>& blocks_per_sm) {
  constexpr size_t kFew = 16;
  std::vector<std::string> parts;
  const bool few = blocks_per_sm.size() <= kFew;
  for (size_t i = 0, run = 1; i < blocks_per_sm.size(); ++i, ++run) {
    if (few) {
      parts.push_back(text("{}", blocks_per_sm[i]));
    } else if (i + 1 == blocks_per_sm.size() || blocks_per_sm[i + 1] != blocks_per_sm[i]) {
      parts.push_back(text("{} on {} SMs", blocks_per_sm[i], run));
      run = 0;
    }
  }
  return join(parts, few ? " " : ", ");
}

}  // namespace

std::string to_summary(const device::Profile& device, const LaunchProfile& launch) {
  const InstructionCounts& counts = launch.instructions;
  std::string summary = text("{} on {}, grid {}, block {}", launch.kernel, device.name, describe(launch.grid),
                             describe(launch.block));
  const auto add = [&](std::string_view name, const auto& value) {
    summary += text("\n  {:<21}{}", name, value);
  };
  if (launch.timing) add("cycles:", launch.timing->cycles);
  add("warp instructions:", counts.warp);
  add("thread instructions:", counts.thread);
  add("active lanes:", text("{:.1f} of {}", ratio(counts.thread, counts.warp), device.warp_size));
  if (launch.timing) {
    add("throughput:",
        text("{:.3f} warp instructions and {:.2f} thread instructions a cycle",
             ratio(counts.warp, launch.timing->cycles), ratio(counts.thread, launch.timing->cycles)));
    add("blocks per SM:", describe_blocks(launch.timing->blocks_per_sm));
  } else if (!device.has_timing()) {
    summary +=
        text("\n  ({} has no timing model, so there are no cycles; --device toy has one)", device.name);
  }
  return summary;
}

}  // namespace softwarp::report
