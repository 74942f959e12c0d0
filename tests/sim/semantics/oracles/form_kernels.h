// Puts instruction forms into kernels, for ptxas to assemble or for the device to run.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "support/process.h"
#include "tests/sim/semantics/oracles/ptx_forms.h"

namespace softwarp::oracle {

// What one thread reads and writes for one form.
struct Instance {
  std::array<uint64_t, 4> operands{};
  uint64_t result = 0;
  uint64_t result_of_constants = 0;  // with the first instance's operands as immediates
};

struct Trial {
  Form form;
  std::vector<Instance> instances;
  std::vector<std::optional<uint64_t>> folded;
};

struct Target {
  std::string ptxas, name;
};

// A block of PTX that runs the form on immediates, and leaves the result in %low and %high.
std::string with_constants(const Form& form, const Instance& instance);

// The result's output is the cubin.
ProcessResult assemble(const Target& target, std::span<const std::string> blocks);

void drop_invalid(const Target& target, std::vector<Form>& forms);

// Fills in the results. The trials have equally many instances, one for each thread.
void execute(const Target& target, std::span<Trial> trials);

}  // namespace softwarp::oracle
