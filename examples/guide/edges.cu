// Finds the vertical edges in an image: each pixel becomes its difference from its left neighbour.
// It has one bug and one slow access on purpose. docs/guide/ finds both.
#include <cstdio>
#include <vector>

constexpr int kSide = 512, kTile = 32;

__global__ void edges(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + 1];
  const unsigned row = threadIdx.x, column = threadIdx.y;
  const unsigned x = blockIdx.x * kTile + column, y = blockIdx.y * kTile + row;
  tile[row][column] = in[y * kSide + x];

  float left = 0;
  if (column > 0) left = tile[row][column - 1];
  if (column == 0 && x > 0) left = in[y * kSide + x - 1];
  out[y * kSide + x] = tile[row][column] - left;
}

int main() {
  std::vector<float> image(kSide * kSide), result(kSide * kSide);
  for (int i = 0; i < kSide * kSide; ++i) image[i] = static_cast<float>(i % 7);
  const size_t bytes = image.size() * sizeof(float);

  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, image.data(), bytes, cudaMemcpyHostToDevice);
  edges<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(in, out);
  cudaMemcpy(result.data(), out, bytes, cudaMemcpyDeviceToHost);

  int wrong = 0;
  for (int i = 0; i < kSide * kSide; ++i)
    wrong += result[i] != image[i] - (i % kSide == 0 ? 0 : image[i - 1]);
  std::printf("%d wrong pixels\n", wrong);
  return wrong == 0 ? 0 : 1;
}
