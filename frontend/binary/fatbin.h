// The container in which nvcc embeds device code.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ir/target.h"

namespace softwarp::binary {

// One PTX text or cubin. Everything here throws InputError on damaged data.
struct FatbinEntry {
  enum class Kind : uint8_t { Ptx, Cubin, Other };
  enum class Codec : uint8_t { None, Lz4, Zstd };

  Kind kind = Kind::Other;
  ir::Target target = {};
  Codec codec = Codec::None;
  std::string_view payload;
  uint64_t size = 0;  // once decompressed

  std::string contents() const;
};

// By the first four bytes.
bool is_fatbin(std::string_view bytes);
// The fatbin that starts at `start`, as long as its header says.
std::string_view fatbin_at(const void* start);
// Those that a linker has put one after another.
std::vector<std::string_view> fatbins_in(std::string_view section);
// Reads only the headers.
std::vector<FatbinEntry> read_fatbin(std::string_view fatbin);
// The newest PTX that the device can run, or null.
const FatbinEntry* best_ptx(const std::vector<FatbinEntry>& entries, int device_architecture);
const FatbinEntry* any_ptx(const std::vector<FatbinEntry>& entries);
// False if objects that are linked together have PTX, but none that the device can run.
bool suits(std::span<const std::vector<FatbinEntry>> objects, int device_architecture);

}  // namespace softwarp::binary
