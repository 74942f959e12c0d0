#include "cli/kernel/flat_memory.h"

#include <bit>
#include <limits>

#include "frontend/isa/constants.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::cli {
namespace {

uint64_t allocate_words(memory::AddressSpace& memory) {
  const auto allocation = memory.allocate({.size = FlatMemory::kWords * 4});
  if (!allocation) throw InputError("there is no room for the kernel's memory");
  if (memory.watcher()) memory.watcher()->on_write(allocation->address, allocation->size, 0);  // it is zeroed
  return allocation->address;
}

int64_t number_in(std::string_view digits, int64_t least, int64_t most, std::string_view what,
                  std::string_view option) {
  const std::optional<int64_t> number = parse_integer(trim(digits));
  if (!number || *number < least || *number > most) {
    throw InputError(text("{}: {} must be a whole number from {} to {}, not '{}'", option, what, least, most,
                          trim(digits)));
  }
  return *number;
}

}  // namespace

FlatMemory::FlatMemory(memory::AddressSpace& memory)
    : base_(allocate_words(memory)), words_(reinterpret_cast<int32_t*>(memory.backing_of(base_))) {}

void FlatMemory::write(const std::string& option) {
  const std::string where = text("--write {}", option.substr(0, 60));
  const std::vector<std::string_view> sides = split(option, '=');
  if (sides.size() != 2) throw InputError(text("{}: expected ADDR=VALUES, as in 0=1,2,3 or 0=0..127", where));
  int64_t address = number_in(sides[0], 0, kWords - 1, "the address", where);
  const auto append = [&](int64_t value) {
    if (address == kWords) throw InputError(text("{}: memory ends at word {}", where, kWords - 1));
    words_[address++] = static_cast<int32_t>(value);
  };
  const auto word_of = [&](std::string_view digits) {
    return number_in(digits, std::numeric_limits<int32_t>::min(), std::numeric_limits<uint32_t>::max(),
                     "a 32-bit word", where);
  };

  for (const std::string_view item : split(sides[1], ',')) {
    const size_t dots = item.find("..");
    const std::optional<isa::Literal> literal = isa::parse_literal(trim(item));
    if (literal && std::holds_alternative<float>(*literal)) {
      append(std::bit_cast<int32_t>(std::get<float>(*literal)));
      continue;
    }
    const int64_t first = word_of(item.substr(0, dots));
    const int64_t last = dots == std::string_view::npos ? first : word_of(item.substr(dots + 2));
    const int64_t step = first <= last ? 1 : -1;
    for (int64_t value = first; value != last + step; value += step) append(value);
  }
}

FlatMemory::Read FlatMemory::parse_read(const std::string& option) {
  const std::string where = text("--read {}", option);
  const std::vector<std::string_view> parts = split(option, ':');
  const bool as_floats = parts.size() == 3 && lower_case(trim(parts[2])) == "f32";
  if (parts.size() != 2 && !as_floats)
    throw InputError(text("{}: expected ADDR:COUNT or ADDR:COUNT:f32", where));
  const int64_t first = number_in(parts[0], 0, kWords - 1, "the address", where);
  return {first, number_in(parts[1], 0, kWords - first, "the count", where), as_floats};
}

std::string FlatMemory::read(const Read& range) const {
  std::string line;
  for (int64_t address = range.first; address < range.first + range.count; ++address) {
    if (address != range.first) line += ' ';
    line += range.as_floats ? text("{}", std::bit_cast<float>(words_[address])) : text("{}", words_[address]);
  }
  return line;
}

}  // namespace softwarp::cli
