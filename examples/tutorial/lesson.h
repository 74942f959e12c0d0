// What the teaching benchmarks share. Each computes one result with several kernels; docs/guide/optimising.md
// follows them.
#pragma once

#include "../../benchmarks/harness.h"

class Lesson {
 public:
  Lesson(const char* name, std::vector<float> expected)
      : name_(name), expected_(std::move(expected)), result_(expected_) {}

  // launch(result) must fill all of the result.
  template <class Launch>
  void verify(const char* kernel, Launch launch) {
    result_.clear();
    launch(result_.data());
    check(cudaGetLastError());
    const auto is_close = [](float a, float b) { return std::abs(a - b) <= 1e-4F * std::abs(b); };
    const std::vector<float> got = result_.to_host();
    if (std::equal(got.begin(), got.end(), expected_.begin(), is_close)) return;
    std::printf("%s: %s is wrong\n", name_, kernel);
    status_ = 1;
  }

  // Returns the exit status.
  int finish() const {
    if (status_ == 0) std::printf("%s: ok\n", name_);
    return status_;
  }

 private:
  const char* name_;
  std::vector<float> expected_;
  DeviceArray<float> result_;
  int status_ = 0;
};

inline std::vector<float> transposed(const std::vector<float>& matrix, size_t n) {
  std::vector<float> result(n * n);
  for (size_t i = 0; i < n * n; ++i) result[(i % n * n) + (i / n)] = matrix[i];
  return result;
}

inline std::vector<float> product(const std::vector<float>& a, const std::vector<float>& b, size_t n) {
  std::vector<float> c(n * n);
  for (size_t i = 0; i < n * n; ++i) {
    for (size_t column = 0; column < n; ++column) c[(i / n * n) + column] += a[i] * b[(i % n * n) + column];
  }
  return c;
}
