#include "sim/tools/check/races/shadow_pool.h"

#include <sys/mman.h>

namespace softwarp::check {
namespace {

constexpr size_t kArraysPerSlab = 256;
constexpr size_t kSlabBytes = kArraysPerSlab * kPageWords * sizeof(Record);
constexpr size_t kSlabsKept = 16;

}  // namespace

void ShadowPool::Unmap::operator()(Record* slab) const { munmap(slab, kSlabBytes); }

Record* ShadowPool::take() {
  if (!spare_.empty()) {
    Record* cells = spare_.back();
    spare_.pop_back();
    std::fill_n(cells, kPageWords, 0);
    return cells;
  }
  if (arrays_ == slabs_.size() * kArraysPerSlab) {
    spare_.reserve(std::bit_ceil(arrays_ + kArraysPerSlab));
    void* mapped = mmap(nullptr, kSlabBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    std::unique_ptr<Record, Unmap> slab(static_cast<Record*>(mapped));
    slabs_.push_back(std::move(slab));
  }
  return slabs_.back().get() + (arrays_++ % kArraysPerSlab * kPageWords);
}

void ShadowPool::shrink() {
  if (spare_.size() != arrays_ || slabs_.size() <= kSlabsKept) return;
  slabs_.resize(kSlabsKept);
  arrays_ = kSlabsKept * kArraysPerSlab;
  spare_.clear();
  for (size_t i = 0; i < arrays_; ++i)
    spare_.push_back(slabs_[i / kArraysPerSlab].get() + (i % kArraysPerSlab * kPageWords));
}

}  // namespace softwarp::check
