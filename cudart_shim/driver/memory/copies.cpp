// Memory Management: copies and fills.
#include "cudart_shim/driver/api.h"
#include "cudart_shim/runtime/memory/arrays.h"
#include "cudart_shim/runtime/memory/transfers.h"

namespace softwarp::driver {
namespace {

// One end of a copy.
struct End {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  size_t x, y, z, pitch, height;

  core::Layout layout(const core::Extent& extent) const {
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
    if (type == CU_MEMORYTYPE_ARRAY)
      return runtime::array_of(as<cudaArray_t>(array))->locate(x, y, z, extent);
    const uint64_t row = pitch != 0 ? pitch : extent.width;
    const uint64_t slice = row * (height != 0 ? height : extent.height);
    if (pitch != 0) runtime::check_box(extent, x, y, pitch, height != 0 ? height : y + extent.height);
    return {(type == CU_MEMORYTYPE_HOST ? number_of(host) : device) + (z * slice) + (y * row) + x, row,
            slice};
  }
};

core::Copy copy_of(const End& to, const End& from, const core::Extent& extent) {
  return runtime::make_copy(to.layout(extent), from.layout(extent), extent, cudaMemcpyDefault);
}

core::Copy copy_of(const CUDA_MEMCPY2D* parameters) {
  const CUDA_MEMCPY2D& p = out(parameters);
  return copy_of(
      {p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray, p.dstXInBytes, p.dstY, 0, p.dstPitch, 0},
      {p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray, p.srcXInBytes, p.srcY, 0, p.srcPitch, 0},
      {p.WidthInBytes, p.Height});
}

core::Copy copy_of(const CUDA_MEMCPY3D* parameters) {
  const CUDA_MEMCPY3D& p = out(parameters);
  require(p.srcLOD == 0 && p.dstLOD == 0);
  return copy_of({p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray, p.dstXInBytes, p.dstY, p.dstZ,
                  p.dstPitch, p.dstHeight},
                 {p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray, p.srcXInBytes, p.srcY, p.srcZ,
                  p.srcPitch, p.srcHeight},
                 {p.WidthInBytes, p.Height, p.Depth});
}

End in_array(CUarray array, size_t offset) {
  return {CU_MEMORYTYPE_ARRAY, nullptr, 0, array, offset, 0, 0, 0, 0};
}
End in_memory(uint64_t address) { return {CU_MEMORYTYPE_UNIFIED, nullptr, address, nullptr, 0, 0, 0, 0, 0}; }

template <class Element>
core::Fill fill_of(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height) {
  require(to % sizeof value == 0 && pitch % sizeof value == 0 && width >> 48 == 0);
  core::Fill fill = runtime::make_fill({to, pitch}, {width * sizeof value, height}, 0);
  fill.value = value;
  fill.element_size = sizeof value;
  return fill;
}

// Without a stream, it is the synchronous form.
template <class Make>
CUresult transfer(std::optional<CUstream> stream, Make make) {
  return in_stream(stream.value_or(nullptr), [&] {
    runtime::stream_of(stream.value_or(nullptr))->transfer(make(), stream.has_value());
  });
}

}  // namespace

extern "C" {

CUresult cuMemcpy(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount) {
  return forward(cudaMemcpy, dst, src, ByteCount, cudaMemcpyDefault);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
  return forward(cudaMemcpyAsync, dst, src, ByteCount, cudaMemcpyDefault, hStream);
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount) {
  return forward(cudaMemcpy, dstDevice, srcHost, ByteCount, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount, CUstream hStream) {
  return forward(cudaMemcpyAsync, dstDevice, srcHost, ByteCount, cudaMemcpyHostToDevice, hStream);
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
  return forward(cudaMemcpy, dstHost, srcDevice, ByteCount, cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream) {
  return forward(cudaMemcpyAsync, dstHost, srcDevice, ByteCount, cudaMemcpyDeviceToHost, hStream);
}

CUresult cuMemcpyDtoD(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount) {
  return forward(cudaMemcpy, dstDevice, srcDevice, ByteCount, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream) {
  return forward(cudaMemcpyAsync, dstDevice, srcDevice, ByteCount, cudaMemcpyDeviceToDevice, hStream);
}

CUresult cuMemcpyPeer(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                      CUcontext srcContext, size_t ByteCount) {
  return in_context([&] {
    return cudaMemcpyPeer(handle_for(dstDevice), core::ordinal_of(live_context(dstContext)),
                          handle_for(srcDevice), core::ordinal_of(live_context(srcContext)), ByteCount);
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream) {
  return in_stream(hStream, [&] {
    return cudaMemcpyPeerAsync(handle_for(dstDevice), core::ordinal_of(live_context(dstContext)),
                               handle_for(srcDevice), core::ordinal_of(live_context(srcContext)), ByteCount,
                               hStream);
  });
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* pCopy) {
  return transfer(std::nullopt, [&] { return copy_of(pCopy); });
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* pCopy) {
  return transfer(std::nullopt, [&] { return copy_of(pCopy); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* pCopy, CUstream hStream) {
  return transfer(hStream, [&] { return copy_of(pCopy); });
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D* pCopy) {
  return transfer(std::nullopt, [&] { return copy_of(pCopy); });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* pCopy, CUstream hStream) {
  return transfer(hStream, [&] { return copy_of(pCopy); });
}

CUresult cuMemcpyHtoA(CUarray dstArray, size_t dstOffset, const void* srcHost, size_t ByteCount) {
  return transfer(std::nullopt, [&] {
    return copy_of(in_array(dstArray, dstOffset), in_memory(number_of(srcHost)), {ByteCount});
  });
}

CUresult cuMemcpyAtoH(void* dstHost, CUarray srcArray, size_t srcOffset, size_t ByteCount) {
  return transfer(std::nullopt, [&] {
    return copy_of(in_memory(number_of(dstHost)), in_array(srcArray, srcOffset), {ByteCount});
  });
}

CUresult cuMemcpyDtoA(CUarray dstArray, size_t dstOffset, CUdeviceptr srcDevice, size_t ByteCount) {
  return transfer(std::nullopt,
                  [&] { return copy_of(in_array(dstArray, dstOffset), in_memory(srcDevice), {ByteCount}); });
}

CUresult cuMemcpyAtoD(CUdeviceptr dstDevice, CUarray srcArray, size_t srcOffset, size_t ByteCount) {
  return transfer(std::nullopt,
                  [&] { return copy_of(in_memory(dstDevice), in_array(srcArray, srcOffset), {ByteCount}); });
}

CUresult cuMemcpyAtoA(CUarray dstArray, size_t dstOffset, CUarray srcArray, size_t srcOffset,
                      size_t ByteCount) {
  return transfer(std::nullopt, [&] {
    return copy_of(in_array(dstArray, dstOffset), in_array(srcArray, srcOffset), {ByteCount});
  });
}

CUresult cuMemcpyHtoAAsync(CUarray dstArray, size_t dstOffset, const void* srcHost, size_t ByteCount,
                           CUstream hStream) {
  return transfer(hStream, [&] {
    return copy_of(in_array(dstArray, dstOffset), in_memory(number_of(srcHost)), {ByteCount});
  });
}

CUresult cuMemcpyAtoHAsync(void* dstHost, CUarray srcArray, size_t srcOffset, size_t ByteCount,
                           CUstream hStream) {
  return transfer(hStream, [&] {
    return copy_of(in_memory(number_of(dstHost)), in_array(srcArray, srcOffset), {ByteCount});
  });
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N) {
  return transfer(std::nullopt, [&] { return fill_of(dstDevice, 0, uc, N, 1); });
}

CUresult cuMemsetD2D8(CUdeviceptr dstDevice, size_t dstPitch, unsigned char uc, size_t Width, size_t Height) {
  return transfer(std::nullopt, [&] { return fill_of(dstDevice, dstPitch, uc, Width, Height); });
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
  return transfer(hStream, [&] { return fill_of(dstDevice, 0, uc, N, 1); });
}

CUresult cuMemsetD2D8Async(CUdeviceptr dstDevice, size_t dstPitch, unsigned char uc, size_t Width,
                           size_t Height, CUstream hStream) {
  return transfer(hStream, [&] { return fill_of(dstDevice, dstPitch, uc, Width, Height); });
}

CUresult cuMemsetD16(CUdeviceptr dstDevice, unsigned short us, size_t N) {
  return transfer(std::nullopt, [&] { return fill_of(dstDevice, 0, us, N, 1); });
}

CUresult cuMemsetD2D16(CUdeviceptr dstDevice, size_t dstPitch, unsigned short us, size_t Width,
                       size_t Height) {
  return transfer(std::nullopt, [&] { return fill_of(dstDevice, dstPitch, us, Width, Height); });
}

CUresult cuMemsetD16Async(CUdeviceptr dstDevice, unsigned short us, size_t N, CUstream hStream) {
  return transfer(hStream, [&] { return fill_of(dstDevice, 0, us, N, 1); });
}

CUresult cuMemsetD2D16Async(CUdeviceptr dstDevice, size_t dstPitch, unsigned short us, size_t Width,
                            size_t Height, CUstream hStream) {
  return transfer(hStream, [&] { return fill_of(dstDevice, dstPitch, us, Width, Height); });
}

CUresult cuMemsetD32(CUdeviceptr dstDevice, unsigned ui, size_t N) {
  return transfer(std::nullopt, [&] { return fill_of(dstDevice, 0, ui, N, 1); });
}

CUresult cuMemsetD2D32(CUdeviceptr dstDevice, size_t dstPitch, unsigned ui, size_t Width, size_t Height) {
  return transfer(std::nullopt, [&] { return fill_of(dstDevice, dstPitch, ui, Width, Height); });
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream) {
  return transfer(hStream, [&] { return fill_of(dstDevice, 0, ui, N, 1); });
}

CUresult cuMemsetD2D32Async(CUdeviceptr dstDevice, size_t dstPitch, unsigned ui, size_t Width, size_t Height,
                            CUstream hStream) {
  return transfer(hStream, [&] { return fill_of(dstDevice, dstPitch, ui, Width, Height); });
}

}  // extern "C"
}  // namespace softwarp::driver
