#include "tests/sim/semantics/oracles/stored_constants.h"

#include <elf.h>

#include <array>
#include <optional>

namespace softwarp::oracle {
namespace {

template <class T>
T read_at(std::string_view bytes, size_t offset) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

// An instruction has 128 bits. These are the few that put a constant into a register, and their fields.
class Instruction {
 public:
  static constexpr unsigned kZeroRegister = 255;

  explicit Instruction(std::string_view bytes) : bits_(read_at<__uint128_t>(bytes, 0)) {}

  unsigned dest() const { return field(16, 8); }
  unsigned stored_register() const { return field(32, 8); }
  uint32_t store_offset() const { return field(40, 24); }
  bool is_store() const { return opcode() == kStoreGlobal && is_unguarded(); }
  // Branches, calls and convergence barriers, after which nothing is known.
  bool is_control() const { return opcode() >> 4 == 0x94 || opcode() >> 4 == 0x95; }

  std::optional<uint32_t> constant() const {
    const bool adds_to_zero_product = (opcode() == kIntegerMultiplyAdd || opcode() == kHalfMultiplyAdd) &&
                                      field(24, 8) == kZeroRegister && field(64, 8) == kZeroRegister &&
                                      !adds_carry();
    if (!is_unguarded() || (opcode() != kMove && !adds_to_zero_product)) return std::nullopt;
    return field(32, 32);
  }

 private:
  // Of each, the form with an immediate operand.
  static constexpr unsigned kMove = 0x802, kIntegerMultiplyAdd = 0x424, kHalfMultiplyAdd = 0x435,
                            kStoreGlobal = 0x186;

  uint32_t field(unsigned first, unsigned width) const {
    return static_cast<uint32_t>(bits_ >> first) & (~0U >> (32 - width));
  }
  unsigned opcode() const { return field(0, 9) == kStoreGlobal ? kStoreGlobal : field(0, 12); }
  bool adds_carry() const { return opcode() == kIntegerMultiplyAdd && field(74, 1) != 0; }
  bool is_unguarded() const { return field(12, 4) == 7; }

  __uint128_t bits_;
};

void follow_constants(std::string_view code, std::map<uint32_t, uint32_t>& stored) {
  std::array<std::optional<uint32_t>, 257> registers;
  for (; code.size() >= 16; code.remove_prefix(16)) {
    const Instruction instruction(code);
    registers[Instruction::kZeroRegister] = 0;
    if (instruction.is_store()) {
      if (const auto value = registers[instruction.stored_register()])
        stored[instruction.store_offset()] = *value;
    } else if (instruction.is_control()) {
      registers = {};
    } else {
      registers[instruction.dest()] = instruction.constant();
      // Any other instruction may have a result of 64 bits.
      if (!instruction.constant() && instruction.dest() % 2 == 0) registers[instruction.dest() + 1].reset();
    }
  }
}

}  // namespace

std::map<uint32_t, uint32_t> stored_constants(std::string_view cubin) {
  std::map<uint32_t, uint32_t> stored;
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    const auto section = read_at<Elf64_Shdr>(cubin, header.e_shoff + (i * sizeof(Elf64_Shdr)));
    if ((section.sh_flags & SHF_EXECINSTR) != 0)
      follow_constants(cubin.substr(section.sh_offset, section.sh_size), stored);
  }
  return stored;
}

}  // namespace softwarp::oracle
