#include "cli/kernel/kernel_arguments.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "cli/kernel/flat_memory.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::cli {
namespace {

std::optional<uint64_t> bits_of(const ir::Parameter& parameter, std::string_view value, uint64_t base) {
  if (parameter.type == ir::Type::F32 || parameter.type == ir::Type::F64) {
    const std::optional<double> real = parse_real(value);
    if (!real) return std::nullopt;
    return parameter.size == 8 ? std::bit_cast<uint64_t>(*real)
                               : std::bit_cast<uint32_t>(static_cast<float>(*real));
  }
  const bool is_marked = value.starts_with('@') && parameter.size == 8;
  const std::optional<int64_t> number = parse_integer(value.substr(is_marked ? 1 : 0));
  if (!number) return std::nullopt;
  if (is_marked || parameter.is_pointer) {
    return *number >= 0 && *number < FlatMemory::kWords ? std::optional(base + (*number * 4)) : std::nullopt;
  }
  const int64_t limit = int64_t{1} << std::min(8 * parameter.size, 62U);
  return parameter.size == 8 || (*number >= -limit / 2 && *number < limit) ? std::optional<uint64_t>(*number)
                                                                           : std::nullopt;
}

}  // namespace

std::vector<std::byte> pack_arguments(const ir::Kernel& kernel, std::span<const std::string> options,
                                      uint64_t base) {
  std::vector<std::string> names;
  names.reserve(kernel.parameters.size());
  for (const ir::Parameter& parameter : kernel.parameters) names.push_back(lower_case(parameter.name));
  const std::string expected = names.empty() ? text("{} has no parameters", kernel.name)
                                             : text("{} takes {}", kernel.name, join(names, ", "));

  std::vector<std::byte> bytes(kernel.parameter_size);
  std::vector<bool> given(names.size());
  for (const std::string_view option : options) {
    const size_t equals = option.find('=');
    const size_t index =
        equals == std::string_view::npos
            ? std::ranges::find(given, false) - given.begin()
            : std::ranges::find(names, lower_case(trim(option.substr(0, equals)))) - names.begin();
    if (index == names.size() || given[index])
      throw InputError(text("--arg {} has no parameter to go to: {}", option, expected));
    given[index] = true;

    const ir::Parameter& parameter = kernel.parameters[index];
    if (parameter.size != ir::size_of(parameter.type) || parameter.size > 8) {
      throw InputError(text("{} is a structure, which only a host program can pass", parameter.name));
    }
    const std::optional<uint64_t> bits = bits_of(parameter, trim(option.substr(equals + 1)), base);
    if (!bits) {
      throw InputError(text("--arg {}: {} needs {}", option, parameter.name,
                            parameter.is_pointer ? "the address of a word"
                                                 : text("a value of type {}", ir::name_of(parameter.type))));
    }
    std::memcpy(&bytes[parameter.offset], &*bits, parameter.size);
  }
  if (const auto missing = std::ranges::find(given, false); missing != given.end()) {
    throw InputError(
        text("no value for {0}: {1}; add --arg {0}=VALUE", names[missing - given.begin()], expected));
  }
  return bytes;
}

}  // namespace softwarp::cli
