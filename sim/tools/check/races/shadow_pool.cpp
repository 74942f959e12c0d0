#include "sim/tools/check/races/shadow_pool.h"

#include <sys/mman.h>

namespace softwarp::check {
namespace {

constexpr size_t kPlanesPerSlab = 256;
constexpr size_t kSlabBytes = kPlanesPerSlab * kPageWords * sizeof(Record);
constexpr size_t kSlabsKept = 16;

}  // namespace

void PlanePool::Unmap::operator()(Record* slab) const { munmap(slab, kSlabBytes); }

Record* PlanePool::take() {
  if (!spare_.empty()) {
    Record* plane = spare_.back();
    spare_.pop_back();
    std::fill_n(plane, kPageWords, 0);
    return plane;
  }
  if (planes_ == slabs_.size() * kPlanesPerSlab) {
    spare_.reserve(std::bit_ceil(planes_ + kPlanesPerSlab));
    void* mapped = mmap(nullptr, kSlabBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    std::unique_ptr<Record, Unmap> slab(static_cast<Record*>(mapped));
    slabs_.push_back(std::move(slab));
  }
  return slabs_.back().get() + (planes_++ % kPlanesPerSlab * kPageWords);
}

void PlanePool::shrink() {
  if (spare_.size() != planes_ || slabs_.size() <= kSlabsKept) return;
  slabs_.resize(kSlabsKept);
  planes_ = kSlabsKept * kPlanesPerSlab;
  spare_.clear();
  for (size_t i = 0; i < planes_; ++i)
    spare_.push_back(slabs_[i / kPlanesPerSlab].get() + (i % kPlanesPerSlab * kPageWords));
}

}  // namespace softwarp::check
