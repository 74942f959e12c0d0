#include "tests/cli/shell.h"

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "support/io.h"
#include "support/text.h"

namespace softwarp::test {

Finished shell(const std::string& command) {
  std::string folder = std::filesystem::temp_directory_path() / "softwarp-test-XXXXXX";
  if (!mkdtemp(folder.data())) throw InputError("cannot make a temporary folder");
  std::filesystem::create_directory(folder + "/work");
  replace_file(folder + "/script",
               text("unset LD_LIBRARY_PATH LD_PRELOAD ${{!SOFTWARP_*}}\nSOURCE='{}' BUILD='{}' CMAKE='{}'\n"
                    "LIB=$BUILD/lib/softwarp PROGRAMS=$BUILD/tests PATH=$BUILD/bin:$PATH\ncd work\n{}\n",
                    SOURCE_DIR, BUILD_DIR, CMAKE_PROGRAM, command));
  // NOLINTNEXTLINE(bugprone-command-processor): that is the point
  const int status = std::system(text("cd '{}' && bash script >out 2>err", folder).c_str());
  Finished finished{WEXITSTATUS(status), read_file(folder + "/out"), read_file(folder + "/err")};
  std::filesystem::remove_all(folder);
  return finished;
}

}  // namespace softwarp::test
