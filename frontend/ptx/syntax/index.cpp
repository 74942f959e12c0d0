#include "frontend/ptx/syntax/index.h"

#include <algorithm>
#include <utility>

#include "frontend/ptx/constant.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || c == '%';
}
bool is_name(std::string_view token) { return is_word_character(token[0]) && !is_digit(token[0]); }

// Splits text into words (with a leading dot, if any), strings and single other characters.
class Scanner {
 public:
  explicit Scanner(std::string_view input) : input_(input) {}

  // Empty at the end.
  std::string_view next() {
    skip_blanks();
    const size_t start = position_;
    if (position_ == input_.size()) return {};
    const char first = input_[position_++];
    if (first == '"') {
      while (position_ < input_.size() && input_[position_] != '"')
        position_ += input_[position_] == '\\' ? 2 : 1;
      position_ = std::min(position_ + 1, input_.size());
    } else if (first == '.' || is_word_character(first)) {
      while (position_ < input_.size() && is_word_character(input_[position_])) ++position_;
    }
    return input_.substr(start, position_ - start);
  }

  bool take(std::string_view wanted) {
    const size_t before = position_;
    if (next() == wanted) return true;
    position_ = before;
    return false;
  }

  // After an opening brace, moves past its partner. False if the text ends first.
  bool skip_braces() {
    for (size_t depth = 1; position_ < input_.size();) {
      const char c = input_[position_];
      if (c != '{' && c != '}' && c != '"' && c != '/') {
        ++position_;
        continue;
      }
      const std::string_view token = next();
      if (token == "{") ++depth;
      if (token == "}" && --depth == 0) return true;
    }
    return false;
  }

  size_t offset_of(std::string_view token) const { return token.data() - input_.data(); }
  std::string_view text_since(std::string_view token) const {
    return input_.substr(offset_of(token), position_ - offset_of(token));
  }

  // For tokens in the order in which they came.
  uint32_t line_of(std::string_view token) {
    line_ += std::ranges::count(input_.substr(counted_, offset_of(token) - counted_), '\n');
    counted_ = offset_of(token);
    return line_;
  }

 private:
  void skip_past(std::string_view end) {
    const size_t found = input_.find(end, position_ + end.size());
    position_ = found == std::string_view::npos ? input_.size() : found + end.size();
  }

  void skip_blanks() {
    while (position_ < input_.size()) {
      const std::string_view rest = input_.substr(position_);
      if (static_cast<unsigned char>(rest[0]) <= ' ') {
        ++position_;
      } else if (rest.starts_with("//") || rest[0] == '#') {
        skip_past("\n");
      } else if (rest.starts_with("/*")) {
        skip_past("*/");
      } else {
        return;
      }
    }
  }

  std::string_view input_;
  size_t position_ = 0;
  size_t counted_ = 0;
  uint32_t line_ = 1;
};

// A .file's path, in which nvcc writes bytes beyond ASCII as octal escapes.
std::string unquote(std::string_view string) {
  std::string result;
  for (size_t i = 1; i + 1 < string.size(); ++i) {
    if (string[i] != '\\') {
      result += string[i];
    } else if (i + 4 < string.size() && std::ranges::all_of(string.substr(i + 1, 3), is_digit)) {
      result += static_cast<char>(((string[i + 1] - '0') * 64) + ((string[i + 2] - '0') * 8) +
                                  (string[i + 3] - '0'));
      i += 3;
    } else {
      result += string[++i];
    }
  }
  return result;
}

void note_qualifier(std::string_view token, Item& item) {
  if (token == ".entry") item.kind = Item::Kind::Entry;
  if (token == ".func") item.kind = Item::Kind::Function;
  if (token == ".visible") item.linkage = Item::Linkage::Visible;
  if (token == ".weak" || token == ".common") item.linkage = Item::Linkage::Weak;
  if (token == ".extern") item.linkage = Item::Linkage::Declared;
}

// Reads a function, a declaration of variables, or some other directive that ends in ";" or a braced body.
void read_item(Scanner& scanner, std::string_view first, Index& index) {
  Item item;
  item.line = scanner.line_of(first);
  std::vector<std::string_view> names;
  std::map<size_t, uint32_t> counts;  // by the position of their names
  bool expects_name = true;
  int depth = 0;
  for (std::string_view token = first;; token = scanner.next()) {
    if (token.empty() || (token == "{" && !scanner.skip_braces())) {
      throw InputError(text("PTX line {}: the text ends in the middle of what starts here", item.line));
    }
    const bool is_function = item.kind != Item::Kind::Variable;
    if (token == "{" && (is_function || first == ".section")) break;
    if (token == ";") {
      if (is_function) item.linkage = Item::Linkage::Declared;
      break;
    }
    if (token == ".pragma" && is_function) {
      while (!token.empty() && token != ";") token = scanner.next();
      continue;
    }
    if (token == "(" || token == "[") ++depth;
    if (token == ")" || token == "]") --depth;
    if (depth != 0) continue;
    note_qualifier(token, item);
    if (token == "," && !is_function) expects_name = true;
    if (!is_name(token) || !std::exchange(expects_name, false)) continue;
    if (!is_function && scanner.take("<")) counts[names.size()] = read_literal(scanner.next()).bits;
    names.push_back(token);
  }

  item.text = scanner.text_since(first);
  if (first == ".alias" && names.size() == 2) index.aliases.emplace_back(names[0], names[1]);
  if (first == ".alias" || first == ".section") return;
  for (size_t i = 0; i < names.size(); ++i) {
    item.name = names[i];
    item.count = counts.contains(i) ? std::optional(counts[i]) : std::nullopt;
    index.items.push_back(item);
  }
}

}  // namespace

Index index_module(std::string_view ptx) {
  kModuleSize.check(ptx.size(), "the PTX");
  Index index;
  Scanner scanner(ptx);
  for (std::string_view token = scanner.next(); !token.empty(); token = scanner.next()) {
    if (token == ".version") {
      scanner.next();  // major
      scanner.next();  // .minor
    } else if (token == ".target") {
      do {
        const std::string_view target = scanner.next();
        if (target.starts_with("sm_")) index.target = ir::Target::named(target.substr(3));
      } while (scanner.take(","));
    } else if (token == ".address_size") {
      if (scanner.next() != "64") throw InputError("only PTX with .address_size 64 is supported");
    } else if (token == ".file") {
      const int64_t number = parse_integer(scanner.next()).value_or(0);
      index.files[number] = unquote(scanner.next());
      while (scanner.take(",")) scanner.next();
    } else if (token[0] == '.') {
      read_item(scanner, token, index);
    } else if (token != ";") {
      throw InputError(
          text("PTX line {}: expected a directive, not '{}'", scanner.line_of(token), token.substr(0, 60)));
    }
  }
  return index;
}

void for_each_mention(const Item& item, const std::function<void(std::string_view)>& visit) {
  Scanner scanner(item.text);
  bool skipping = true;  // the header, or a call
  for (std::string_view token = scanner.next(); !token.empty(); token = scanner.next()) {
    if (token == "call") skipping = true;
    if (token == ";" || token == "{" || token == "=") skipping = false;
    if (!skipping && is_name(token)) visit(token);
  }
}

}  // namespace softwarp::ptx
