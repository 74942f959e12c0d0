#include "cudart_shim/core/modules/image.h"

#include <algorithm>
#include <cstring>

#include "cudart_shim/core/platform.h"
#include "frontend/binary/elf_file.h"
#include "frontend/binary/embedded_ptx.h"
#include "frontend/binary/ptxas.h"
#include "frontend/ptx/module.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::core {
namespace {

using binary::FatbinEntry;
using Entries = std::vector<FatbinEntry>;

Entries entries_at(const void* fatbin) { return binary::read_fatbin(binary::fatbin_at(fatbin)); }

std::string explain_missing_ptx(const Entries& entries, const device::Profile& device) {
  const FatbinEntry* ptx = binary::any_ptx(entries);
  if (!ptx) {
    return text(
        "the program has machine code but no PTX, which is what softwarp runs; rebuild it with `nvcc "
        "-arch=sm_{0}`, or add "
        "`-gencode arch=compute_{0},code=compute_{0}`",
        device.architecture);
  }
  return text(
      "the program's PTX is for sm_{}{}, which {} (sm_{}) cannot run; choose another --device, or rebuild "
      "with `nvcc -arch=sm_{}`",
      ptx->architecture, ptx->architecture_specific ? "a" : "", device.name, device.architecture,
      device.architecture);
}

}  // namespace

std::string Image::code_at(const void* start) try {
  require(start != nullptr);
  const auto* bytes = static_cast<const char*>(start);
  const std::string_view head(bytes, strnlen(bytes, 4));
  const std::string_view code = head == "\177ELF"         ? binary::elf_at(start)
                                : binary::is_fatbin(head) ? binary::fatbin_at(start)
                                                          : bytes;
  kModuleSize.check(code.size(), "the module");
  return std::string(code);
} catch (const InputError& error) {
  throw Error(Status::InvalidPtx, error.what());
}

std::vector<std::string> Image::ptx_in(std::string_view code) try {
  const device::Profile& device = Platform::instance().profile();
  std::vector<std::string> texts = binary::find_ptx(code, device.architecture);
  if (!texts.empty()) return texts;
  throw Error(Status::NoKernelImage,
              binary::is_fatbin(code)
                  ? explain_missing_ptx(binary::read_fatbin(code), device)
                  : "this cubin holds only machine code, but softwarp runs PTX; load the output of `nvcc "
                    "-ptx` or `nvcc -fatbin`, or rebuild the cubin with -lineinfo");
} catch (const InputError& error) {
  throw Error(Status::InvalidPtx, text("cannot read the code: {}", error.what()));
}

Image::Image(std::string code) : code_(std::move(code)) {
  if (!binary::is_fatbin(code_)) return;
  binary::read_fatbin(code_);  // which checks that a file is as long as it says
  own_ = code_.data();
}

Image::~Image() {
  if (variables_) variables_->release();
}

std::shared_ptr<const ir::Kernel> Image::kernel(const std::string& name) {
  const auto both = std::make_shared<std::pair<std::shared_ptr<Image>, std::shared_ptr<const ir::Kernel>>>(
      shared_from_this(), module().kernel(name));
  return {both, both->second.get()};
}

std::vector<Entries> Image::sources() const {
  std::vector<Entries> sources;
  for (const void* fatbin : fatbins()) sources.push_back(entries_at(fatbin));
  return sources;
}

bool Image::suits(int architecture) const {
  if (!is_registered_ || !own_) return true;
  try {
    return binary::suits(sources(), architecture);
  } catch (const InputError&) {
    return true;  // the damage is reported when one of its kernels is launched
  }
}

void Image::require_target_to_suit() {
  const device::Profile& device = Platform::instance().profile();
  for (const ir::Target& target : module().targets()) {
    if (target.runs_on(device.architecture)) continue;
    throw Error(Status::InvalidPtx,
                text("the PTX has the .target sm_{}, which {} (sm_{}) cannot run; choose a --device that can "
                     "(`softwarp devices` lists them)",
                     ir::name_of(target), device.name, device.architecture));
  }
}

std::vector<std::string> Image::ptx_texts() const {
  if (!own_) return ptx_in(code_);
  const device::Profile& device = Platform::instance().profile();
  std::vector<std::string> texts;
  for (const void* fatbin : fatbins())
    std::ranges::move(binary::find_ptx(binary::fatbin_at(fatbin), device.architecture),
                      std::back_inserter(texts));
  if (texts.empty()) throw Error(Status::NoKernelImage, explain_missing_ptx(sources().front(), device));
  return texts;
}

ir::Module& Image::module() {
  if (!module_) module_ = ptx::read_module(ptx_texts());
  return *module_;
}

exec::ModuleVariables& Image::variables() {
  if (!variables_)
    variables_ = std::make_unique<exec::ModuleVariables>(module(), Platform::instance().memory());
  return *variables_;
}

binary::KernelResources Image::resources_in_cubin(const std::string& kernel) {
  if (!own_ && !binary::ElfFile::is_elf(code_)) return {};
  if (!own_ && !resources_) resources_ = binary::read_kernel_resources(code_);
  if (!resources_) {
    // A cubin runs on later minor versions of its own major one.
    const int architecture = Platform::instance().profile().architecture;
    const Entries entries = entries_at(own_);
    const FatbinEntry* best = nullptr;
    for (const FatbinEntry& entry : entries) {
      const bool runs = entry.kind == FatbinEntry::Kind::Cubin && entry.runs_on(architecture) &&
                        entry.architecture / 10 == architecture / 10;
      if (runs && (!best || entry.architecture > best->architecture)) best = &entry;
    }
    resources_.emplace();
    if (best) resources_ = binary::read_kernel_resources(best->contents());
  }
  return (*resources_)[kernel];
}

// Each run of ptxas reads the whole text, so for a program that uses many of its kernels, one run does them
// all.
binary::KernelResources Image::resources_by_ptxas(const std::string& kernel) {
  constexpr int kMostSingleRuns = 32;
  const device::Profile& device = Platform::instance().profile();
  if (device.vendor != device::Vendor::Nvidia) return {};
  if (!assembled_.contains(kernel) && ++ptxas_runs_ <= kMostSingleRuns + 1) {
    const std::string wanted = ptxas_runs_ <= kMostSingleRuns ? kernel : "";
    for (const std::string& ptx : ptx_texts()) {
      if (ptx.find(".entry " + wanted) != std::string::npos)
        assembled_.merge(binary::resources_by_ptxas(ptx, wanted, device.architecture));
    }
  }
  return assembled_[kernel];
}

void Image::forget_device(int ordinal) {
  if (variables_) variables_->forget(ordinal);
}

}  // namespace softwarp::core
