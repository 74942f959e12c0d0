#include "tests/sim/semantics/oracles/ptx_forms.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <regex>

#include "support/text.h"
#include "tests/sim/semantics/oracles/edge_values.h"

namespace softwarp::oracle {
namespace {

struct Row {
  std::string_view name, unit, operands, forms;
};

constexpr Row kTable[] = {
#define OPCODE(name, unit, traits, operands, forms) {#name, #unit, operands, forms},
#include "sim/ir/table/opcodes.inc"
#undef OPCODE
};

using Words = std::vector<std::string>;

bool computes_from_values(const Row& row) {
  const Words needing_more = {"Cvta", "Isspacep", "Istypep", "Alloca", "CreatePolicy", "MoveMatrix"};
  const bool is_arithmetic =
      row.unit == "Integer" || row.unit == "Float" || row.unit == "Special" || row.unit == "Convert";
  return is_arithmetic && !row.forms.empty() && !row.operands.starts_with('=') &&
         !row.operands.ends_with('=') && row.name != "Mov" && std::ranges::count(needing_more, row.name) == 0;
}

// "mul lo|hi sat?" gives mul.lo, mul.lo.sat, mul.hi and mul.hi.sat.
std::vector<Words> spellings_of(std::string_view form) {
  std::vector<Words> spellings = {{}};
  for (std::string_view group : split(trim(form), ' ')) {
    std::vector<Words> longer;
    if (group.ends_with('?')) {
      longer = spellings;
      group.remove_suffix(1);
    }
    for (const std::string_view word : split(group, '|')) {
      for (const Words& start : spellings)
        longer.emplace_back(start).emplace_back(word.substr(0, word.find('@')));
    }
    spellings = std::move(longer);
  }
  return spellings;
}

bool is_type(const std::string& word) {
  static const std::regex kType(R"(pred|([usbf]|bf|tf)\d+(x2)?|u?e\dm\dx2)");
  return std::regex_match(word, kType);
}

class Speller {
 public:
  Speller(const Row& row, Words words, std::mt19937_64& random)
      : row_(row), words_(std::move(words)), random_(random) {
    const auto modifiers = std::stable_partition(words_.begin(), words_.end(), std::not_fn(is_type));
    types_.assign(modifiers, words_.end());
  }

  void add_to(std::vector<Form>& forms) {
    if (row_.operands == "...") {
      forms.push_back(video());
    } else if (row_.name.ends_with("Carry")) {
      add_carry_chains(forms);
    } else {
      forms.push_back(plain());
    }
  }

 private:
  bool has(std::string_view word) const { return std::ranges::count(words_, word) != 0; }
  std::string pick(std::string_view choices) {
    const std::vector<std::string_view> all = split(choices, '|');
    return std::string(all[random_() % all.size()]);
  }

  std::string type_of(char letter) const {
    switch (letter) {
      case 'T': return types_[0];
      case 'S': return types_[1];
      case 'W': return text("{}{}", types_[0][0], 2 * register_bits(types_[0]));
      case 'P': return "pred";
      default: return "u32";
    }
  }

  Form plain() {
    const bool combines = has("and") || has("or") || has("xor");
    const std::string_view sources = split(row_.operands, '=')[1];
    Form form{std::string(row_.name), "", type_of(row_.operands[0]), {}};
    Words operands = {"%d"};
    for (const std::string_view source : split(trim(sources), ' ')) {
      if (source.ends_with('?') && !combines) continue;
      if (row_.name == "Lop3" && source == "U") {
        operands.push_back(std::to_string(random_() % 256));
        continue;
      }
      operands.push_back(text("{}%{}", source == "P?" ? pick("|!") : "", "abce"[form.sources.size()]));
      form.sources.push_back(type_of(source[0]));
    }
    std::string after;
    if (row_.name == "Setp") {
      const bool has_one_result = types_[0].ends_with("f16");
      operands[0] = has_one_result ? "%p" : "%p|%q";
      after = has_one_result ? "selp.b32 %d, 1, 0, %p;"
                             : "selp.b32 %t, 2, 0, %q; selp.b32 %d, 1, 0, %p; or.b32 %d, %d, %t;";
      form.result = "b32";
    } else if (row_.name == "Lop3" && combines) {
      operands[0] = "%d|%p";
      after = "selp.b32 %t, 1, 0, %p; xor.b32 %d, %d, %t;";
    }
    form.code = text("{} {}; {}", join(words_, "."), join(operands, ", "), after);
    return form;
  }

  // The flag comes from an addition or a subtraction, and is read by each.
  void add_carry_chains(std::vector<Form>& forms) {
    const Form middle = plain();
    for (const std::string_view before :
         {"add.cc.u32 %t, %e, 0x80000000;", "sub.cc.u32 %t, %e, 0x80000000;"}) {
      for (const std::string_view reader : {"", "addc", "subc"}) {
        Form& form = forms.emplace_back(middle);
        form.code = text("{} {}{}", before, middle.code,
                         reader.empty() ? "" : text("{}.{} %d, 5, 0;", reader, types_[0]));
        form.sources.resize(4, "u32");
      }
    }
  }

  std::string selectors(char letter, unsigned count) {
    std::string digits;
    for (unsigned i = 0; i < count; ++i) digits += std::to_string(random_() % (2 * count));
    return random_() % 2 == 0 ? "" : text(".{}{}", letter, digits);
  }

  Form video() {
    constexpr std::string_view kParts = "|||.b0|.b1|.b2|.b3|.h0|.h1";
    std::string operands;
    if (words_[0].ends_with('2')) {
      operands = text("%d{}, %a{}, %b{}, %c", pick("||.h0|.h1|.h10"), selectors('h', 2), selectors('h', 2));
    } else if (words_[0].ends_with('4')) {
      operands = text("%d{}, %a{}, %b{}, %c", pick("||.b0|.b2|.b31|.b210|.b3210"), selectors('b', 4),
                      selectors('b', 4));
    } else if (words_[0] == "vmad") {
      const std::string signs = has("po") ? "+++" : pick("+++|+++|-++|+-+|--+|++-|---");
      operands = replace_all(
          text("%d, {}%a{}, {}%b{}, {}%c", signs[0], pick(kParts), signs[1], pick(kParts), signs[2]), "+",
          "");
    } else {
      const bool has_second_step = has("add") || has("min") || has("max");
      const std::string part = has_second_step ? "" : pick(kParts);
      operands = text("%d{}, %a{}, %b{}{}", part, pick(kParts), pick(kParts),
                      has_second_step || !part.empty() ? ", %c" : "");
    }
    return {
        std::string(row_.name), text("{} {};", join(words_, "."), operands), "b32", {"b32", "b32", "b32"}};
  }

  const Row& row_;
  Words words_, types_;
  std::mt19937_64& random_;
};

uint64_t draw(const std::string& type, std::mt19937_64& random) {
  if (type == "pred") return random() % 2;
  if (type == "f16x2" || type == "bf16x2") {
    const std::string element = type.substr(0, type.size() - 2);
    const uint64_t upper = draw(element, random);
    return upper << 16 | draw(element, random);
  }
  if (type == "f16") return edge_float(5, 10, random);
  if (type == "bf16") return edge_float(8, 7, random);
  if (type == "f32") return edge_float(8, 23, random);
  return type == "f64" ? edge_float(11, 52, random) : edge_integer(register_bits(type), random);
}

}  // namespace

std::vector<Form> all_forms(std::mt19937_64& random) {
  // By name, so that the random choices do not depend on the order of the table.
  std::vector<Row> rows(std::begin(kTable), std::end(kTable));
  std::ranges::sort(rows, {}, &Row::name);
  std::vector<Form> forms;
  for (const Row& row : rows) {
    if (!computes_from_values(row)) continue;
    for (const std::string_view form : split(row.forms, ';')) {
      for (Words& words : spellings_of(form)) Speller(row, std::move(words), random).add_to(forms);
    }
  }
  return forms;
}

unsigned register_bits(const std::string& type) {
  if (type.ends_with("64")) return 64;
  return type.ends_with("32") || type.ends_with("16x2") || type == "pred" ? 32 : 16;
}

std::vector<uint64_t> draw_operands(const Form& form, std::mt19937_64& random) {
  std::vector<uint64_t> operands;
  for (const std::string& type : form.sources) {
    // Equal operands, opposite ones and neighbours would hardly ever come by chance.
    const bool follows = !operands.empty() && type == form.sources[0] && type != "pred" && random() % 8 == 0;
    const uint64_t top_bit = uint64_t{1} << (register_bits(type) - 1);
    operands.push_back(follows ? operands[0] ^ (random() & (top_bit | 1)) : draw(type, random));
  }
  return operands;
}

}  // namespace softwarp::oracle
