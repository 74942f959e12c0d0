#include "frontend/binary/linkage.h"

#include <algorithm>

#include "support/text.h"

namespace softwarp::binary {
namespace {

constexpr std::string_view kRegistration = "__cudaRegisterFatBinary";

bool defines(const std::vector<ElfFile::Symbol>& symbols, std::string_view name) {
  return std::ranges::any_of(
      symbols, [&](const auto& symbol) { return symbol.is_defined_function && symbol.name == name; });
}

}  // namespace

bool has_static_runtime(const std::vector<ElfFile::Symbol>& symbols) {
  return defines(symbols, kRegistration);
}

std::optional<std::string> find_obstacle(const ElfFile& file) {
  for (const std::string_view library : file.needed_libraries()) {
    if (library.starts_with("libcudart.so.") && library != "libcudart.so.13") {
      return text("needs {}, but softwarp provides CUDA 13's runtime; rebuild it with nvcc 13", library);
    }
  }
  if (!file.section(".nvFatBinSegment")) return std::nullopt;
  if (!file.section(".dynamic"))
    return "is fully static, so nothing can be loaded into it; link it without -static";

  const std::vector<ElfFile::Symbol> symbols = file.symbols(".symtab");
  if (has_static_runtime(symbols)) {
    // CUDA 12 has the second under a versioned name, and older releases lack the first.
    if (defines(symbols, "__cudaGetKernel") && !defines(symbols, "cudaGetDeviceProperties_v2"))
      return std::nullopt;
    return "holds a CUDA runtime older than 13, which softwarp cannot replace; rebuild it with nvcc 13";
  }
  if (std::ranges::count(file.symbols(".dynsym"), kRegistration, &ElfFile::Symbol::name) > 0)
    return std::nullopt;
  return "is linked with the static CUDA runtime and stripped, so softwarp cannot find its CUDA calls; "
         "rebuild it with `nvcc -cudart shared`, or do not strip it";
}

}  // namespace softwarp::binary
