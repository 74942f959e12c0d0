// Writes the pages of docs/reference/supported/ from the opcode table and the libraries' tables of entry
// points.
//   list_support LIBRARY_FOLDER OUTPUT_FOLDER
#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "cudart_shim/abi/catalog.h"
#include "sim/ir/opcode.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp {
namespace {

using Names = std::set<std::string>;

// Without the per-thread twins, the 64-bit forms, what only nvcc's generated code calls, and the one that
// only explains its refusal.
Names functions_in(const std::filesystem::path& folder, std::string_view stem, bool supported) {
  const CudaLibrary& library = *find_cuda_library(stem);
  const EntryPoint* table = library.load_entry_points(folder);
  if (!table) throw InputError(text("cannot load {}", library.stand_in));
  Names names;
  for (; table->name; ++table) {
    const std::string name = table->name;
    if (table->is_supported == supported && name.starts_with(library.prefix) &&
        name.find("_pt") == std::string::npos && !name.ends_with("_64") && name != "cuGetExportTable")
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

// "bf16@Bfloat16" becomes "bf16@80".
std::string with_targets(std::string form) {
  static const std::regex kFeature("@([A-Z][A-Za-z0-9]*)");
  for (std::smatch match; std::regex_search(form, match, kFeature);) {
    const auto feature = ir::Features().set(static_cast<size_t>(ir::feature_named(match.str(1))));
    form.replace(match.position(1), match.length(1), ir::first_target_with(feature));
  }
  return form;
}

std::string page(std::string_view title, const std::string& body) {
  return text(
      "# {}\n\n`make docs` generates this page from the code, and a test fails if it is out of date.\n\n{}\n",
      title, body);
}

std::string instructions_page() {
  std::set<std::string> forms;
  for (const ir::OpcodeInfo& opcode : ir::all_opcodes()) {
    if (opcode.forms.empty()) continue;
    for (const std::string_view form : split(opcode.forms, ';')) forms.insert(with_targets(spelled(form)));
  }
  return page(
      "Supported PTX instructions",
      text(
          R"(`(a|b)` is a choice, `[...]` is optional and `*` is a number. Types come in the order shown, other modifiers in any.
A word with `@80` needs `sm_80` or later, and one with `@90a` needs `sm_90a`. [The PTX page](../ptx.md) has the details.

```
{}
```)",
          join(std::vector(forms.begin(), forms.end()), "\n")));
}

std::string runtime_page(const std::filesystem::path& folder) {
  const Names newest = functions_in(folder, "libcudart.so.13", true);
  const Names missing = functions_in(folder, "libcudart.so.13", false);
  return page(
      "Supported runtime functions",
      text(
          R"(These {} work in `libcudart.so.13`, with the exceptions that [the runtime's page](../runtime.md) gives:

{}

These {} return `cudaErrorNotSupported` and say their name once:

{}

`libcudart.so.12` has those of the first list that CUDA 12.9 has, and also:

{})",
          newest.size(), paragraph(newest), missing.size(), paragraph(missing),
          paragraph(without(functions_in(folder, "libcudart.so.12", true), newest))));
}

std::string driver_page(const std::filesystem::path& folder) {
  const Names names = functions_in(folder, "libcuda.so", true);
  return page("Supported driver functions",
              text("These {} work in `libcuda.so.1` and through `cudaGetDriverEntryPoint`. The others "
                   "return\n`CUDA_ERROR_NOT_SUPPORTED`.\n\n{}",
                   names.size(), paragraph(names)));
}

void write_pages(const std::filesystem::path& folder, const std::filesystem::path& output) {
  std::filesystem::create_directories(output);
  replace_file(output / "instructions.md", instructions_page());
  replace_file(output / "runtime.md", runtime_page(folder));
  replace_file(output / "driver.md", driver_page(folder));
  std::map<std::string_view, std::string> lists;  // by title
  for (const CudaLibrary& library : kCudaLibraries) {
    if (!library.title.empty())
      lists[library.title] +=
          text("\n\n## {}\n\n{}", library.stem, paragraph(functions_in(folder, library.stem, true)));
  }
  for (const auto& [title, list] : lists) {
    replace_file(
        output / (lower_case(title) + ".md"),
        page(text("Supported {} functions", title),
             std::string(title == "cuBLAS" ? "A function that has a `_64` form works in that too. " : "") +
                 "[The libraries' page](../libraries.md) has the limits." + list));
  }
}

}  // namespace
}  // namespace softwarp

int main(int count, char** arguments) try {
  if (count != 3) throw softwarp::InputError("usage: list_support LIBRARY_FOLDER OUTPUT_FOLDER");
  softwarp::write_pages(arguments[1], arguments[2]);
} catch (const std::exception& error) {
  softwarp::tell_user(error.what());
  return 1;
}
