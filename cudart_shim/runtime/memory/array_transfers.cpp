// Memory Management: copies to and from arrays, in one and two dimensions.
#include "cudart_shim/runtime/memory/arrays.h"
#include "cudart_shim/runtime/memory/transfers.h"

namespace softwarp::runtime {
namespace {

core::Layout rows_in(cudaArray_const_t array, size_t x, size_t y, const core::Extent& extent) {
  return array_of(array)->locate(x, y, 0, extent);
}

// Bytes that run on from one row into the next, as an array's do here.
core::Layout bytes_in(cudaArray_const_t array, size_t x, size_t y, size_t count) {
  const core::Layout start = rows_in(array, x, y, {});
  const size_t skipped = (y * start.pitch) + x;
  require(skipped <= start.slice_pitch && count <= start.slice_pitch - skipped);
  return {start.address};
}

void check_direction(cudaMemcpyKind kind, cudaMemcpyKind with_host) {
  require(kind == with_host || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
}

core::Copy into_array(const core::Layout& to, const core::Layout& from, const core::Extent& extent,
                      cudaMemcpyKind kind) {
  check_direction(kind, cudaMemcpyHostToDevice);
  return make_copy(to, from, extent, kind);
}

core::Copy out_of_array(const core::Layout& to, const core::Layout& from, const core::Extent& extent,
                        cudaMemcpyKind kind) {
  check_direction(kind, cudaMemcpyDeviceToHost);
  return make_copy(to, from, extent, kind);
}

core::Copy between_arrays(const core::Layout& to, const core::Layout& from, const core::Extent& extent,
                          cudaMemcpyKind kind) {
  check_direction(kind, cudaMemcpyDeviceToDevice);
  return make_copy(to, from, extent, kind);
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy2DToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src,
                                size_t spitch, size_t width, size_t height, cudaMemcpyKind kind) {
  return transfer([&] {
    return into_array(rows_in(dst, wOffset, hOffset, {width, height}), {number_of(src), spitch},
                      {width, height}, kind);
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src,
                                     size_t spitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return transfer_in(stream, [&] {
    return into_array(rows_in(dst, wOffset, hOffset, {width, height}), {number_of(src), spitch},
                      {width, height}, kind);
  });
}

cudaError_t cudaMemcpy2DFromArray(void* dst, size_t dpitch, cudaArray_const_t src, size_t wOffset,
                                  size_t hOffset, size_t width, size_t height, cudaMemcpyKind kind) {
  return transfer([&] {
    return out_of_array({number_of(dst), dpitch}, rows_in(src, wOffset, hOffset, {width, height}),
                        {width, height}, kind);
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* dst, size_t dpitch, cudaArray_const_t src, size_t wOffset,
                                       size_t hOffset, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return transfer_in(stream, [&] {
    return out_of_array({number_of(dst), dpitch}, rows_in(src, wOffset, hOffset, {width, height}),
                        {width, height}, kind);
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                     cudaArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc,
                                     size_t width, size_t height, cudaMemcpyKind kind) {
  return transfer([&] {
    const core::Extent extent{width, height};
    return between_arrays(rows_in(dst, wOffsetDst, hOffsetDst, extent),
                          rows_in(src, wOffsetSrc, hOffsetSrc, extent), extent, kind);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t count,
                              cudaMemcpyKind kind) {
  return transfer(
      [&] { return into_array(bytes_in(dst, wOffset, hOffset, count), {number_of(src)}, {count}, kind); });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src,
                                   size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer_in(stream, [&] {
    return into_array(bytes_in(dst, wOffset, hOffset, count), {number_of(src)}, {count}, kind);
  });
}

cudaError_t cudaMemcpyFromArray(void* dst, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                size_t count, cudaMemcpyKind kind) {
  return transfer(
      [&] { return out_of_array({number_of(dst)}, bytes_in(src, wOffset, hOffset, count), {count}, kind); });
}

cudaError_t cudaMemcpyFromArrayAsync(void* dst, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                     size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer_in(stream, [&] {
    return out_of_array({number_of(dst)}, bytes_in(src, wOffset, hOffset, count), {count}, kind);
  });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                   cudaArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc, size_t count,
                                   cudaMemcpyKind kind) {
  return transfer([&] {
    return between_arrays(bytes_in(dst, wOffsetDst, hOffsetDst, count),
                          bytes_in(src, wOffsetSrc, hOffsetSrc, count), {count}, kind);
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
