// The device code of one fatbin or library. Not thread-safe: the registry's lock guards it.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "frontend/binary/cubin.h"
#include "frontend/binary/fatbin.h"
#include "sim/device/profile.h"
#include "sim/engine/program/module_variables.h"

namespace softwarp::core {

// Nothing is read until it is needed. Everything here throws Error or InputError.
class Image : public std::enable_shared_from_this<Image> {
 public:
  // `own` has the cubins. With relocatable device code, the PTX is in `objects`, one for each object file.
  Image(const void* own, std::vector<const void*> objects) : own_(own), objects_(std::move(objects)) {}
  // A fatbin, cubin or PTX text that the program loads itself.
  explicit Image(std::string code);
  ~Image();
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  // A copy of the one that starts there.
  static std::string code_at(const void* start);
  // For the simulated device. There must be some.
  static std::vector<std::string> ptx_in(std::string_view code);

  // False if it has PTX, but none that this architecture can run.
  bool suits(int architecture) const;
  // For code that the program loads itself, which a driver would compile at once.
  void require_target_to_suit();
  ir::Module& module();
  // It keeps the image, whose text and variables it uses. Null if there is no such kernel.
  std::shared_ptr<const ir::Kernel> kernel(const std::string& name);
  exec::ModuleVariables& variables();
  // From a cubin for the simulated device; zeros without one.
  binary::KernelResources resources_in_cubin(const std::string& kernel);
  // From ptxas, which takes a while; zeros without it.
  binary::KernelResources resources_by_ptxas(const std::string& kernel);

  void forget_device(int ordinal);
  // The library that holds it may be gone from now on.
  void unregister() { is_registered_ = false; }

 private:
  std::vector<const void*> fatbins() const { return objects_.empty() ? std::vector{own_} : objects_; }
  std::vector<std::vector<binary::FatbinEntry>> sources() const;
  std::vector<std::string> ptx_texts() const;

  std::string code_;
  const void* own_ = nullptr;  // null unless it is a fatbin
  std::vector<const void*> objects_;
  bool is_registered_ = true;
  std::unique_ptr<ir::Module> module_;
  std::unique_ptr<exec::ModuleVariables> variables_;
  std::optional<std::map<std::string, binary::KernelResources>> resources_;
  std::map<std::string, binary::KernelResources> assembled_;
  int ptxas_runs_ = 0;
};

}  // namespace softwarp::core
