#include "sim/ir/verifier.h"

#include <utility>

#include "sim/ir/printer.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::ir {
namespace {

class Verifier {
 public:
  Verifier(const Function& function, const Instruction& instruction)
      : function_(function), instruction_(instruction) {}

  void check_operands() const {
    if (instruction_.is_guarded()) check_register(instruction_.guard.as(Type::Pred));
    for (const Operand& dest : instruction_.dests) {
      require(dest.is(Operand::Kind::Register) || dest.is(Operand::Kind::None), "a result is no register");
      check_register(dest);
    }
    for (const Operand& source : instruction_.sources) {
      check_register(source);
      require(!source.negated, "a source is negated");
      require(source.is(Operand::Kind::Special) == (instruction_.opcode == Opcode::ReadSpecial),
              "special registers are for ReadSpecial alone");
      require(!source.is(Operand::Kind::Label) || source.index < function_.code.size(),
              "a label does not exist");
    }
  }

  void check_form() const {
    const Opcode opcode = instruction_.opcode;
    const std::vector<Operand>& sources = instruction_.sources;
    require(!has(opcode, Trait::Rewritten), "it should have been rewritten");
    require(opcode != Opcode::Setp || (instruction_.dests.size() == 1 && sources.size() == 2),
            "Setp must have one result and two sources");
    require(opcode != Opcode::Call || std::cmp_less(instruction_.offset, function_.calls.size()),
            "the call has no signature");
    if (is_simple_access(opcode)) {
      require(!sources.empty() && (instruction_.space == Space::Shared || size_of(sources[0].type) == 8),
              "the address must come first, with 64 bits");
    }
  }

  void check_ends_function() const {
    require(!instruction_.is_guarded() &&
                is_one_of(instruction_.opcode, {Opcode::Branch, Opcode::BranchIndexed, Opcode::Return,
                                                Opcode::Exit, Opcode::Trap}),
            "control runs off the end");
  }

 private:
  void check_register(const Operand& operand) const {
    if (!operand.is(Operand::Kind::Register)) return;
    require(operand.index < function_.registers.size(), "a register does not exist");
    require(function_.registers[operand.index] == class_of(operand.type), "a register has the wrong class");
  }

  void require(bool holds, std::string_view flaw) const {
    if (holds) return;
    throw InputError(text("softwarp made invalid IR of line {} in {}: {}, in `{}`",
                          instruction_.location.line, demangle(function_.name), flaw,
                          print(function_, instruction_)));
  }

  const Function& function_;
  const Instruction& instruction_;
};

}  // namespace

void verify(const Function& function) {
  for (const Instruction& instruction : function.code) {
    Verifier(function, instruction).check_operands();
    Verifier(function, instruction).check_form();
  }
  if (!function.code.empty()) Verifier(function, function.code.back()).check_ends_function();
}

}  // namespace softwarp::ir
