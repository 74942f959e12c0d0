#include "report/import/tables.h"

#include "support/text.h"

namespace softwarp::report {

Row csv_cells(std::string_view line, char delimiter) {
  Row cells(1);
  bool is_quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (is_quoted && line.substr(i, 2) == "\"\"") {
      cells.back() += line[i++];
    } else if (line[i] == '"') {
      is_quoted = !is_quoted;
    } else if (line[i] == delimiter && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

bool is_ruler(std::string_view line) {
  return line.find_first_not_of("- \t") == std::string_view::npos &&
         trim(line).find("- ") != std::string_view::npos;
}

// A column reaches to the end of its dashes, and the last to the end of the line.
Row cells_under(std::string_view ruler, std::string_view line) {
  Row cells;
  ruler = ruler.substr(0, ruler.rfind('-'));
  for (size_t start = 0; start != std::string_view::npos;) {
    const size_t end = ruler.find(' ', ruler.find('-', start));
    cells.emplace_back(trim(line.substr(std::min(start, line.size()), end - start)));
    start = end;
  }
  return cells;
}

}  // namespace softwarp::report
