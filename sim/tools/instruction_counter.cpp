#include "sim/tools/instruction_counter.h"

#include <bit>
#include <map>

#include "sim/exec/warp.h"

namespace softwarp::tools {
namespace {

class Counting final : public exec::Observer {
 public:
  Counting(const ir::Kernel& kernel, InstructionCounter::Tally& tally) : kernel_(kernel), tally_(tally) {}

  void on_instruction(const exec::Warp& warp, const ir::Instruction& instruction,
                      exec::LaneMask active) override {
    const ir::Function* function = warp.frame().routine->function;
    tally_[function - kernel_.functions.data()][&instruction - function->code.data()] +=
        {1, active == exec::kAllLanes ? exec::kLanes : static_cast<uint64_t>(std::popcount(active))};
  }

 private:
  const ir::Kernel& kernel_;
  InstructionCounter::Tally& tally_;
};

}  // namespace

std::unique_ptr<exec::Observer> InstructionCounter::make_observer() {
  const std::scoped_lock lock(mutex_);
  Tally& tally = tallies_.emplace_back();
  for (const ir::Function& function : kernel_.functions) tally.emplace_back(function.code.size());
  return std::make_unique<Counting>(kernel_, tally);
}

void InstructionCounter::add_to(report::LaunchProfile& profile) const {
  std::map<std::pair<std::string_view, uint32_t>, report::InstructionCounts> by_line;
  for (size_t function = 0; function < kernel_.functions.size(); ++function) {
    const std::vector<ir::Instruction>& code = kernel_.functions[function].code;
    for (size_t i = 0; i < code.size(); ++i) {
      report::InstructionCounts counts;
      for (const Tally& tally : tallies_) counts += tally[function][i];
      profile.instructions += counts;
      const ir::SourceLocation& location = code[i].location;
      if (counts.warp != 0 && location.source_line != 0)
        by_line[{kernel_.files[location.source_file], location.source_line}] += counts;
    }
  }
  for (const auto& [place, counts] : by_line)
    profile.lines.push_back({std::string(place.first), place.second, counts});
}

}  // namespace softwarp::tools
