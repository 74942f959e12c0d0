#include <nlohmann/json.hpp>

#include "sim/report/profile.h"

namespace softwarp::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

Json metrics_of(const InstructionCounts& counts) {
  return {{"smsp__inst_executed.sum", counts.warp}, {"smsp__thread_inst_executed.sum", counts.thread}};
}

Json launch_json(const device::Profile& device, const LaunchProfile& launch) {
  Json json = {{"kernel", launch.kernel},
               {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
               {"block", {launch.block.x, launch.block.y, launch.block.z}},
               {"metrics", metrics_of(launch.instructions)},
               {"lines", Json::array()}};
  for (const LaunchProfile::Line& line : launch.lines) {
    json["lines"].push_back(
        {{"file", line.file}, {"line", line.line}, {"metrics", metrics_of(line.instructions)}});
  }
  if (!launch.timing) return json;

  const auto cycles = static_cast<double>(launch.timing->cycles);
  const auto per_cycle = [&](uint64_t count) {
    return cycles == 0 ? 0 : static_cast<double>(count) / cycles;
  };
  json["metrics"].update({{"sm__cycles_elapsed.max", launch.timing->cycles},
                          {"gpu__time_duration.sum", cycles * 1000 / static_cast<double>(device.clock_mhz)},
                          {"softwarp__warp_inst_per_cycle", per_cycle(launch.instructions.warp)},
                          {"softwarp__thread_inst_per_cycle", per_cycle(launch.instructions.thread)}});
  json["blocks_per_sm"] = launch.timing->blocks_per_sm;
  return json;
}

}  // namespace

std::string to_json(const device::Profile& device, std::span<const LaunchProfile> launches) {
  Json json = {{"format", kFormat}, {"device", device.name}, {"launches", Json::array()}};
  for (const LaunchProfile& launch : launches) json["launches"].push_back(launch_json(device, launch));
  // A file's name need not be valid UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace softwarp::report
