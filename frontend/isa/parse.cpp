#include <algorithm>
#include <array>

#include "IsaLexer.h"
#include "IsaParser.h"
#include "frontend/isa/syntax.h"
#include "support/text.h"

namespace softwarp::isa {
namespace {

// One ASCII character for each byte, so that ANTLR needs no valid UTF-8 and its positions are byte offsets.
// The spaces that come along when code is copied from a slide or a web page are spaces.
std::string as_ascii(std::string_view source) {
  constexpr std::array<std::string_view, 5> kSpaces = {"\u00A0", "\u200B", "\u202F", "\u3000", "\uFEFF"};
  std::string ascii(source);
  for (const std::string_view space : kSpaces) {
    for (size_t at = ascii.find(space); at != std::string::npos; at = ascii.find(space, at))
      ascii.replace(at, space.size(), space.size(), ' ');
  }
  std::ranges::replace_if(ascii, [](char c) { return (c & 0x80) != 0; }, '?');
  return ascii;
}

}  // namespace

std::vector<Line> parse(std::string_view source) {
  antlr4::ANTLRInputStream input(as_ascii(source));
  IsaLexer lexer(&input);
  lexer.removeErrorListeners();
  antlr4::CommonTokenStream tokens(&lexer);
  IsaParser parser(&tokens);
  parser.removeErrorListeners();
  parser.setErrorHandler(std::make_shared<antlr4::BailErrorStrategy>());

  const auto word_of = [&](const antlr4::Token* token) {
    return Word{std::string(source.substr(token->getStartIndex(),
                                          token->getStopIndex() + 1 - token->getStartIndex())),
                static_cast<uint32_t>(token->getLine()),
                static_cast<uint32_t>(token->getCharPositionInLine())};
  };
  std::vector<Line> lines;
  try {
    for (auto* context : parser.program()->line()) {
      Line& line = lines.emplace_back();
      for (auto* label : context->label()) line.labels.push_back(word_of(label->start));
      if (!context->statement()) continue;
      line.head = word_of(context->statement()->start);
      for (auto* operand : context->statement()->operand()) {
        OperandSyntax& factors = line.operands.emplace_back();
        for (auto* factor : operand->WORD()) factors.push_back(word_of(factor->getSymbol()));
      }
    }
  } catch (const antlr4::ParseCancellationException&) {
    // Words may follow anything, so the culprit is the next piece of punctuation or the end of the line.
    size_t index = parser.getCurrentToken()->getTokenIndex();
    tokens.fill();
    while (tokens.get(index)->getType() == IsaLexer::WORD) ++index;
    const Word word = word_of(tokens.get(index));
    throw SourceError(
        word, trim(word.text).empty() ? "the line ends too early" : text("unexpected '{}'", word.text));
  }
  return lines;
}

}  // namespace softwarp::isa
