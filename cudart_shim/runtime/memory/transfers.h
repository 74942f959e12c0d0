// From the runtime's ways of describing a copy to the core's one.
#pragma once

#include "cudart_shim/runtime/api.h"

namespace softwarp::runtime {

core::Copy make_copy(const core::Layout& to, const core::Layout& from, const core::Extent& extent,
                     cudaMemcpyKind kind);
core::Copy make_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
core::Copy make_copy(const cudaMemcpy3DParms* parameters);
core::Copy make_copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind);
core::Copy make_copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind);
core::Fill make_fill(const core::Layout& to, const core::Extent& extent, int value);

// The unit in which a copy's width is counted: a texel, or a byte if both arrays are null.
size_t element_size(cudaArray_const_t first, cudaArray_const_t second);
// A box at (x, y) must not run on into the next row or slice of its memory.
void check_box(const core::Extent& extent, size_t x, size_t y, size_t pitch, size_t rows);

// A batch gives each run of its items one setting. `firsts` says where the runs start.
class Runs {
 public:
  Runs(const size_t* firsts, size_t runs, size_t items);
  size_t of(size_t item) const;

 private:
  std::span<const size_t> firsts_;
};

// These run an entry point's body: `make` returns the transfer.
template <class Make>
cudaError_t transfer(Make make) {
  return api([&] {
    const std::shared_ptr<core::Stream> stream = stream_of(nullptr);
    stream->transfer(make(), false);
  });
}

template <class Make>
cudaError_t transfer_in(cudaStream_t handle, Make make) {
  return api([&] {
    const std::shared_ptr<core::Stream> stream = stream_of(handle);
    stream->transfer(make(), true);
  });
}

}  // namespace softwarp::runtime
