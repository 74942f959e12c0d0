// NVIDIA's libraries that softwarp knows of, and its stand-in for each. The manifests in libraries/ fill this
// in.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <string_view>

#include "cudart_shim/abi/entry_points.h"

namespace softwarp {

struct CudaLibrary {
  std::string_view stem;           // of its file's name
  std::string_view prefix;         // of its functions' names
  std::string_view static_marker;  // a function that shows it to be linked statically
  std::string_view title;          // empty for the runtime and the driver
  std::string_view stand_in;       // our file with the code; empty if there is none
  // The functions that tell its version, with spaces between. A redirected copy keeps its own, since
  // programs refuse one that is older than their build.
  const char* version_queries;
  const char* table;  // the name of its EntryPoints there

  // Null if the stand-in is not in `folder`.
  const EntryPoint* load_entry_points(const std::filesystem::path& folder) const {
    void* handle = dlopen((folder / stand_in).c_str(), RTLD_NOW | RTLD_LOCAL);
    return static_cast<const EntryPoint*>(handle ? dlsym(handle, table) : nullptr);
  }
};

inline constexpr CudaLibrary kCudaLibraries[] = {
    {"libcudart.so.13", "cuda", "", "", "libsoftwarp-core.so", "", "softwarp_runtime_13"},
    {"libcudart.so.12", "cuda", "", "", "libsoftwarp-core.so", "", "softwarp_runtime_12"},
    {"libcuda.so", "cu", "", "", "libsoftwarp-core.so", "", "softwarp_driver"},
#include "libraries.inc"
};

// Null for a file that is none of them.
inline const CudaLibrary* find_cuda_library(std::string_view file_name) {
  const auto* found = std::ranges::find_if(
      kCudaLibraries, [&](const CudaLibrary& each) { return file_name.starts_with(each.stem); });
  return found == std::end(kCudaLibraries) ? nullptr : found;
}

}  // namespace softwarp
