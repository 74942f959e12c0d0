#include "libraries/cudnn/legacy/rnn.h"

namespace softwarp::libs::cudnn {
namespace {

Layout packed_layout(cudnnDataType_t type, const Shape& sizes) {
  return {type, sizes, packed_strides(sizes)};
}

// Sequences in device memory. For work that is running.
struct SequenceTensor {
  cudnnRNNDataStruct data;
  void* address;

  Shape sizes() const { return {data.steps, std::ssize(data.lengths), data.features}; }

  // Calls visit(row in memory, row in an array) for each step of each sequence. Gives the memory's layout.
  Layout for_each_step(auto visit) const {
    const int64_t batch = std::ssize(data.lengths);
    int64_t packed = 0;
    for (int64_t row = 0; row < data.steps * batch; ++row) {
      if (row / batch >= data.lengths[row % batch]) continue;
      const int64_t unpacked = data.order == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED
                                   ? row
                                   : (row % batch * data.steps) + (row / batch);
      visit(data.order == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED ? packed++ : unpacked, row);
    }
    return packed_layout(data.type, {packed != 0 ? packed : data.steps * batch, data.features});
  }
  Layout layout() const {
    return for_each_step([](int64_t, int64_t) {});
  }

  void copy_row(const Array& from, int64_t from_row, const Array& to, int64_t to_row) const {
    to.with_type([&]<class T>(T) {
      std::copy_n(from.data<T>() + (from_row * data.features), data.features,
                  to.data<T>() + (to_row * data.features));
    });
  }

  Array load() const {
    const Array stored = Tensor(std::array{layout()}.data(), address).load();
    Array values = Array::filled(sizes(), stored.is_double());
    for_each_step([&](int64_t in_memory, int64_t row) { copy_row(stored, in_memory, values, row); });
    return values;
  }

  void store(const Array& values) const {
    const Array stored = Array::filled(layout().sizes, values.is_double(), data.padding);
    for_each_step([&](int64_t in_memory, int64_t row) { copy_row(values, row, stored, in_memory); });
    stored.store(layout(), address);
  }
};

SequenceTensor sequences_at(Rnn rnn, Sequences data, const void* address, int64_t features) {
  require(address != nullptr, CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
  demand(out(data).features == features && data->type == rnn->type,
         "the sequences do not have the network's sizes or type", kInvalid);
  return {*data, const_cast<void*>(address)};
}

// A state that is left out is 0, or is not wanted.
struct State {
  State(Rnn rnn, const SequenceTensor& x, Descriptor given, const void* first, bool is_cell)
      : sizes{rnn->layers * rnn->directions, x.sizes()[1], is_cell ? rnn->hidden : rnn->projected},
        is_double(rnn->type == CUDNN_DATA_DOUBLE) {
    if (!first || (is_cell && rnn->cell != CUDNN_LSTM)) return;
    tensor.emplace(given, first);
    // PyTorch adds dimensions of size 1.
    demand(given->sizes.size() >= 3 && std::equal(sizes.begin(), sizes.end(), given->sizes.begin()) &&
               count_of(given->sizes) == count_of(sizes) && given->type == rnn->type,
           "a state does not have the network's sizes or type", kInvalid);
  }
  Array load() const { return tensor ? tensor->load().reshaped(sizes) : Array::filled(sizes, is_double); }
  void store(const Array& values) const {
    if (tensor) tensor->store(values);
  }

  Shape sizes;
  bool is_double;
  std::optional<Tensor> tensor;
};

Tensor weights_at(Rnn rnn, const void* address, size_t bytes) {
  const Layout layout = packed_layout(out(rnn).type, {rnn->weight_count()});
  demand(bytes >= layout.sizes[0] * size_of(element_type_of(rnn->type)), "the weight space is too small",
         kInvalid);
  return {&layout, address};
}

// The generator's state, the input, and the gradients of the weights.
struct Reserve {
  Reserve(Rnn rnn, Sequences x, void* first)
      : noise(static_cast<Network::Noise*>(first)),
        input(packed_layout(rnn->type == CUDNN_DATA_DOUBLE ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT,
                            SequenceTensor{*x, nullptr}.sizes())),
        gradients(packed_layout(input.type, {rnn->weight_count()})) {}

  size_t bytes_of(const Layout& layout) const {
    return count_of(layout.sizes) * (input.is_double() ? sizeof(double) : sizeof(float));
  }
  size_t size() const { return sizeof *noise + bytes_of(input) + bytes_of(gradients); }
  Tensor kept_input() const { return {&input, noise + 1}; }
  Tensor kept_gradients() const {
    return {&gradients, reinterpret_cast<std::byte*>(noise + 1) + bytes_of(input)};
  }
  const Reserve& checked(size_t given) const {
    demand(noise && given >= size(), "the reserve space is too small", kInvalid);
    return *this;
  }

  Network::Noise* noise;
  Layout input, gradients;
};

constexpr bool kHidden = false, kCell = true;

}  // namespace

void set_network(cudnnRNNStruct* rnn, cudnnRNNAlgo_t /*algorithm*/, cudnnRNNMode_t cell,
                 cudnnRNNBiasMode_t biases, cudnnDirectionMode_t directions, cudnnRNNInputMode_t input,
                 cudnnDataType_t type, cudnnDataType_t /*compute*/, cudnnMathType_t /*math*/, int inputs,
                 int hidden, int projected, int layers, const cudnnDropoutStruct* dropout,
                 uint32_t /*flags*/) {
  require(inputs >= 1 && hidden >= 1 && layers >= 1 && projected >= 1 && projected <= hidden);
  demand(projected == hidden || cell == CUDNN_LSTM, "only an LSTM can have a projection", kInvalid);
  if (input != CUDNN_LINEAR_INPUT) lack("skipping the first layer's input matrix");
  element_type_of(type);
  const cudnnDropoutStruct generator = dropout && layers > 1 ? *dropout : cudnnDropoutStruct{};
  out(rnn) = {{at_most(cell, CUDNN_GRU), at_most(biases, CUDNN_RNN_SINGLE_REC_BIAS), inputs, hidden,
               projected, layers, at_most(directions, CUDNN_BIDIRECTIONAL) + 1, generator.probability},
              type,
              generator};
}

void set_sequences(cudnnRNNDataStruct* data, cudnnDataType_t type, cudnnRNNDataLayout_t order, int steps,
                   int batch, int features, const int* lengths, void* padding) {
  require(steps >= 1 && batch >= 1 && features >= 1 && lengths);
  const std::vector<int> all(lengths, lengths + batch);
  const bool is_packed =
      at_most(order, CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED) == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED;
  require(std::ranges::min(all) >= (is_packed ? 1 : 0) && std::ranges::max(all) <= steps);
  demand(!is_packed || std::ranges::is_sorted(all, std::greater()),
         "packed sequences must come longest first", kInvalid);
  out(data) = {type,     order, steps,
               features, all,   padding ? number_at(padding, element_type_of(type)).real() : 0};
}

void get_space_sizes(Handle handle, Rnn rnn, cudnnForwardMode_t mode, Sequences x, size_t* workspace,
                     size_t* reserve) {
  context_of(handle);
  if (workspace) *workspace = 0;
  if (reserve) *reserve = mode == CUDNN_FWD_MODE_TRAINING ? Reserve(&out(rnn), &out(x), nullptr).size() : 0;
}

void get_weight_bytes(Handle handle, Rnn rnn, size_t* bytes) {
  context_of(handle);
  out(bytes) = out(rnn).weight_count() * size_of(element_type_of(rnn->type));
}

// The input's gates are numbered first, then the state's, and then the projection.
void find_weights(Handle handle, Rnn rnn, int pass, size_t /*bytes*/, const void* weights, int id,
                  Layout* matrix_layout, void** matrix, Layout* bias_layout, void** bias) {
  context_of(handle);
  const int64_t gates = out(rnn).gates(), group = id / gates;
  require(pass >= 0 && pass < rnn->layers * rnn->directions && id >= 0 &&
          id < (2 * gates) + (rnn->cell == CUDNN_LSTM ? 1 : 0));
  const auto give = [&](Network::Place place, Layout* layout, void** address) {
    const int64_t rows = group == Network::Projection ? place.rows : place.rows / gates;
    const Elements first = Elements{weights, element_type_of(rnn->type), 0}.moved_by(
        place.first + (id % gates * rows * place.columns));
    if (layout) *layout = packed_layout(rnn->type, rows == 0 ? Shape{} : Shape{1, rows, place.columns});
    if (address) *address = rows == 0 ? nullptr : const_cast<void*>(first.address);
  };
  give(rnn->place_of(pass, static_cast<Network::Kind>(group)), matrix_layout, matrix);
  give(group == Network::Projection
           ? Network::Place{}
           : rnn->place_of(pass, static_cast<Network::Kind>(Network::InputBias + group)),
       bias_layout, bias);
}

void rnn_forward(Handle handle, Rnn rnn, cudnnForwardMode_t mode, const int* /*lengths*/, Sequences x_layout,
                 const void* x, Sequences y_layout, void* y, Descriptor h_layout, const void* hx, void* hy,
                 Descriptor c_layout, const void* cx, void* cy, size_t weight_bytes, const void* weights,
                 size_t /*workspace_size*/, void* /*workspace*/, size_t reserve_size, void* reserve) {
  const Tensor all_weights = weights_at(rnn, weights, weight_bytes);
  const SequenceTensor in = sequences_at(rnn, x_layout, x, rnn->inputs),
                       result = sequences_at(rnn, y_layout, y, rnn->directions * rnn->projected);
  require(in.data.lengths == result.data.lengths && in.data.steps == result.data.steps);
  const State first_h(rnn, in, h_layout, hx, kHidden), last_h(rnn, in, h_layout, hy, kHidden);
  const State first_c(rnn, in, c_layout, cx, kCell), last_c(rnn, in, c_layout, cy, kCell);
  std::optional<Reserve> kept;
  if (mode == CUDNN_FWD_MODE_TRAINING) kept = Reserve(rnn, x_layout, reserve).checked(reserve_size);
  enqueue(context_of(handle).stream, [=, network = *rnn] {
    const Array values = in.load();
    std::optional<Network::Noise> noise;
    if (kept) {
      noise = *reach(kept->noise, 1) = next_noise(network.generator);
      kept->kept_input().store(values);
    }
    const Network::Signals out =
        network.run({values, first_h.load(), first_c.load()}, all_weights.load(), in.data.lengths, noise)
            .first;
    result.store(out.sequence);
    last_h.store(out.h);
    last_c.store(out.c);
  });
}

void rnn_backward_data(Handle handle, Rnn rnn, const int* /*lengths*/, Sequences y_layout, const void* /*y*/,
                       const void* dy, Sequences x_layout, void* dx, Descriptor h_layout, const void* hx,
                       const void* dhy, void* dhx, Descriptor c_layout, const void* cx, const void* dcy,
                       void* dcx, size_t weight_bytes, const void* weights, size_t /*workspace_size*/,
                       void* /*workspace*/, size_t reserve_size, void* reserve) {
  const Tensor all_weights = weights_at(rnn, weights, weight_bytes);
  const SequenceTensor result = sequences_at(rnn, x_layout, dx, rnn->inputs),
                       given = sequences_at(rnn, y_layout, dy, rnn->directions * rnn->projected);
  require(given.data.lengths == result.data.lengths && given.data.steps == result.data.steps);
  const State first_h(rnn, given, h_layout, hx, kHidden), given_h(rnn, given, h_layout, dhy, kHidden),
      result_h(rnn, given, h_layout, dhx, kHidden);
  const State first_c(rnn, given, c_layout, cx, kCell), given_c(rnn, given, c_layout, dcy, kCell),
      result_c(rnn, given, c_layout, dcx, kCell);
  enqueue(context_of(handle).stream, [=, network = *rnn,
                                      kept = Reserve(rnn, x_layout, reserve).checked(reserve_size)] {
    const Network::Backward backward = network
                                           .run({kept.kept_input().load(), first_h.load(), first_c.load()},
                                                all_weights.load(), given.data.lengths, *reach(kept.noise, 1))
                                           .second;
    const auto [in, of_weights] = backward({given.load(), given_h.load(), given_c.load()});
    result.store(in.sequence);
    result_h.store(in.h);
    result_c.store(in.c);
    kept.kept_gradients().store(of_weights);
  });
}

void rnn_backward_weights(Handle handle, Rnn rnn, cudnnWgradMode_t mode, const int* /*lengths*/,
                          Sequences x_layout, const void* /*x*/, Descriptor /*h_layout*/, const void* /*hx*/,
                          Sequences /*y_layout*/, const void* /*y*/, size_t weight_bytes, void* gradients,
                          size_t /*workspace_size*/, void* /*workspace*/, size_t reserve_size,
                          void* reserve) {
  demand(mode == CUDNN_WGRAD_MODE_ADD, "it can only add to the gradients");
  const Tensor sums = weights_at(rnn, gradients, weight_bytes);
  enqueue(context_of(handle).stream,
          [sums, kept = Reserve(rnn, &out(x_layout), reserve).checked(reserve_size)] {
            sums.store(kept.kept_gradients().load(), 1, 1);
          });
}

}  // namespace softwarp::libs::cudnn
