#include "sim/semantics/printf_format.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "support/bits.h"
#include "support/text.h"

namespace softwarp::semantics {
namespace {

constexpr int64_t kWidestField = 1 << 20;
constexpr int kMostArguments = 32;

class Formatter {
 public:
  Formatter(const ThreadMemory& memory, std::string_view format, uint64_t arguments)
      : memory_(memory), rest_(format), next_argument_(arguments) {}

  Formatted run() {
    while (!rest_.empty()) {
      const size_t literal = std::min(rest_.find('%'), rest_.size());
      result_.output += rest_.substr(0, literal);
      rest_.remove_prefix(literal);
      if (!rest_.empty()) convert();
    }
    return result_;
  }

 private:
  std::string_view take_any_of(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take(char character) {
    if (!rest_.starts_with(character)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  uint64_t take_argument(unsigned bytes) {
    next_argument_ = round_up(next_argument_, bytes) + bytes;
    ++result_.arguments;
    result_.record_size += bytes;
    return memory_.read(next_argument_ - bytes, bytes);
  }

  int take_number() {
    const int64_t number = take('*') ? static_cast<int32_t>(take_argument(4))
                                     : parse_integer(take_any_of("0123456789")).value_or(0);
    return static_cast<int>(std::clamp(number, -kWidestField, kWidestField));
  }

  // Reads one %... and hands it to the host's printf, with width and precision as arguments.
  void convert() {
    const std::string_view start = rest_;
    rest_.remove_prefix(1);
    if (result_.arguments >= kMostArguments) {  // the rest come out as they are
      take('%');
      result_.output += '%';
      return;
    }
    const std::string prefix = text("%{}*.*", take_any_of("#+- 0"));
    const int width = take_number();
    const int precision = take('.') ? take_number() : -1;
    const std::string_view size = take_any_of("hlzjt");
    const char conversion = rest_.empty() ? '\0' : rest_[0];
    take(conversion);

    const auto is_one_of = [&](std::string_view set) {
      return set.find(conversion) != std::string_view::npos;
    };
    const auto append = [&](std::string_view length, auto value) {
      const std::string pattern = text("{}{}{}", prefix, length, conversion);
      std::string piece(std::max(std::snprintf(nullptr, 0, pattern.c_str(), width, precision, value), 0),
                        '\0');
      std::snprintf(piece.data(), piece.size() + 1, pattern.c_str(), width, precision, value);
      result_.output += piece;
    };
    if (conversion == '%') {
      result_.output += '%';
    } else if (conversion == 'c') {
      append("", static_cast<int>(take_argument(4)));
    } else if (is_one_of("diouxX") && (size.empty() || size[0] == 'h')) {
      append(size.substr(0, size == "hh" ? 2 : 1), static_cast<int>(take_argument(4)));
    } else if (is_one_of("diouxX")) {
      append("l", take_argument(8));
    } else if (is_one_of("eEfFgGaA")) {
      append("", std::bit_cast<double>(take_argument(8)));
    } else if (conversion == 'p') {
      append("", std::bit_cast<void*>(take_argument(8)));
    } else if (conversion == 's') {
      const uint64_t address = take_argument(8);
      append("", (address ? memory_.read_string(address, precision < 0 ? std::string::npos : precision)
                          : "(null)")
                     .c_str());
    } else {
      result_.output += start.substr(0, start.size() - rest_.size());
    }
  }

  const ThreadMemory& memory_;
  std::string_view rest_;
  uint64_t next_argument_;
  Formatted result_{.output = "", .record_size = 8};
};

}  // namespace

std::string ThreadMemory::read_string(uint64_t address, size_t most) const {
  std::string result;
  while (result.size() < most) {
    const auto character = static_cast<char>(read(address + result.size(), 1));
    if (character == '\0') break;
    result += character;
  }
  return result;
}

Formatted format_device_printf(const ThreadMemory& memory, uint64_t format, uint64_t arguments) {
  if (format == 0) return {"", -1};
  return Formatter(memory, memory.read_string(format), arguments).run();
}

}  // namespace softwarp::semantics
