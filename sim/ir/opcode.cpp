#include "sim/ir/opcode.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <vector>

#include "support/text.h"

namespace softwarp::ir {
namespace {

constexpr std::array kOpcodes = {
#define OPCODE(name, unit, traits, operands, forms) OpcodeInfo{#name, operands, forms},
#include "sim/ir/table/opcodes.inc"
#undef OPCODE
};

constexpr std::array kModifierSpellings = {
#define MODIFIER(name, spelling) std::string_view(spelling),
#include "sim/ir/table/modifiers.inc"
#undef MODIFIER
};

struct Word {
  std::string_view pattern;
  Features needs;

  explicit Word(std::string_view written) : pattern(written.substr(0, written.find('@'))) {
    if (pattern != written) needs.set(static_cast<size_t>(feature_named(written.substr(pattern.size() + 1))));
  }

  bool matches(std::string_view word) const {
    const size_t star = pattern.find('*');
    if (star == std::string_view::npos) return word == pattern;
    const size_t end = word.find_first_not_of("0123456789", star);
    return word.starts_with(pattern.substr(0, star)) && end != std::string_view::npos &&
           word.substr(end) == pattern.substr(star + 1);
  }
};

struct Group {
  std::vector<Word> alternatives;
  bool optional = false;

  const Word* find(std::string_view word) const {
    const auto found = std::ranges::find_if(alternatives, [&](const Word& own) { return own.matches(word); });
    return found == alternatives.end() ? nullptr : &*found;
  }
};

struct Form {
  Opcode opcode;
  Features needs;
  std::vector<Group> groups;
};

using FormsByMnemonic = std::multimap<std::string_view, Form>;

FormsByMnemonic read_table() {
  FormsByMnemonic table;
  for (size_t row = 0; row < kOpcodes.size(); ++row) {
    if (kOpcodes[row].forms.empty()) continue;
    for (const std::string_view form_text : split(kOpcodes[row].forms, ';')) {
      const std::vector<std::string_view> words = split(trim(form_text), ' ');
      const Word mnemonic(words[0]);
      Form form{static_cast<Opcode>(row), mnemonic.needs, {}};
      for (std::string_view word : std::span(words).subspan(1)) {
        const bool optional = word.ends_with('?');
        if (optional) word.remove_suffix(1);
        const std::vector<std::string_view> alternatives = split(word, '|');
        form.groups.push_back({{alternatives.begin(), alternatives.end()}, optional});
      }
      table.emplace(mnemonic.pattern, std::move(form));
    }
  }
  return table;
}

const FormsByMnemonic& forms() {
  static const auto* const kTable = new FormsByMnemonic(read_table());  // outlives static destructors
  return *kTable;
}

bool keeps_its_order(const Group* group) {
  const std::string_view first = group->alternatives[0].pattern;
  return type_named(first) || first == "row" || first == "col";
}

// Each word takes the first free group that lists it, but types and layouts keep their order. Gives the
// features that the words need, or nothing if they do not fit the form.
std::optional<Features> fit(const Form& form, std::span<const std::string_view> words) {
  Features needs = form.needs;
  std::vector<const Group*> free;
  free.reserve(form.groups.size());
  for (const Group& group : form.groups) free.push_back(&group);
  for (const std::string_view word : words) {
    const auto taken = std::ranges::find_if(free, [&](const Group* group) { return group->find(word); });
    if (taken == free.end()) return std::nullopt;
    const auto is_skipped = [&](const Group* group) {
      return keeps_its_order(group) &&
             type_named(group->alternatives[0].pattern).has_value() == type_named(word).has_value();
    };
    if (keeps_its_order(*taken) && std::any_of(free.begin(), taken, is_skipped)) return std::nullopt;
    needs |= (*taken)->find(word)->needs;
    free.erase(taken);
  }
  return std::ranges::all_of(free, &Group::optional) ? std::optional(needs) : std::nullopt;
}

void apply_word(std::string_view word, Operation& operation) {
  const std::string_view stem = word.substr(0, word.find("::"));
  if (const auto type = type_named(word)) {
    Type& later = operation.second_type == Type::None ? operation.second_type : operation.third_type;
    (operation.type == Type::None ? operation.type : later) = *type;
  } else if (word == "v2" || word == "v4" || word == "v8" || word == "x2" || word == "x4") {
    operation.vector = word[1] - '0';
  } else if (stem == "global") {
    operation.space = Space::Global;
  } else if (stem == "const") {
    operation.space = Space::Const;
  } else if (stem == "shared") {
    operation.space = Space::Shared;
  } else if (stem == "local") {
    operation.space = Space::Local;
  } else if (stem == "param") {
    operation.space = word == "param::func" ? Space::CallParam : Space::KernelParam;
  }
  if (const auto* found = std::ranges::find(kModifierSpellings, word); found != kModifierSpellings.end())
    operation.modifiers.set(static_cast<Modifier>(found - kModifierSpellings.begin()));
}

}  // namespace

const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }

std::span<const OpcodeInfo> all_opcodes() { return kOpcodes; }

std::string_view spelling_of(Modifier modifier) { return kModifierSpellings[static_cast<size_t>(modifier)]; }

std::optional<Spelled> operation_spelled(std::string_view spelling) {
  const std::vector<std::string_view> words = split(spelling, '.');
  const auto suffixes = std::span(words).subspan(1);
  for (auto [form, end] = forms().equal_range(words[0]); form != end; ++form) {
    const std::optional<Features> needs = fit(form->second, suffixes);
    if (!needs) continue;
    Operation operation{form->second.opcode};
    for (const std::string_view word : suffixes) apply_word(word, operation);
    if (words[0] == "bar") operation.modifiers.set(Modifier::Aligned);
    if (has(operation.opcode, Trait::MatrixShape)) operation.matrix = matrix_form_of(words);
    return Spelled{operation, *needs};
  }
  return std::nullopt;
}

bool is_mnemonic(std::string_view word) { return forms().contains(word); }

}  // namespace softwarp::ir
