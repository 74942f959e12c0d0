// Holds the engine against the constant folding of ptxas, which knows a card better than the manual does.
// Each form gets constant operands for ptxas, and the same ones from memory for us.
//   softwarp run --device h100 folding PTXAS TARGET ONE_IN [SEED]
// ONE_IN is 1 for the full run. A larger number takes that much less of the large families.
#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>

#include "support/process.h"
#include "support/text.h"
#include "tests/sim/semantics/oracles/driver.h"
#include "tests/sim/semantics/oracles/folding_differences.h"
#include "tests/sim/semantics/oracles/form_kernels.h"
#include "tests/sim/semantics/oracles/stored_constants.h"

namespace softwarp::oracle {
namespace {

std::string store_at(size_t offset) {
  return text("st.volatile.global.b32 [%at+{}], %low; st.volatile.global.b32 [%at+{}], %high;", offset,
              offset + 4);
}

void fold(const Target& target, std::span<Trial> trials) {
  std::vector<std::string> lines;
  for (const Trial& trial : trials) {
    for (const Instance& instance : trial.instances)
      lines.push_back(with_constants(trial.form, instance) + store_at(8 * lines.size()));
  }
  const ProcessResult assembled = assemble(target, lines);
  if (!assembled.has_succeeded) throw std::runtime_error(assembled.errors);
  const std::map<uint32_t, uint32_t> stored = stored_constants(assembled.output);
  uint32_t offset = 0;
  for (Trial& trial : trials) {
    for (size_t i = 0; i < trial.instances.size(); ++i, offset += 8) {
      auto& folded = trial.folded.emplace_back();
      if (stored.contains(offset) && stored.contains(offset + 4))
        folded = uint64_t{stored.at(offset + 4)} << 32 | stored.at(offset);
    }
  }
}

class Tally {
 public:
  void add(const Trial& trial) {
    ++forms_;
    size_t shown = 0;
    const auto report = [&](const Instance& instance, std::string_view other, uint64_t value) {
      ++wrong_;
      if (shown++ >= 2) return;
      const auto& in = instance.operands;
      std::puts(text("{} of {:#x} {:#x} {:#x} {:#x} gives {:#x}, but {} {:#x}", trial.form.code, in[0], in[1],
                     in[2], in[3], instance.result, other, value)
                    .c_str());
    };
    const Instance& first = trial.instances[0];
    if (first.result != first.result_of_constants)
      report(first, "from immediates", first.result_of_constants);
    for (size_t i = 0; i < trial.instances.size(); ++i) {
      const Instance& instance = trial.instances[i];
      const std::optional<uint64_t>& folded = trial.folded[i];
      ++instances_;
      if (!folded) continue;
      ++folded_;
      folded_families_.insert(trial.form.family);
      if (*folded == instance.result) continue;
      const std::string_view reason = explain(trial.form, instance.operands, *folded, instance.result);
      if (reason.empty()) report(instance, "ptxas folds it to", *folded);
      if (!reason.empty()) ++explained_[reason];
    }
  }

  bool finish() const {
    std::puts(text("{} forms, {} instances, {} folded in {} families, {} wrong", forms_, instances_, folded_,
                   folded_families_.size(), wrong_)
                  .c_str());
    for (const auto& [reason, count] : explained_) std::puts(text("{:8} differ: {}", count, reason).c_str());
    // Otherwise a ptxas that folds less, or encodes its constants differently, would let anything pass.
    const bool has_enough = 3 * folded_ > instances_ && folded_families_.size() >= 45;
    if (!has_enough) std::puts("too little was folded");
    return has_enough && wrong_ == 0;
  }

 private:
  size_t forms_ = 0, instances_ = 0, folded_ = 0, wrong_ = 0;
  std::set<std::string> folded_families_;
  std::map<std::string_view, size_t> explained_;
};

// Small families are taken whole, with more instances of each form.
std::vector<Trial> plan_trials(std::vector<Form> forms, size_t one_in, std::mt19937_64& random) {
  constexpr size_t kInstancesOfFamily = 1500, kLeastOfForm = 8, kLeastOfConversion = 48, kSmallFamily = 12;
  const size_t least = forms[0].family == "Cvt" ? kLeastOfConversion : kLeastOfForm;
  std::ranges::shuffle(forms, random);
  forms.resize(std::min(forms.size(), std::max(forms.size() / one_in, kSmallFamily)));
  const size_t count = std::max(kInstancesOfFamily / one_in / forms.size(), least);
  std::vector<Trial> trials;
  for (Form& form : forms) {
    std::vector<Instance> instances(count);
    for (Instance& instance : instances)
      std::ranges::copy(draw_operands(form, random), instance.operands.begin());
    trials.push_back({std::move(form), std::move(instances), {}});
  }
  return trials;
}

bool run(const Target& target, size_t one_in, uint64_t seed) {
  start_cuda();

  std::mt19937_64 random(seed);
  std::vector<Form> forms = all_forms(random);
  drop_invalid(target, forms);
  std::map<std::string, std::vector<Form>> families;
  for (Form& form : forms) families[form.family].push_back(std::move(form));

  Tally tally;
  for (auto& [name, members] : families) {
    constexpr size_t kFormsOfKernel = 12;
    std::vector<Trial> trials = plan_trials(std::move(members), one_in, random);
    fold(target, trials);
    for (size_t first = 0; first < trials.size(); first += kFormsOfKernel)
      execute(target, std::span(trials).subspan(first, std::min(kFormsOfKernel, trials.size() - first)));
    for (const Trial& trial : trials) tally.add(trial);
  }
  return tally.finish();
}

}  // namespace
}  // namespace softwarp::oracle

int main(int count, char** arguments) try {
  if (count < 4) throw std::runtime_error("usage: folding PTXAS TARGET ONE_IN [SEED]");
  const uint64_t seed = count > 4 ? std::stoull(arguments[4]) : 1;
  return softwarp::oracle::run({arguments[1], arguments[2]}, std::max(std::stoul(arguments[3]), 1UL), seed)
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
