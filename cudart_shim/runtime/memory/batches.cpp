// Memory Management: batches of copies.
#include "cudart_shim/runtime/handles.h"
#include "cudart_shim/runtime/memory/arrays.h"
#include "cudart_shim/runtime/memory/transfers.h"

namespace softwarp::runtime {
namespace {

struct BatchedCopy {
  core::Copy copy;
  cudaMemcpySrcAccessOrder order;
};

// Nothing is copied unless all of it is valid. `failed` gets the index of a copy that is not.
template <class Make>
cudaError_t copy_batch(cudaStream_t handle, size_t count, size_t* failed, Make make) {
  return api([&] {
    size_t ignored = 0;
    size_t& index = failed ? *failed : ignored;
    index = SIZE_MAX;
    const std::shared_ptr<core::Stream> stream = stream_of(handle);
    require(count > 0 && stream->kind() != core::Stream::Kind::Legacy);
    captures().forbid_in(*stream, "a batch of copies");
    std::vector<core::Copy> copies;
    bool must_wait = false;
    for (index = 0; index < count; ++index) {
      auto [copy, order] = make(index);
      require(order >= cudaMemcpySrcAccessOrderStream && order <= cudaMemcpySrcAccessOrderAny);
      if (order == cudaMemcpySrcAccessOrderDuringApiCall && !copy.stage()) must_wait = true;
      copies.push_back(std::move(copy));
    }
    index = SIZE_MAX;
    for (core::Copy& copy : copies) stream->enqueue(std::move(copy));
    if (must_wait) stream->synchronize();
  });
}

cudaError_t copy_pointers(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                          const cudaMemcpyAttributes* attributes, const size_t* firsts,
                          size_t attribute_count, size_t* failed, cudaStream_t stream) {
  std::optional<Runs> runs;
  return copy_batch(stream, count, failed, [&](size_t i) {
    require(to && from && sizes && attributes);
    if (!runs) runs.emplace(firsts, attribute_count, count);
    return BatchedCopy{make_copy(to[i], from[i], sizes[i], cudaMemcpyDefault),
                       attributes[runs->of(i)].srcAccessOrder};
  });
}

cudaArray_t array_in(const cudaMemcpy3DOperand& operand) {
  require(operand.type == cudaMemcpyOperandTypeArray || operand.type == cudaMemcpyOperandTypePointer);
  return operand.type == cudaMemcpyOperandTypeArray ? operand.op.array.array : nullptr;
}

core::Layout layout_of(const cudaMemcpy3DOperand& operand, const core::Extent& extent, size_t element) {
  if (cudaArray_t array = array_in(operand)) {
    const auto [x, y, z] = operand.op.array.offset;
    return array_of(array)->locate(x * element, y, z, extent);
  }
  const auto& pointer = operand.op.ptr;
  const size_t pitch = pointer.rowLength == 0 ? extent.width : pointer.rowLength * element;
  const size_t rows = pointer.layerHeight == 0 ? extent.height : pointer.layerHeight;
  require(pitch >= extent.width && rows >= extent.height);
  return {number_of(pointer.ptr), pitch, pitch * rows};
}

cudaError_t copy_boxes(size_t count, const cudaMemcpy3DBatchOp* operations, size_t* failed, uint64_t flags,
                       cudaStream_t stream) {
  return copy_batch(stream, count, failed, [&](size_t i) {
    require(operations && flags == 0);
    const cudaMemcpy3DBatchOp& op = operations[i];
    const size_t element = element_size(array_in(op.dst), array_in(op.src));
    const core::Extent extent{op.extent.width * element, op.extent.height, op.extent.depth};
    require(!extent.is_empty());
    return BatchedCopy{make_copy(layout_of(op.dst, extent, element), layout_of(op.src, extent, element),
                                 extent, cudaMemcpyDefault),
                       op.srcAccessOrder};
  });
}

}  // namespace

extern "C" {

#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void* const* dsts, const void* const* srcs, const size_t* sizes,
                                 size_t count, cudaMemcpyAttributes* attrs, size_t* attrsIdxs,
                                 size_t numAttrs, cudaStream_t stream) {
  return copy_pointers(dsts, srcs, sizes, count, attrs, attrsIdxs, numAttrs, nullptr, stream);
}

cudaError_t cudaMemcpy3DBatchAsync(size_t numOps, cudaMemcpy3DBatchOp* opList, unsigned long long flags,
                                   cudaStream_t stream) {
  return copy_boxes(numOps, opList, nullptr, flags, stream);
}
#else
cudaError_t cudaMemcpyBatchAsync(void** dsts, void** srcs, size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* attrs, size_t* attrsIdxs, size_t numAttrs,
                                 size_t* failIdx, cudaStream_t stream) {
  return copy_pointers(dsts, srcs, sizes, count, attrs, attrsIdxs, numAttrs, failIdx, stream);
}

cudaError_t cudaMemcpy3DBatchAsync(size_t numOps, cudaMemcpy3DBatchOp* opList, size_t* failIdx,
                                   unsigned long long flags, cudaStream_t stream) {
  return copy_boxes(numOps, opList, failIdx, flags, stream);
}
#endif

}  // extern "C"
}  // namespace softwarp::runtime
