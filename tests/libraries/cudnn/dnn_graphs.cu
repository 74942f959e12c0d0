// cuDNN's graph API, driven as its manual's examples do, with results worked out by hand.
#include <cudnn.h>

#include <map>

#include "../numbers.h"

using Node = cudnnBackendDescriptor_t;
using Numbers = std::vector<int64_t>;
using Floats = std::vector<float>;
static cudnnHandle_t handle;

struct Builder {
  explicit Builder(cudnnBackendDescriptorType_t kind) { CK(cudnnBackendCreateDescriptor(kind, &node)); }
  template <class T>
  Builder& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
               const std::vector<T>& values) {
    CK(cudnnBackendSetAttribute(node, name, type, static_cast<int64_t>(values.size()),
                                static_cast<const void*>(values.data())));
    return *this;
  }
  Builder& set(cudnnBackendAttributeName_t name, const Numbers& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  Builder& link(cudnnBackendAttributeName_t name, Node other) {
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{other});
  }
  Node done() const {
    CK(cudnnBackendFinalize(node));
    return node;
  }
  Node node = nullptr;
};

// One without values is virtual.
static std::map<int64_t, void*> addresses;
static Node tensor(int64_t id, const Numbers& sizes, const Numbers& strides, const Floats& values = {},
                   cudnnDataType_t type = CUDNN_DATA_FLOAT) {
  if (!values.empty()) addresses[id] = to_device(values);
  return Builder(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, sizes)
      .set(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {16})
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, std::vector{type})
      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN,
           std::vector<char>{static_cast<char>(values.empty())})
      .done();
}

static Node length(int64_t id, int value) {
  const Node node = tensor(id, {1, 1, 1, 1}, {1, 1, 1, 1}, {0}, CUDNN_DATA_INT32);
  addresses[id] = to_device(std::vector{value});
  return node;
}

static Node pointwise(cudnnPointwiseMode_t mode, Node x, Node other, Node y) {
  Builder operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  if (other) operation.link(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, other);
  const Node how = Builder(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
                       .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, std::vector{mode})
                       .done();
  return operation.link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, how)
      .link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x)
      .link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y)
      .done();
}

// Through a plan that has been stored and loaded again.
static Floats run(const std::vector<Node>& operations, int64_t result, size_t count) {
  const Node graph = Builder(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                         .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, operations)
                         .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, std::vector{handle})
                         .done();
  const Node heuristics =
      Builder(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR).link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph).done();
  Node choice = Builder(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).node;
  int64_t found = 0;
  CK(cudnnBackendGetAttribute(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                              &found, static_cast<void*>(&choice)));
  const Node first = Builder(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                         .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, choice)
                         .done();
  CK(cudnnBackendGetAttribute(first, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, 0,
                              &found, nullptr));
  std::vector<char> stored(found);
  CK(cudnnBackendGetAttribute(first, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, found,
                              &found, stored.data()));
  const Node plan = Builder(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                        .set(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, stored)
                        .done();
  Numbers ids;
  std::vector<void*> pointers;
  for (const auto& [id, address] : addresses) {
    ids.push_back(id);
    pointers.push_back(address);
  }
  CK(cudnnBackendExecute(handle, plan,
                         Builder(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                             .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
                             .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers)
                             .done()));
  return to_host(static_cast<float*>(addresses[result]), count);
}

// The pixels are (1 2), (3 4) and (5 6), with their channels last, and a zero is padded on the right. The
// operations are listed backwards.
static void convolution_bias_and_relu() {
  const Numbers sizes = {1, 1, 1, 3}, strides = {3, 3, 3, 1};
  const Node sums = tensor(3, sizes, strides), biased = tensor(5, sizes, strides);
  const Node how = Builder(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
                       .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {0, 0})
                       .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {0, 1})
                       .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {1, 1})
                       .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {1, 1})
                       .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
                            std::vector{CUDNN_CROSS_CORRELATION})
                       .done();
  const Node convolution = Builder(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
                               .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, how)
                               .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                                     tensor(1, {1, 2, 1, 3}, {6, 1, 6, 2}, {1, 2, 3, 4, 5, 6}))
                               .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                                     tensor(2, {1, 2, 1, 2}, {4, 2, 2, 1}, {1, 10, -1, 100}))
                               .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, sums)
                               .done();
  NEAR(run({pointwise(CUDNN_POINTWISE_RELU_FWD, biased, nullptr, tensor(6, sizes, strides, Floats(3))),
            pointwise(CUDNN_POINTWISE_ADD, sums, tensor(4, {1, 1, 1, 1}, {1, 1, 1, 1}, {0.5}), biased),
            convolution},
           6, 3),
       Floats{429.5, 649.5, 0});
}

// ((1 2) (3 4)) times its transpose is ((5 11) (11 25)), and each row becomes (-1 1) before its scale.
static void product_and_layer_norm() {
  const Numbers sizes = {1, 2, 2}, strides = {4, 2, 1};
  const Node a = tensor(1, sizes, strides, {1, 2, 3, 4}), turned = tensor(2, sizes, {4, 1, 2}),
             product = tensor(3, sizes, strides);
  const Node reshape = Builder(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR)
                           .link(CUDNN_ATTR_OPERATION_RESHAPE_XDESC, a)
                           .link(CUDNN_ATTR_OPERATION_RESHAPE_YDESC, turned)
                           .done();
  const Node matmul =
      Builder(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
          .link(CUDNN_ATTR_OPERATION_MATMUL_DESC, Builder(CUDNN_BACKEND_MATMUL_DESCRIPTOR).done())
          .link(CUDNN_ATTR_OPERATION_MATMUL_ADESC, a)
          .link(CUDNN_ATTR_OPERATION_MATMUL_BDESC, turned)
          .link(CUDNN_ATTR_OPERATION_MATMUL_CDESC, product)
          .done();
  const Node norm =
      Builder(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_NORM_FWD_MODE, CUDNN_TYPE_NORM_MODE, std::vector{CUDNN_LAYER_NORM})
          .link(CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, product)
          .link(CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC, tensor(4, {1, 1, 2}, {2, 2, 1}, {2, 3}))
          .link(CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC, tensor(5, {1, 1, 1}, {1, 1, 1}, {0}))
          .link(CUDNN_ATTR_OPERATION_NORM_FWD_MEAN_DESC, tensor(7, {1, 2, 1}, {2, 1, 1}, Floats(2)))
          .link(CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, tensor(6, sizes, strides, Floats(4)))
          .done();
  WITHIN(1e-6, run({reshape, matmul, norm}, 6, 4), Floats{-2, 3, -2, 3});
  NEAR(to_host(static_cast<float*>(addresses[7]), 2), Floats{8, 18});
}

// All scores are equal, so a query gets the mean of the two values that are not padding.
static void padded_attention() {
  const Numbers sizes = {1, 1, 3, 1}, strides = {3, 3, 1, 1};
  const Node attention =
      Builder(CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR)
          .link(CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, tensor(1, sizes, strides, Floats(3)))
          .link(CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC, tensor(2, sizes, strides, Floats(3)))
          .link(CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, tensor(3, sizes, strides, {2, 6, 100}))
          .link(CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_QDESC, length(4, 1))
          .link(CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_KVDESC, length(5, 2))
          .link(CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC, tensor(6, sizes, strides, {9, 9, 9}))
          .done();
  WITHIN(1e-6, run({attention}, 6, 3), Floats{4, 0, 0});
}

// The two queries are the last of four keys, and each looks back at two.
static void sliding_window() {
  const Numbers sizes = {1, 1, 2, 4}, strides = {8, 8, 4, 1}, one = {1, 1, 1, 1};
  const Node mask =
      Builder(CUDNN_BACKEND_OPERATION_DIAGONAL_BAND_MASK_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_COMPARISON_MODE, CUDNN_TYPE_POINTWISE_MODE,
               std::vector{CUDNN_POINTWISE_CMP_GT})
          .link(CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_XDESC, tensor(1, sizes, strides, Floats(8, 1)))
          .link(CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_BDESC, tensor(2, one, one, {-1}))
          .link(CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_LEFT_BOUND_DESC, length(3, 2))
          .link(CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_SEQ_LEN_QDESC, length(4, 2))
          .link(CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_SEQ_LEN_KVDESC, length(5, 4))
          .link(CUDNN_ATTR_OPERATION_DIAGONAL_BAND_MASK_YDESC, tensor(6, sizes, strides, Floats(8)))
          .done();
  NEAR(run({mask}, 6, 8), Floats{-1, 1, 1, 1, -1, -1, 1, 1});
}

int main() {
  CK(cudnnCreate(&handle));
  convolution_bias_and_relu();
  product_and_layer_norm();
  padded_attention();
  sliding_window();
  return ok();
}
