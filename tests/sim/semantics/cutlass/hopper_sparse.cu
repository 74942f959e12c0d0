// Products with wgmma.sp. CUTLASS's own kernel compresses A and makes the metadata.
#include "hopper_gemm.h"
//
#include <cutlass/transform/device/transform_universal_adapter.hpp>
#include <cutlass/transform/kernel/sparse_gemm_compressor.hpp>

namespace {

template <class Element>
void test(const char* name, double tolerance) {
  using Dense = CooperativeGemm<Element, RowMajor, ColumnMajor, float>;
  using Tile = Sizes<128, 64, 256 / sizeof(Element)>;
  using Cluster = Sizes<1, 1, 1>;
  using Shape = cute::Shape<int, int, int, int>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, float, RowMajor, 4, float, RowMajor, 4,
      cutlass::epilogue::NoSmemWarpSpecialized>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassSparseTensorOp, Element, RowMajor, 2 * Dense::kAlignment,
      Element, ColumnMajor, Dense::kAlignment, float, Tile, Cluster, cutlass::gemm::collective::StageCount<3>,
      cutlass::gemm::KernelTmaWarpSpecialized>::CollectiveOp;
  using Kernel = cutlass::gemm::kernel::GemmUniversal<Shape, Mainloop, Epilogue>;
  using Config = typename Mainloop::SparseConfig;
  using Compressor = cutlass::transform::device::TransformUniversalAdapter<
      cutlass::transform::kernel::StructuredSparseCompressor<Shape, Element, RowMajor, Config,
                                                             cutlass::arch::Sm90>>;

  const Problem size{192, 72, 512};
  const Shape shape{size.m, size.n, size.k, 1};
  Matrix<Element, RowMajor> a(size.m, size.k, 1);
  // Any two of each four stay.
  a.zero_where([](size_t i) { return std::array{3, 5, 6, 9, 10, 12}[noise(i / 4) % 6] >> (i % 4) & 1; });
  const Matrix<Element, ColumnMajor> b(size.k, size.n, 2);
  const Matrix<float, RowMajor> c(size.m, size.n, 3);
  Matrix<float, RowMajor> d(size.m, size.n, 4);

  auto* stored = device_zeros<Element>(size.m * size.k);
  auto* metadata = device_zeros<typename Mainloop::ElementE>(size.m * size.k);
  cutlass::KernelHardwareInfo hardware;
  hardware.sm_count = cutlass::KernelHardwareInfo::query_device_multiprocessor_count();
  const typename Compressor::Arguments compression{
      shape,
      {a.data(), packed<cutlass::gemm::TagToStrideA_t<RowMajor>>(size.m, size.k), stored, metadata},
      hardware};
  EQ(Compressor()(compression, device_zeros<char>(Compressor::get_workspace_size(compression) + 1)),
     cutlass::Status::kSuccess);

  const auto stride = packed<typename Kernel::StrideC>(size.m, size.n);
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;
  const typename Gemm::Arguments product{
      cutlass::gemm::GemmUniversalMode::kGemm,
      shape,
      {stored, Config::fill_layoutA(shape), b.data(), packed<typename Kernel::StrideB>(size.n, size.k),
       metadata, Config::fill_layoutE(shape)},
      {{kAlpha, kBeta}, c.data(), stride, d.data(), stride}};
  EQ(Gemm()(product), cutlass::Status::kSuccess);
  expect_product(name, size, a, b, c, d, tolerance);
}

}  // namespace

int main() {
  test<cutlass::half_t>("sparse f16", 1e-6);
  test<cutlass::float_e5m2_t>("sparse fp8", 1e-3);
  return ok();
}
