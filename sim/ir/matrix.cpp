#include "sim/ir/matrix.h"

#include "support/text.h"

namespace softwarp::ir {
namespace {

// In the order of the enum.
constexpr auto kElementNames =
    std::to_array<std::string_view>({"", "b1", "u4", "s4", "u8", "s8", "s32", "e4m3", "e5m2", "f16", "bf16",
                                     "tf32", "f32", "f64", "e2m1", "e2m3", "e3m2", "ue8m0", "ue4m3"});

// "m16n8k16"
void read_shape(std::string_view word, MatrixForm& form) {
  const size_t n = word.find('n');
  const size_t k = word.find('k');
  const auto between = [&](size_t letter, size_t end) {
    return static_cast<uint16_t>(parse_integer(word.substr(letter + 1, end - letter - 1)).value_or(0));
  };
  form.m = between(0, n);
  form.n = between(n, k);
  form.k = between(k, word.size());
}

}  // namespace

MatrixForm matrix_form_of(std::span<const std::string_view> words) {
  MatrixForm form;
  std::array<Element, 5> types{};
  size_t named = 0;
  size_t layouts = 0;
  for (const std::string_view word : words.subspan(1)) {
    if (const auto* name = std::ranges::find(kElementNames, word); name != kElementNames.end()) {
      types[named++] = static_cast<Element>(name - kElementNames.begin());
    } else if (word == "row" || word == "col") {
      form.is_row_major[layouts++] = word == "row";
    } else if (word.starts_with('m') && word.find('k') != std::string_view::npos) {
      read_shape(word, form);
    } else if (word == "b" || word == "c" || word == "d") {
      form.part = word == "b" ? MatrixPart::B : MatrixPart::Accumulator;
    }
    form.is_sparse |= word.starts_with("sp");
    if (word.starts_with("scale_vec::")) form.scales = word.end()[-2] - '0';
  }
  const bool is_padded =
      std::ranges::any_of(words, [](std::string_view word) { return word.ends_with("f8f6f4"); });
  if (is_padded) std::ranges::replace(types, Element::E2M1, Element::PaddedE2M1);
  form.scale = types[4];
  if (form.scale != Element::None && form.scales == 0) form.scales = is_padded ? 1 : 2;
  if (named == 2) types = {types[0], Element::F16, Element::F16, types[1]};  // wmma leaves those out
  std::ranges::replace(types, Element::None, Element{types[0]});
  form.d = types[0];
  form.a = types[1];
  form.b = types[2];
  form.c = types[3];
  return form;
}

}  // namespace softwarp::ir
