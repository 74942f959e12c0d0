// Points a loaded library's exported functions elsewhere, in memory only.
#pragma once

#include <functional>
#include <string>

#include "frontend/binary/elf_file.h"

namespace softwarp {

// Gives what stands in for an export, or null to leave it.
using Replacement = std::function<const void*(std::string_view name, const void* original)>;

// It changes the library's symbol table, for dlsym and later bindings, and the bindings that other files have
// made. Throws InputError.
void redirect_exports(const binary::ElfFile& file, uint64_t base, const Replacement& replacement);

bool is_ours(const std::string& path);
bool is_nvidias_library(std::string_view path);
// For NVIDIA's libraries, by their file's name: the stand-ins of the catalog, and wrappers
// for the compilers. Empty for any other.
Replacement replacement_for(std::string_view path);

}  // namespace softwarp
