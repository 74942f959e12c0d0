#include "libraries/cudnn/legacy/tensors.h"

namespace softwarp::libs::cudnn {

Tensor::Tensor(Descriptor descriptor, const void* first)
    : layout(out(descriptor)), address(const_cast<void*>(first)) {
  require(first != nullptr, CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
  demand(!layout.sizes.empty(), "a descriptor has not been set", kInvalid);
}

double Tensor::factor(const void* value) const {
  return Factor(value, layout.is_double() ? CUDA_R_64F : CUDA_R_32F, true).get().real();
}

void blend(Handle handle, const void* alpha, const void* beta, const Tensor& y,
           std::function<Array()> compute) {
  enqueue(context_of(handle).stream, [y, own = y.factor(alpha), old = y.factor(beta),
                                      compute = std::move(compute)] { y.store(compute(), own, old); });
}

void check_alike(std::initializer_list<Descriptor> tensors) {
  const Layout& first = out(*tensors.begin());
  for (const Descriptor tensor : tensors)
    demand(out(tensor).sizes == first.sizes && tensor->type == first.type,
           "the tensors differ in their sizes or types", kInvalid);
}

void give_sizes(const Shape& sizes, std::initializer_list<int*> results) {
  require(sizes.size() == results.size());
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    out(results.begin()[axis]) = static_cast<int>(sizes[axis]);
}

Shape shape_of(const int* sizes, int count) {
  require(count >= 1 && count <= CUDNN_DIM_MAX);
  return {&out(sizes), sizes + count};
}

void set_tensor(Layout* tensor, cudnnDataType_t type, int rank, const int* sizes, const int* strides) {
  const Layout layout{type, shape_of(sizes, rank), shape_of(strides, rank)};
  demand(std::ranges::min(layout.sizes) >= 1 && std::ranges::min(layout.strides) >= 1,
         "sizes and strides must be positive", kInvalid);
  element_type_of(type);
  out(tensor) = layout;
}

void set_tensor(Layout* tensor, cudnnTensorFormat_t format, cudnnDataType_t type, int rank,
                const int* sizes) {
  if (at_most(format, CUDNN_TENSOR_NCHW_VECT_C) == CUDNN_TENSOR_NCHW_VECT_C) lack("channels in vectors");
  set_tensor(tensor, type, rank, sizes, sizes);
  Shape stored = tensor->sizes;
  const bool has_channels_last = format == CUDNN_TENSOR_NHWC && rank > 2;
  if (has_channels_last) std::rotate(stored.begin() + 1, stored.begin() + 2, stored.end());
  tensor->strides = packed_strides(stored);
  if (has_channels_last)
    std::rotate(tensor->strides.begin() + 1, tensor->strides.end() - 1, tensor->strides.end());
}

void set_tensor(Layout* tensor, cudnnTensorFormat_t format, cudnnDataType_t type, int n, int c, int h,
                int w) {
  set_tensor(tensor, format, type, 4, std::array{n, c, h, w}.data());
}

void set_tensor(Layout* tensor, cudnnDataType_t type, int n, int c, int h, int w, int n_stride, int c_stride,
                int h_stride, int w_stride) {
  set_tensor(tensor, type, 4, std::array{n, c, h, w}.data(),
             std::array{n_stride, c_stride, h_stride, w_stride}.data());
}

void get_tensor(Descriptor tensor, int room, cudnnDataType_t* type, int* rank, int* sizes, int* strides) {
  out(type) = out(tensor).type;
  out(rank) = static_cast<int>(tensor->sizes.size());
  if (sizes) std::copy_n(tensor->sizes.begin(), std::min(room, *rank), sizes);
  if (strides) std::copy_n(tensor->strides.begin(), std::min(room, *rank), strides);
}

void get_tensor(Descriptor tensor, cudnnDataType_t* type, int* n, int* c, int* h, int* w, int* n_stride,
                int* c_stride, int* h_stride, int* w_stride) {
  out(type) = out(tensor).type;
  give_sizes(tensor->sizes, {n, c, h, w});
  give_sizes(tensor->strides, {n_stride, c_stride, h_stride, w_stride});
}

void get_bytes(Descriptor tensor, size_t* bytes) {
  const Elements all = out(tensor).span_at(nullptr);
  out(bytes) = all.rows * size_of(all.type);
}

void get_filter(const cudnnFilterStruct* filter, int room, cudnnDataType_t* type, cudnnTensorFormat_t* format,
                int* rank, int* sizes) {
  get_tensor(filter, room, type, rank, sizes, nullptr);
  out(format) = filter->format;
}

void get_filter(const cudnnFilterStruct* filter, cudnnDataType_t* type, cudnnTensorFormat_t* format, int* k,
                int* c, int* h, int* w) {
  out(type) = out(filter).type;
  out(format) = filter->format;
  give_sizes(filter->sizes, {k, c, h, w});
}

void add_tensor(Handle handle, const void* alpha, Descriptor a_layout, const void* a, const void* beta,
                Descriptor c_layout, void* c) {
  const Tensor from(a_layout, a), to(c_layout, c);
  broadcast_strides(from.layout.sizes, to.layout.sizes);
  blend(handle, alpha, beta, to,
        [=] { return Array::load(from.layout, from.address, to.layout.is_double()); });
}

void fill_tensor(Handle handle, Descriptor layout, void* y, const void* value) {
  const Tensor to(layout, y);
  enqueue(context_of(handle).stream,
          [to, number = Factor(value, element_type_of(layout->type), true).get().real()] {
            to.store(Array::filled({}, true, number));
          });
}

void scale_tensor(Handle handle, Descriptor layout, void* y, const void* alpha) {
  const Tensor to(layout, y);
  enqueue(context_of(handle).stream, [to, factor = to.factor(alpha)] { to.store(to.load(), factor); });
}

void set_operation(cudnnOpTensorStruct* operation, cudnnOpTensorOp_t kind, cudnnDataType_t /*compute*/,
                   cudnnNanPropagation_t /*nans*/) {
  out(operation).kind = at_most(kind, CUDNN_OP_TENSOR_NOT);
}

void apply_operation(Handle handle, const cudnnOpTensorStruct* operation, const void* alpha1,
                     Descriptor a_layout, const void* a, const void* alpha2, Descriptor b_layout,
                     const void* b, const void* beta, Descriptor c_layout, void* c) {
  const cudnnOpTensorOp_t kind = out(operation).kind;
  const bool is_unary = kind >= CUDNN_OP_TENSOR_SQRT;
  const Tensor first(a_layout, a), second = is_unary ? first : Tensor(b_layout, b), result(c_layout, c);
  demand(first.layout.sizes == result.layout.sizes, "A and C must have the same sizes", kInvalid);
  broadcast_strides(second.layout.sizes, result.layout.sizes);
  enqueue(context_of(handle).stream,
          [=, own = result.factor(alpha1), other = is_unary ? 0 : result.factor(alpha2),
           old = result.factor(beta)] {
            constexpr std::array kModes = {CUDNN_POINTWISE_ADD, CUDNN_POINTWISE_MUL, CUDNN_POINTWISE_MIN,
                                           CUDNN_POINTWISE_MAX, CUDNN_POINTWISE_SQRT};
            const auto load = [&](const Tensor& tensor) {
              return Array::load(tensor.layout, tensor.address, result.layout.is_double());
            };
            const Array x = load(first) * own;
            result.store(kind == CUDNN_OP_TENSOR_NOT
                             ? x.constant(1) - x
                             : Pointwise{kModes[kind]}(x, is_unary ? Array() : load(second) * other),
                         1, old);
          });
}

void set_reduction(cudnnReduceTensorStruct* reduction, cudnnReduceTensorOp_t operation,
                   cudnnDataType_t /*compute*/, cudnnNanPropagation_t /*nans*/,
                   cudnnReduceTensorIndices_t indices, cudnnIndicesType_t /*index_type*/) {
  const bool chooses = operation == CUDNN_REDUCE_TENSOR_MIN || operation == CUDNN_REDUCE_TENSOR_MAX ||
                       operation == CUDNN_REDUCE_TENSOR_AMAX;
  if (chooses && indices != CUDNN_REDUCE_TENSOR_NO_INDICES) lack("indices");
  out(reduction).operation = at_most(operation, CUDNN_REDUCE_TENSOR_MUL_NO_ZEROS);
}

void reduce_tensor(Handle handle, const cudnnReduceTensorStruct* reduction, void* /*indices*/,
                   size_t /*indices_size*/, void* /*workspace*/, size_t /*workspace_size*/, const void* alpha,
                   Descriptor a_layout, const void* a, const void* beta, Descriptor c_layout, void* c) {
  const Tensor from(a_layout, a), to(c_layout, c);
  broadcast_strides(to.layout.sizes, from.layout.sizes);
  blend(handle, alpha, beta, to, [=, operation = out(reduction).operation] {
    return reduce(from.load(), to.layout.sizes, operation);
  });
}

}  // namespace softwarp::libs::cudnn
