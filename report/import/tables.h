// Tables in the midst of other text.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace softwarp::report {

using Row = std::vector<std::string>;

// One record of a CSV file, with its cells trimmed. Profilers put no line breaks in cells.
Row csv_cells(std::string_view line, char delimiter);

// A row of dashes with gaps, which marks a text table's columns.
bool is_ruler(std::string_view line);
Row cells_under(std::string_view ruler, std::string_view line);

}  // namespace softwarp::report
