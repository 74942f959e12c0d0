// Makes seeded random calls to each of cuRAND's generators, and prints what they give. With `host` it uses
// the host's generators, which NVIDIA's own library can run without a GPU.
//   random_calls host|device GENERATORS_OF_EACH_KIND
#include <cuda_runtime.h>
#include <curand.h>

#include <cstdio>
#include <random>
#include <string>
#include <vector>

class Caller {
 public:
  Caller(const char* name, curandRngType_t type, bool is_on_host, unsigned seed)
      : name_(name + std::to_string(seed)), type_(type), is_on_host_(is_on_host), random_(seed) {
    (is_on_host ? curandCreateGeneratorHost : curandCreateGenerator)(&generator_, type);
  }
  Caller(const Caller&) = delete;
  ~Caller() { curandDestroyGenerator(generator_); }

  void set_an_option() {
    switch (random_() % 5) {
      case 0: return set("seed", curandSetPseudoRandomGeneratorSeed, pick({0ULL, 1234ULL, 0x1'2345'6789ULL}));
      case 1:
        return set("offset", curandSetGeneratorOffset, pick({0ULL, 2ULL, 11ULL, 1'000'003ULL, 1ULL << 35}));
      case 2:
        return set("dimensions", curandSetQuasiRandomGeneratorDimensions, pick({0U, 1U, 2U, 50U, 20'001U}));
      case 3:
        return set("ordering", curandSetGeneratorOrdering,
                   pick({CURAND_ORDERING_PSEUDO_DEFAULT, CURAND_ORDERING_PSEUDO_BEST,
                         CURAND_ORDERING_PSEUDO_LEGACY, CURAND_ORDERING_QUASI_DEFAULT}));
      default: std::printf("%s seeds 0 %d\n", name_.c_str(), curandGenerateSeeds(generator_));
    }
  }

  void generate_some() {
    const size_t count = pick<size_t>({1, 2, 3, 8, 11, 100, 5000, 300'000, 300'001});
    switch (random_() % 7) {
      case 0: return generate_bits(count);
      case 1: return generate("uniform", curandGenerateUniform, count);
      case 2: return generate("uniform_double", curandGenerateUniformDouble, count);
      case 3: return generate("normal", curandGenerateNormal, count, 1.0F, 2.0F);
      case 4: return generate("normal_double", curandGenerateNormalDouble, count, 1.0, 2.0);
      case 5: return generate("log_normal", curandGenerateLogNormal, count, 1.0F, 0.5F);
      default: return generate("log_normal_double", curandGenerateLogNormalDouble, count, 1.0, 0.5);
    }
  }

  void generate_bits(size_t count) {
    if (type_ == CURAND_RNG_QUASI_SOBOL64) return generate("bits", curandGenerateLongLong, count);
    generate("bits", curandGenerate, count);
  }

  template <class T>
  void set(const char* what, curandStatus_t (*function)(curandGenerator_t, T), T value) {
    std::printf("%s %s %llu %d\n", name_.c_str(), what, static_cast<unsigned long long>(value),
                function(generator_, value));
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[random_() % options.size()];
  }

  // Prints the status, some values and the mean of all.
  template <class T, class... More>
  void generate(const char* what, curandStatus_t (*function)(curandGenerator_t, T*, size_t, More...),
                size_t count, More... more) {
    std::vector<T> values(count);
    T* results = values.data();
    if (!is_on_host_) cudaMalloc(&results, count * sizeof(T));
    const curandStatus_t status = function(generator_, results, count, more...);
    if (!is_on_host_ && status == CURAND_STATUS_SUCCESS)
      cudaMemcpy(values.data(), results, count * sizeof(T), cudaMemcpyDefault);
    if (!is_on_host_) cudaFree(results);
    std::printf("%s %s %zu %d", name_.c_str(), what, count, status);
    for (const size_t index : {size_t{0}, 1 % count, count / 3, count - 1})
      std::printf(" %.17g", static_cast<double>(values[index]));
    double sum = 0;
    for (const T value : values) sum += static_cast<double>(value);
    std::printf(" %.17g\n", sum / static_cast<double>(count));
  }

  std::string name_;
  curandRngType_t type_;
  bool is_on_host_;
  std::mt19937 random_;
  curandGenerator_t generator_ = nullptr;
};

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const bool is_on_host = argv[1] == std::string("host");
  for (const auto& [name, type] : {std::pair("xorwow", CURAND_RNG_PSEUDO_DEFAULT),
                                   {"mrg32k3a", CURAND_RNG_PSEUDO_MRG32K3A},
                                   {"philox", CURAND_RNG_PSEUDO_PHILOX4_32_10},
                                   {"mtgp", CURAND_RNG_PSEUDO_MTGP32},
                                   {"sobol", CURAND_RNG_QUASI_SOBOL32},
                                   {"long_sobol", CURAND_RNG_QUASI_SOBOL64}}) {
    for (int seed = 0; seed < std::stoi(argv[2]); ++seed) {
      Caller caller(name, type, is_on_host, seed);
      for (int call = 0; call < 24; ++call) call % 3 == 2 ? caller.set_an_option() : caller.generate_some();
    }
  }
}
