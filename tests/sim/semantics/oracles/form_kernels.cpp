#include "tests/sim/semantics/oracles/form_kernels.h"

#include <algorithm>
#include <fstream>

#include "support/io.h"
#include "support/text.h"
#include "tests/sim/semantics/oracles/driver.h"

namespace softwarp::oracle {
namespace {

// A block that runs the form, with `fetch(i, register)` for each source, and leaves the result in %low and
// %high.
template <class Fetch>
std::string block_for(const Form& form, Fetch fetch) {
  std::string code = "{ .reg .b32 %t; .reg .pred %p, %q;";
  for (size_t i = 0; i < form.sources.size(); ++i) {
    const std::string name = text("%{}", "abce"[i]);
    if (form.sources[i] == "pred") {
      code += text(".reg .pred {0}; {1} setp.ne.b32 {0}, %t, 0;", name, fetch(i, "%t"));
    } else {
      code += text(".reg .b{} {}; {}", register_bits(form.sources[i]), name, fetch(i, name));
    }
  }
  const unsigned bits = register_bits(form.result);
  if (form.result == "pred")
    return text("{} .reg .pred %d; {} selp.b32 %low, 1, 0, %d; mov.b32 %high, 0; }}", code, form.code);
  return text(
      "{} .reg .b{} %d; {} {} }}", code, bits, form.code,
      bits == 64 ? "mov.b64 {%low, %high}, %d;" : text("cvt.u32.u{} %low, %d; mov.b32 %high, 0;", bits));
}

// Line n + 2 of the module is lines[n]. Short kernels keep the compilers fast.
std::string module_of(const Target& target, std::span<const std::string> lines, size_t per_kernel) {
  std::string module = text(".version 9.0 .target {} .address_size 64\n", target.name);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i % per_kernel == 0) {
      module += text(
          ".visible .entry k{}(.param .u64 base) {{ .reg .b64 %at; .reg .b32 %low, %high; ld.param.u64 "
          "%at, [base];",
          i / per_kernel);
    }
    module += lines[i] + ((i + 1) % per_kernel == 0 || i + 1 == lines.size() ? "ret; }\n" : "\n");
  }
  return module;
}

}  // namespace

std::string with_constants(const Form& form, const Instance& instance) {
  return block_for(form, [&](size_t i, const std::string& name) {
    return text("mov.b{} {}, {:#x};", register_bits(form.sources[i]), name, instance.operands[i]);
  });
}

ProcessResult assemble(const Target& target, std::span<const std::string> blocks) {
  const MemoryFile source;
  const MemoryFile cubin;
  std::ofstream(source.path()) << module_of(target, blocks, 32);
  ProcessResult result =
      run_process({target.ptxas, "-arch=" + target.name, source.path(), "-o", cubin.path()});
  if (result.has_succeeded) result.output = read_file(cubin.path());
  return result;
}

void drop_invalid(const Target& target, std::vector<Form>& forms) {
  std::vector<std::string> lines;
  lines.reserve(forms.size() + 1);
  for (const Form& form : forms) lines.push_back(with_constants(form, {}));
  // One line that is surely wrong spares the compilation.
  lines.emplace_back("add.b32 %low, 0, 0;");
  const std::string errors = assemble(target, lines).errors;
  for (const std::string_view message : split(errors, '\n')) {
    const size_t at = message.find(", line ");
    if (at == std::string::npos || message.find("; warning") != std::string::npos) continue;
    const size_t index = std::stoul(std::string(message.substr(at + 7))) - 2;
    if (index < forms.size()) forms[index].code.clear();
  }
  std::erase_if(forms, [](const Form& form) { return form.code.empty(); });
}

void execute(const Target& target, std::span<Trial> trials) {
  const size_t count = trials[0].instances.size();
  std::vector<Instance> memory;
  std::vector<std::string> lines = {
      text("mov.u32 %low, %ctaid.x; mov.u32 %high, %tid.x; mad.lo.u32 %low, %low, 32, %high; min.u32 %low, "
           "%low, {}; mad.wide.u32 %at, %low, {}, %at;",
           count - 1, sizeof(Instance))};
  for (const Trial& trial : trials) {
    const size_t start = memory.size() * sizeof(Instance);
    memory.insert(memory.end(), trial.instances.begin(), trial.instances.end());
    const auto load = [&](size_t i, const std::string& name) {
      return text("ld.global.b{} {}, [%at+{}];", register_bits(trial.form.sources[i]), name, start + (8 * i));
    };
    const auto store = [&](size_t field) {
      return text("st.global.v2.b32 [%at+{}], {{%low, %high}};", start + field);
    };
    lines.push_back(block_for(trial.form, load) + store(offsetof(Instance, result)));
    lines.push_back(with_constants(trial.form, trial.instances[0]) +
                    store(offsetof(Instance, result_of_constants)));
  }

  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, module_of(target, lines, lines.size()).c_str()));
  run_warps(module, "k0", (count + 31) / 32, std::span(memory));
  check(cuModuleUnload(module));
  for (size_t i = 0; i < trials.size(); ++i)
    std::copy_n(&memory[i * count], count, trials[i].instances.begin());
}

}  // namespace softwarp::oracle
