#include "cli/device_commands.h"

#include <algorithm>
#include <utility>

#include "report/text/occupancy.h"
#include "sim/device/hierarchy.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::cli {

void show_devices(const std::string& name, const std::vector<std::string>& overrides) {
  if (!name.empty()) {
    // The drawing is a comment, so that the output is a device file.
    const device::Profile profile = device::load_profile(name, overrides);
    const std::string drawing = device::draw_hierarchy(profile);
    for (const std::string_view line : split(trim(drawing), '\n')) print_output(text("# {}\n", line));
    print_output("\n" + device::to_toml(profile));
    return;
  }
  for (const std::string& builtin : device::builtin_names()) {
    const device::Profile profile = device::load_profile(builtin);
    const std::string architecture =
        profile.vendor == device::Vendor::Intel ? "" : text("sm_{}", profile.architecture);
    print_output(text("{:<9}{:<28}{:<5}{:>5} {:<10}{:>3} GiB\n", builtin, profile.product, architecture,
                      profile.sms, text("{}s", device::terms_of(profile).sm),
                      (profile.memory_bytes + (1 << 29)) >> 30));
  }
}

void show_occupancy(const OccupancyOptions& options) {
  const device::Profile device = device::load_profile(
      options.device.empty() ? device::builtin_names().front() : options.device, options.overrides);
  const ir::Dim3 size = parse_size("--block", options.block, 1);
  // Each side by itself too, since their product may wrap.
  if (std::cmp_greater(std::max<uint64_t>({size.count(), size.x, size.y, size.z}),
                       device.threads_per_block)) {
    const device::Terms& terms = device::terms_of(device);
    throw InputError(text("--block {}: a {} on {} has at most {} {}s", options.block, terms.block,
                          device.name, device.threads_per_block, terms.thread));
  }
  const device::BlockResources block{static_cast<int64_t>(size.count()), options.registers,
                                     options.shared_bytes};
  if (!options.json.empty()) replace_file(options.json, report::occupancy_json(device, block));
  if (options.json != "/dev/stdout") print_output(report::occupancy_text(device, block));
}

}  // namespace softwarp::cli
