// Products with mma.sp. The manual gives the metadata's layout only in pictures, so CUTLASS judges it.
#include <cutlass/gemm/device/gemm_sparse.h>
#include <cutlass/util/host_reorder.h>

#include "ampere_gemm.h"
#include "gemm_check.h"

namespace {

// Each nibble of metadata picks the stored part of 8 bytes, or of 4 for 8-bit elements.
template <class Element, class Meta>
struct Expanded {
  const Matrix<Element, RowMajor>& stored;
  cutlass::TensorRef<Meta, RowMajor> metadata;

  double at(int row, int column) const {
    constexpr int kChunk = sizeof(Element) == 4 ? 2 : 4, kNibbles = 2 * sizeof(Meta);
    const int chunk = column / kChunk;
    const int nibble = metadata.at({row, chunk / kNibbles}) >> (4 * (chunk % kNibbles)) & 15;
    if (kChunk == 2) return (nibble == 0b1110) == (column % 2 == 1) ? stored.at(row, chunk) : 0;
    if (column % 4 == (nibble & 3)) return stored.at(row, 2 * chunk);
    return column % 4 == nibble >> 2 ? stored.at(row, (2 * chunk) + 1) : 0;
  }
};

template <class Element, class Meta>
Meta random_metadata(u64 seed) {
  constexpr int kNibbles[] = {0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101};
  Meta word = 0;
  for (unsigned i = 0; i < 2 * sizeof(Meta); ++i)
    word = word << 4 | kNibbles[noise((8 * seed) + i) % (sizeof(Element) == 4 ? 2 : 6)];
  return word;
}

template <class Element, class Sum>
void test(const char* name, double tolerance) {
  constexpr int kPerWord = 4 / sizeof(Element);
  using Gemm = cutlass::gemm::device::SparseGemm<
      Element, RowMajor, Element, ColumnMajor, Sum, RowMajor, Sum, cutlass::arch::OpClassTensorOp,
      cutlass::arch::Sm80, Tile<128, 128, 32 * kPerWord>, Tile<64, 64, 32 * kPerWord>,
      Tile<16, 8, 16 * kPerWord>, cutlass::epilogue::thread::LinearCombination<Sum, 4>>;
  using Meta = typename Gemm::ElementE;
  using MetaLayout = typename Gemm::LayoutE;
  const Problem size{160, 136, 512};
  const int words = size.k / Gemm::kSparse / Gemm::kElementsPerElementE;
  std::vector<Meta> plain(size.m * words), reordered(plain.size());
  for (size_t i = 0; i < plain.size(); ++i) plain[i] = random_metadata<Element, Meta>(i);
  const cutlass::TensorRef<Meta, RowMajor> metadata(plain.data(), RowMajor(words));
  const MetaLayout layout = MetaLayout::packed({size.m, words});
  cutlass::reorder_meta(cutlass::TensorRef<Meta, MetaLayout>(reordered.data(), layout), metadata,
                        {size.m, size.n, words});

  const Matrix<Element, RowMajor> a(size.m, size.k / 2, 1);
  const Matrix<Element, ColumnMajor> b(size.k, size.n, 2);
  const Matrix<Sum, RowMajor> c(size.m, size.n, 3);
  Matrix<Sum, RowMajor> d(size.m, size.n, 4);
  EQ(Gemm()({{size.m, size.n, size.k},
             {a.data(), a.stride()},
             {b.data(), b.stride()},
             {c.data(), c.stride()},
             {d.data(), d.stride()},
             {to_device(reordered), layout},
             {kAlpha, kBeta}}),
     cutlass::Status::kSuccess);
  expect_product(name, size, Expanded<Element, Meta>{a, metadata}, b, c, d, tolerance);
}

}  // namespace

int main() {
  test<cutlass::half_t, float>("sparse f16", 1e-6);
  test<float, float>("sparse tf32", 0x1p-10);
  test<int8_t, int32_t>("sparse int8", 0);
  return ok();
}
