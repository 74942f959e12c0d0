// PTX text in, linked kernels out.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/ir/kernel.h"
#include "support/disk_cache.h"

namespace softwarp::ptx {

// Several texts are linked like object files. This only indexes them: a kernel and what it refers to are
// parsed when it is asked for. Throws InputError.
std::unique_ptr<ir::Module> read_module(std::vector<std::string> texts);

// A text as a library holds it. Both that and the cache must outlive the module.
struct PackedText {
  std::string_view packed;
  std::function<std::string()> unpack;
  const DiskCache* cache;
};
// The same for one such text, which is unpacked only for what the cache lacks.
std::unique_ptr<ir::Module> read_packed_module(PackedText text);

}  // namespace softwarp::ptx
