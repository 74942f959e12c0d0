// Writes docs/supported.md from the opcode table and the tables of entry points.
#include <algorithm>
#include <map>
#include <set>

#include "cudart_shim/abi/entry_points.h"
#include "sim/ir/opcode.h"
#include "support/io.h"
#include "support/text.h"

extern "C" const softwarp::EntryPoint softwarp_cublas[], softwarp_cublasLt[], softwarp_curand[];

namespace softwarp {
namespace {

using Names = std::set<std::string>;

// Without the per-thread twins, the 64-bit forms, what only nvcc's generated code calls, and the one that
// only explains its refusal.
Names functions_in(const EntryPoint* table, bool supported) {
  Names names;
  for (; table->name; ++table) {
    const std::string name = table->name;
    if (table->is_supported == supported && name.starts_with("cu") && name.find("_pt") == std::string::npos &&
        !name.ends_with("_64") && name != "cuGetExportTable")
      names.insert(name);
  }
  return names;
}

Names without(Names names, const Names& others) {
  std::erase_if(names, [&](const std::string& name) { return others.contains(name); });
  return names;
}

std::string paragraph(const Names& names) {
  constexpr size_t kWidth = 110;
  std::string result;
  size_t column = 0;
  for (const std::string& name : names) {
    const bool breaks = column + name.size() + 4 > kWidth;
    if (!result.empty()) result += breaks ? ",\n" : ", ";
    column = (breaks ? 0 : column) + name.size() + 4;
    result += text("`{}`", name);
  }
  return result;
}

// "add u32|s32 sat?" becomes "add.(u32|s32)[.sat]".
std::string spelled(std::string_view form) {
  const std::vector<std::string_view> words = split(trim(form), ' ');
  std::string result(words[0]);
  for (std::string_view word : std::span(words).subspan(1)) {
    const bool optional = word.ends_with('?');
    if (optional) word.remove_suffix(1);
    const std::string group =
        word.find('|') == std::string_view::npos ? text(".{}", word) : text(".({})", word);
    result += optional ? text("[{}]", group) : group;
  }
  return result;
}

std::string instruction_list() {
  std::multimap<std::string_view, std::string> forms;
  for (const ir::OpcodeInfo& opcode : ir::all_opcodes()) {
    if (opcode.forms.empty()) continue;
    for (const std::string_view form : split(opcode.forms, ';'))
      forms.emplace(split(trim(form), ' ')[0], spelled(form));
  }
  std::string list;
  for (const auto& [mnemonic, form] : forms) list += form + "\n";
  return list;
}

std::string page() {
  const Names newest = functions_in(softwarp_runtime_13, true);
  const Names missing = functions_in(softwarp_runtime_13, false);
  return text(R"(# Supported functions and instructions

`make docs` generates this page from the code, and a test fails if it is out of date.

## Runtime functions

These {} work in `libcudart.so.13`, with the exceptions that [the runtime's page](runtime.md) gives:

{}

These {} return `cudaErrorNotSupported` and say their name once:

{}

`libcudart.so.12` has those of the first list that CUDA 12.9 has, and also:

{}

## Driver functions

These work in `libcuda.so.1` and through `cudaGetDriverEntryPoint`. The others return `CUDA_ERROR_NOT_SUPPORTED`.

{}

## Library functions

[The libraries' page](libraries.md) has their limits. Each of cuBLAS's also works in its `_64` form, if it has one.

{}

{}

{}

## PTX instructions

`(a|b)` is a choice, `[...]` is optional and `*` is a number. Types come in the order shown, other modifiers in any.
A word with `@80` needs `sm_80` or later, and one with `@90a` exactly `sm_90a`.

```
{}```
)",
              newest.size(), paragraph(newest), missing.size(), paragraph(missing),
              paragraph(without(functions_in(softwarp_runtime_12, true), newest)),
              paragraph(functions_in(softwarp_driver, true)), paragraph(functions_in(softwarp_cublas, true)),
              paragraph(functions_in(softwarp_cublasLt, true)),
              paragraph(functions_in(softwarp_curand, true)), instruction_list());
}

}  // namespace
}  // namespace softwarp

int main() try { softwarp::print_output(softwarp::page()); } catch (const std::exception& error) {
  softwarp::tell_user(error.what());
  return 1;
}
