// Memory Management: copies and fills.
#include "cudart_shim/runtime/memory/transfers.h"

#include <algorithm>

#include "cudart_shim/core/modules/registry.h"
#include "cudart_shim/core/process/misuse.h"
#include "cudart_shim/runtime/memory/arrays.h"
#include "support/text.h"

namespace softwarp::runtime {
namespace {

core::Region locate(const core::Layout& layout, const core::Extent& extent, memory::Rights wanted,
                    bool on_device, std::string_view role) {
  require((extent.width <= layout.pitch && layout.pitch <= kLargestPitch) ||
              (extent.height <= 1 && extent.depth <= 1),
          cudaErrorInvalidPitchValue);
  const core::Region region = core::locate(platform().memory(), layout, extent, wanted);
  if (on_device && region.is_pageable() && !extent.is_empty()) {
    throw core::BadCopy(layout.address,
                        text("the {} should be device memory, but is ordinary host memory", role));
  }
  return region;
}

uint64_t address_in_symbol(const void* symbol, size_t bytes, size_t offset) {
  const core::DeviceVariable variable = registry().find_variable(symbol, device().ordinal());
  if (offset > variable.size || bytes > variable.size - offset) {
    throw core::BadCopy(
        variable.address,
        text("a copy of {} bytes starts at byte {} of a variable of only {}", bytes, offset, variable.size));
  }
  return variable.address + offset;
}

core::Layout layout_of(const cudaPitchedPtr& pointer, const cudaPos& position = {}) {
  const uint64_t slice_pitch = pointer.pitch * pointer.ysize;
  return {number_of(pointer.ptr) + (position.z * slice_pitch) + (position.y * pointer.pitch) + position.x,
          pointer.pitch, slice_pitch};
}

core::Copy make_2d_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                        size_t height, cudaMemcpyKind kind) {
  require(width <= to_pitch && width <= from_pitch, cudaErrorInvalidPitchValue);
  return make_copy({number_of(to), to_pitch}, {number_of(from), from_pitch}, {width, height}, kind);
}

core::Copy make_peer_copy(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  platform().device(to_device);
  platform().device(from_device);
  return make_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

core::Copy make_peer_copy(const cudaMemcpy3DPeerParms& p) {
  platform().device(p.dstDevice);
  platform().device(p.srcDevice);
  const cudaMemcpy3DParms plain{p.srcArray, p.srcPos, p.srcPtr, p.dstArray,
                                p.dstPos,   p.dstPtr, p.extent, cudaMemcpyDeviceToDevice};
  return make_copy(&plain);
}

}  // namespace

core::Copy make_copy(const core::Layout& to, const core::Layout& from, const core::Extent& extent,
                     cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const bool within_device = kind == cudaMemcpyDeviceToDevice;
  return {locate(to, extent, memory::kWriting, within_device || kind == cudaMemcpyHostToDevice,
                 "destination of a copy in this direction"),
          locate(from, extent, memory::kReading, within_device || kind == cudaMemcpyDeviceToHost,
                 "source of a copy in this direction"),
          extent};
}

core::Copy make_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const auto [lower, higher] = std::minmax({number_of(to), number_of(from)});
  if (lower != higher && higher - lower < bytes && platform().memory().is_reserved(lower))
    core::report_to_checker(
        core::BadCopy(lower, text("the source and the destination of a copy of {} bytes overlap", bytes)));
  return make_copy({number_of(to)}, {number_of(from)}, {bytes}, kind);
}

size_t element_size(cudaArray_const_t first, cudaArray_const_t second) {
  if (!first && !second) return 1;
  const size_t size = array_of(first ? first : second)->image.format.bytes();
  require(!second || array_of(second)->image.format.bytes() == size);
  return size;
}

void check_box(const core::Extent& extent, size_t x, size_t y, size_t pitch, size_t rows) {
  if (extent.is_empty() || (extent.height == 1 && extent.depth == 1)) return;
  require(extent.width <= pitch, cudaErrorInvalidPitchValue);
  require(x <= pitch - extent.width &&
          (extent.depth == 1 || (extent.height <= rows && y <= rows - extent.height)));
}

Runs::Runs(const size_t* firsts, size_t runs, size_t items) : firsts_(firsts, firsts ? runs : 0) {
  require(!firsts_.empty() && firsts_.front() == 0 && firsts_.back() < items &&
          std::ranges::adjacent_find(firsts_, std::greater_equal()) == firsts_.end());
}

size_t Runs::of(size_t item) const { return std::ranges::upper_bound(firsts_, item) - firsts_.begin() - 1; }

core::Copy make_copy(const cudaMemcpy3DParms* parameters) {
  const cudaMemcpy3DParms& p = out(parameters);
  const size_t element = element_size(p.dstArray, p.srcArray);
  const core::Extent extent{p.extent.width * element, p.extent.height, p.extent.depth};
  const auto place = [&](cudaArray_t array, const cudaPitchedPtr& pointer, const cudaPos& position) {
    require(!array || !pointer.ptr);
    if (!array) check_box(extent, position.x, position.y, pointer.pitch, pointer.ysize);
    return array ? array_of(array)->locate(position.x * element, position.y, position.z, extent)
                 : layout_of(pointer, position);
  };
  return make_copy(place(p.dstArray, p.dstPtr, p.dstPos), place(p.srcArray, p.srcPtr, p.srcPos), extent,
                   p.kind);
}

core::Copy make_copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return make_copy({address_in_symbol(symbol, bytes, offset)}, {number_of(from)}, {bytes}, kind);
}

core::Copy make_copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return make_copy({number_of(to)}, {address_in_symbol(symbol, bytes, offset)}, {bytes}, kind);
}

core::Fill make_fill(const core::Layout& to, const core::Extent& extent, int value) {
  return {locate(to, extent, memory::kWriting, true, "destination of a memset"), extent,
          static_cast<uint8_t>(value)};
}

extern "C" {

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  return transfer([&] { return make_copy(dst, src, count, kind); });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_copy(dst, src, count, kind); });
}

cudaError_t cudaMemcpy2D(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return transfer([&] { return make_2d_copy(dst, dpitch, src, spitch, width, height, kind); });
}

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_2d_copy(dst, dpitch, src, spitch, width, height, kind); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* p) {
  return transfer([&] { return make_copy(p); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_copy(p); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* p) {
  return api([&] {
    stream_of(nullptr)->transfer_between(out(p).dstDevice, out(p).srcDevice, make_peer_copy(out(p)));
  });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_peer_copy(out(p)); });
}

cudaError_t cudaMemcpyPeer(void* dst, int dstDevice, const void* src, int srcDevice, size_t count) {
  return api([&] {
    stream_of(nullptr)->transfer_between(dstDevice, srcDevice,
                                         make_peer_copy(dst, dstDevice, src, srcDevice, count));
  });
}

cudaError_t cudaMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice, size_t count,
                                cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_peer_copy(dst, dstDevice, src, srcDevice, count); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* src, size_t count, size_t offset,
                               cudaMemcpyKind kind) {
  return transfer([&] { return make_copy_to_symbol(symbol, src, count, offset, kind); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* src, size_t count, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_copy_to_symbol(symbol, src, count, offset, kind); });
}

cudaError_t cudaMemcpyFromSymbol(void* dst, const void* symbol, size_t count, size_t offset,
                                 cudaMemcpyKind kind) {
  return transfer([&] { return make_copy_from_symbol(dst, symbol, count, offset, kind); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t count, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_copy_from_symbol(dst, symbol, count, offset, kind); });
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return transfer([&] { return make_fill({number_of(devPtr)}, {count}, value); });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_fill({number_of(devPtr)}, {count}, value); });
}

cudaError_t cudaMemset2D(void* devPtr, size_t pitch, int value, size_t width, size_t height) {
  return transfer([&] { return make_fill({number_of(devPtr), pitch}, {width, height}, value); });
}

cudaError_t cudaMemset2DAsync(void* devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return transfer_in(stream, [&] { return make_fill({number_of(devPtr), pitch}, {width, height}, value); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent) {
  return transfer([&] {
    return make_fill(layout_of(pitchedDevPtr), {extent.width, extent.height, extent.depth}, value);
  });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return transfer_in(stream, [&] {
    return make_fill(layout_of(pitchedDevPtr), {extent.width, extent.height, extent.depth}, value);
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
