// The operands of the video instructions, with their selectors: PTX ISA 9.7.18.
#include <algorithm>
#include <bit>

#include "frontend/ptx/constant.h"
#include "frontend/ptx/lower/instruction.h"
#include "sim/ir/operands/video.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::ptx {
namespace {

using ir::Operand;
using ir::Type;

// -%r1.b2
struct Selected {
  Expression value;
  std::string selector = {};
  bool negated = false;
};

Selected split_selector(const Expression& written) {
  const bool negated = written.is_operator("-", 1) && !is_constant(written);
  Selected result{.value = negated ? written.items[0] : written, .negated = negated};
  std::string& name = result.value.text;
  const size_t dot = name.rfind('.');
  // A lone letter is a vector's component.
  if (result.value.kind == Expression::Kind::Name && dot != std::string::npos && dot + 2 < name.size()) {
    result.selector = name.substr(dot + 1);
    name.resize(dot);
  }
  return result;
}

void check(bool is_valid, const std::string& selector) {
  if (!is_valid) throw InputError(text("it does not take the selector .{}", selector));
}

bool has_digits_below(const std::string& selector, unsigned limit) {
  return std::ranges::all_of(selector.substr(1),
                             [&](char c) { return static_cast<unsigned>(c - '0') < limit; });
}

uint32_t field_of(const std::string& selector, bool negated) {
  ir::VideoField field{.negated = negated};
  if (!selector.empty()) {
    field.width = selector[0] == 'b' ? 8 : 16;
    check((selector[0] == 'b' || selector[0] == 'h') && selector.size() == 2 &&
              has_digits_below(selector, 32 / field.width),
          selector);
    field.first_bit = (selector[1] - '0') * field.width;
  }
  return std::bit_cast<uint32_t>(field);
}

char letter_for(unsigned elements) { return elements == 2 ? 'h' : 'b'; }

uint32_t mask_of(const std::string& selector, unsigned elements) {
  if (selector.empty()) return (1U << elements) - 1;
  check(selector[0] == letter_for(elements) && has_digits_below(selector, elements), selector);
  uint32_t mask = 0;
  for (const char digit : selector.substr(1)) mask |= 1U << (digit - '0');
  return mask;
}

// The highest element is written first.
uint32_t choices_of(const std::string& selector, unsigned elements, unsigned default_first) {
  check(selector.empty() || (selector[0] == letter_for(elements) && selector.size() == elements + 1 &&
                             has_digits_below(selector, 2 * elements)),
        selector);
  uint32_t choices = 0;
  for (unsigned i = 0; i < elements; ++i) {
    const unsigned choice = selector.empty() ? default_first + i : selector[elements - i] - '0';
    choices |= choice << (i * ir::kVideoSelectorBits);
  }
  return choices;
}

}  // namespace

void InstructionLowering::read_video_operands(ir::Instruction& video, const InstructionSyntax& syntax) {
  const char last = syntax.spelling[syntax.spelling.find('.') - 1];
  const unsigned elements = video.vector = last == '2' || last == '4' ? last - '0' : 1;
  if (video.opcode == ir::Opcode::VSet) {  // its result has no type of its own
    video.third_type = video.second_type;
    video.second_type = video.type;
    video.type = Type::U32;
  }

  require(syntax.operands.size() == 3 || syntax.operands.size() == 4);
  const Selected d = split_selector(syntax.operands[0]);
  const Selected a = split_selector(syntax.operands[1]);
  const Selected b = split_selector(syntax.operands[2]);
  const bool has_c = syntax.operands.size() == 4;
  const Selected c = split_selector(has_c ? syntax.operands[3] : Expression{Expression::Kind::Number, "0"});
  const bool is_mad = video.opcode == ir::Opcode::VMad;
  const bool combines = video.has(ir::Modifier::Add, ir::Modifier::Min, ir::Modifier::Max);
  require(has_c == (elements > 1 || is_mad || combines || !d.selector.empty()) && c.selector.empty() &&
          !d.negated);
  require(elements > 1 || d.selector.empty() || (!is_mad && !combines));
  const bool negates_product = a.negated != b.negated;
  require(is_mad && !video.has(ir::Modifier::PlusOne) ? !(negates_product && c.negated)
                                                      : !(a.negated || b.negated || c.negated),
          "its operands cannot be negated like this");

  video.dests = {operand(d.value, Type::B32, true)};
  for (const Selected* source : {&a, &b, &c})
    video.sources.push_back(operand(source->value, Type::B32, false));
  const auto add_selector = [&](uint32_t bits) {
    video.sources.push_back(Operand::immediate(bits, Type::B32));
  };
  add_selector(elements == 1 ? field_of(d.selector, c.negated) : mask_of(d.selector, elements));
  add_selector(elements == 1 ? field_of(a.selector, a.negated) : choices_of(a.selector, elements, 0));
  add_selector(elements == 1 ? field_of(b.selector, b.negated) : choices_of(b.selector, elements, elements));
}

}  // namespace softwarp::ptx
