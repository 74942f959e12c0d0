#include "libraries/cudnn/legacy/sampling.h"

namespace softwarp::libs::cudnn {
namespace {

Tensor packed_tensor(cudnnDataType_t type, const Shape& sizes, const void* address) {
  const Layout layout{type, sizes, packed_strides(sizes)};
  return {&layout, address};
}

Tensor grid_at(const Layout& y, const void* address) {
  return packed_tensor(y.type, {y.sizes[0], y.sizes[2] * y.sizes[3], 2}, address);
}
Tensor theta_at(const Layout& y, const void* address) {
  return packed_tensor(y.type, {y.sizes[0], 2, 3}, address);
}

// Each pixel of the output as (x, y, 1).
Array coordinates_of(const Layout& y) {
  const auto spread = [](int64_t index, int64_t count) {
    return count == 1 ? 0 : (2.0 * static_cast<double>(index) / static_cast<double>(count - 1)) - 1;
  };
  std::vector<double> values;
  for (int64_t i = 0; i < y.sizes[2] * y.sizes[3]; ++i)
    values.insert(values.end(), {spread(i % y.sizes[3], y.sizes[3]), spread(i / y.sizes[3], y.sizes[2]), 1});
  return Array::of({1, y.sizes[2] * y.sizes[3], 3}, y.is_double(), values);
}

void check_sampling(Descriptor x, Descriptor y) {
  demand(out(x).sizes.size() == 4 && out(y).sizes.size() == 4 && x->sizes[0] == y->sizes[0] &&
             x->sizes[1] == y->sizes[1] && x->type == y->type,
         "the input and the output differ in their images, channels or types", kInvalid);
}

// Calls visit(index of the input, of the output, of the grid, weight, the weight's slopes in x and y).
void for_each_neighbour(const Shape& x, const Shape& y, const std::vector<double>& grid, auto visit) {
  const int64_t pixels = y[2] * y[3];
  const double half_width = static_cast<double>(x[3] - 1) / 2,
               half_height = static_cast<double>(x[2] - 1) / 2;
  for (int64_t point = 0; point < y[0] * pixels; ++point) {
    const double across = (grid[2 * point] + 1) * half_width,
                 down = (grid[(2 * point) + 1] + 1) * half_height;
    for (const auto& [right, below] : {std::pair(0, 0), {0, 1}, {1, 0}, {1, 1}}) {
      const double column = std::floor(across) + right, row = std::floor(down) + below;
      const bool is_inside = column >= 0 && column <= 2 * half_width && row >= 0 && row <= 2 * half_height;
      if (!is_inside) continue;
      const double in_x = 1 - std::abs(across - column), in_y = 1 - std::abs(down - row);
      for (int64_t plane = point / pixels * x[1]; plane < ((point / pixels) + 1) * x[1]; ++plane) {
        visit((((plane * x[2]) + std::lround(row)) * x[3]) + std::lround(column),
              (plane * pixels) + (point % pixels), 2 * point, in_x * in_y,
              std::pair(((2 * right) - 1) * in_y * half_width, ((2 * below) - 1) * in_x * half_height));
      }
    }
  }
}

}  // namespace

void set_transformer(Layout* transformer, cudnnSamplerType_t sampler, cudnnDataType_t type, int rank,
                     const int* sizes) {
  require(sampler == CUDNN_SAMPLER_BILINEAR);
  demand(rank == 4, "the tensors must have 4 dimensions");
  set_tensor(transformer, CUDNN_TENSOR_NCHW, type, rank, sizes);
}

void make_grid(Handle handle, Transformer transformer, const void* theta, void* grid) {
  require(out(transformer).sizes.size() == 4);
  enqueue(context_of(handle).stream,
          [y = *transformer, from = theta_at(*transformer, theta), to = grid_at(*transformer, grid)] {
            to.store(matmul(coordinates_of(y), from.load(), false, true));
          });
}

void grid_backward(Handle handle, Transformer transformer, const void* dgrid, void* dtheta) {
  require(out(transformer).sizes.size() == 4);
  enqueue(context_of(handle).stream,
          [y = *transformer, from = grid_at(*transformer, dgrid), to = theta_at(*transformer, dtheta)] {
            to.store(matmul(from.load(), coordinates_of(y), true));
          });
}

void sample(Handle handle, Transformer /*transformer*/, const void* alpha, Descriptor x_layout, const void* x,
            const void* grid, const void* beta, Descriptor y_layout, void* y) {
  check_sampling(x_layout, y_layout);
  blend(handle, alpha, beta, {y_layout, y},
        [in = Tensor(x_layout, x), points = grid_at(*y_layout, grid), sizes = y_layout->sizes] {
          const std::vector<double> values = in.load().values();
          std::vector<double> results(count_of(sizes));
          for_each_neighbour(in.layout.sizes, sizes, points.load().values(),
                             [&](int64_t from, int64_t to, int64_t /*point*/, double weight,
                                 auto /*slopes*/) { results[to] += weight * values[from]; });
          return Array::of(sizes, in.layout.is_double(), results);
        });
}

void sample_backward(Handle handle, Transformer /*transformer*/, const void* alpha, Descriptor x_layout,
                     const void* x, const void* beta, Descriptor dx_layout, void* dx, const void* grid_alpha,
                     Descriptor dy_layout, const void* dy, const void* grid, const void* grid_beta,
                     void* dgrid) {
  check_sampling(x_layout, dy_layout);
  check_alike({x_layout, dx_layout});
  const Tensor in(x_layout, x), gradient(dy_layout, dy), points = grid_at(*dy_layout, grid),
                                                         of_points = grid_at(*dy_layout, dgrid);
  blend(handle, alpha, beta, {dx_layout, dx}, [=, own = in.factor(grid_alpha), old = in.factor(grid_beta)] {
    const std::vector<double> values = in.load().values(), given = gradient.load().values();
    std::vector<double> of_input(values.size()), of_grid(count_of(points.layout.sizes));
    for_each_neighbour(in.layout.sizes, gradient.layout.sizes, points.load().values(),
                       [&](int64_t from, int64_t to, int64_t point, double weight, auto slopes) {
                         of_input[from] += weight * given[to];
                         of_grid[point] += slopes.first * values[from] * given[to];
                         of_grid[point + 1] += slopes.second * values[from] * given[to];
                       });
    of_points.store(Array::of(points.layout.sizes, in.layout.is_double(), of_grid), own, old);
    return Array::of(in.layout.sizes, in.layout.is_double(), of_input);
  });
}

}  // namespace softwarp::libs::cudnn
