// Every spelling of the instructions that compute a value from values, read from the opcode table.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace softwarp::oracle {

struct Form {
  std::string family;  // the table's name of the opcode
  // One line of PTX, from %a to %e into %d. It may use %t, which has 32 bits, and the predicates %p and %q.
  std::string code;
  std::string result;  // PTX types, without the dot
  std::vector<std::string> sources;
};

// Some of them are not valid PTX. The video instructions come with a random choice of selectors.
std::vector<Form> all_forms(std::mt19937_64& random);

// The width of the register that holds a value of `type`.
unsigned register_bits(const std::string& type);

// Mostly the values at which something changes: ties, limits, subnormals, NaNs.
std::vector<uint64_t> draw_operands(const Form& form, std::mt19937_64& random);

}  // namespace softwarp::oracle
