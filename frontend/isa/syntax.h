// Teaching-ISA source as written.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace softwarp::isa {

struct Word {
  std::string text;
  uint32_t line = 0;
  uint32_t offset = 0;  // in bytes from the start of the line
};

// A single word, or several joined by "*".
using OperandSyntax = std::vector<Word>;

struct Line {
  std::vector<Word> labels;
  std::optional<Word> head;  // a mnemonic or a directive
  std::vector<OperandSyntax> operands;
};

// A mistake at a place in the source. The assembler turns it into a message that shows the line.
class SourceError : public std::runtime_error {
 public:
  SourceError(const Word& where, const std::string& message)
      : std::runtime_error(message), line_(where.line), offset_(where.offset) {}
  uint32_t line() const { return line_; }
  uint32_t offset() const { return offset_; }

 private:
  uint32_t line_, offset_;
};

// `source` has "\n" line ends. Throws SourceError.
std::vector<Line> parse(std::string_view source);

}  // namespace softwarp::isa
