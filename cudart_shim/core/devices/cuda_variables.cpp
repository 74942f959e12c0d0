#include "cudart_shim/core/devices/cuda_variables.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "cudart_shim/core/error.h"
#include "support/text.h"

namespace softwarp::core {
namespace {

constexpr std::string_view kUuidPrefix = "GPU-";

// As CUDA reads one: whatever follows the digits is ignored.
std::optional<int64_t> leading_number(std::string_view word) {
  const std::string digits(word);
  char* end = nullptr;
  const int64_t number = std::strtoll(digits.c_str(), &end, 10);
  return end == digits.c_str() ? std::nullopt : std::optional(number);
}

std::optional<bool> switch_named(const char* name) {
  const char* value = std::getenv(name);
  const std::optional<int64_t> number = leading_number(value ? value : "");
  return number ? std::optional(*number != 0) : std::nullopt;
}

// The only one whose UUID starts so.
std::optional<int64_t> gpu_with_uuid(std::string_view start, int gpus) {
  const std::string wanted = lower_case(replace_all(start, "-", ""));
  std::vector<int64_t> matches;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    std::string digits;
    for (const char byte : uuid_of_gpu(gpu)) digits += text("{:02x}", int{byte});
    if (!wanted.empty() && digits.starts_with(wanted)) matches.push_back(gpu);
  }
  return matches.size() == 1 ? std::optional(matches[0]) : std::nullopt;
}

// The list ends before the first entry that names no GPU. A MIG instance is such an entry.
std::vector<int> gpus_in(std::string_view list, int gpus) {
  std::vector<int> visible;
  for (const std::string_view piece : split(list, ',')) {
    const std::string_view entry = trim(piece);
    const std::optional<int64_t> gpu = entry.starts_with(kUuidPrefix)
                                           ? gpu_with_uuid(entry.substr(kUuidPrefix.size()), gpus)
                                           : leading_number(entry);
    if (!gpu || *gpu < 0 || *gpu >= gpus) break;
    if (std::ranges::count(visible, *gpu) != 0)
      throw Error(Status::InvalidDevice, text("CUDA_VISIBLE_DEVICES='{}' names GPU {} twice", list, *gpu));
    visible.push_back(static_cast<int>(*gpu));
  }
  if (!visible.empty()) return visible;
  throw Error(Status::NoDevice,
              text("CUDA_VISIBLE_DEVICES='{}' leaves no GPU visible; softwarp has {}, numbered from 0 "
                   "(--gpus gives more)",
                   list, gpus));
}

}  // namespace

std::string uuid_of_gpu(int number) { return text("{:02}-softwarp-gpu.", number); }

CudaVariables CudaVariables::from_environment(int gpus) {
  CudaVariables variables;
  variables.visible_gpus.resize(gpus);
  std::iota(variables.visible_gpus.begin(), variables.visible_gpus.end(), 0);
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) variables.visible_gpus = gpus_in(list, gpus);
  variables.blocks_launches = switch_named("CUDA_LAUNCH_BLOCKING").value_or(false);
  variables.disables_jit =
      switch_named("CUDA_DISABLE_PTX_JIT").value_or(switch_named("CUDA_DISABLE_JIT").value_or(false));
  const char* loading = std::getenv("CUDA_MODULE_LOADING");
  variables.loads_eagerly = loading && upper_case(loading) == "EAGER";
  return variables;
}

void CudaVariables::require_jit_for(const std::string& kernel) const {
  if (!disables_jit) return;
  throw Error(Status::JitDisabled,
              text("the program has no machine code of {} for this device, and CUDA_DISABLE_PTX_JIT or "
                   "CUDA_DISABLE_JIT forbids using its PTX",
                   demangle(kernel)));
}

}  // namespace softwarp::core
