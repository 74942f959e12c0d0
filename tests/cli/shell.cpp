#include "tests/cli/shell.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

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
               text("unset LD_LIBRARY_PATH LD_PRELOAD ${{!SOFTWARP_*}}\nexport SOURCE='{}' BUILD='{}' "
                    "CMAKE='{}' CXX='{}' SOFTWARP_CACHE_MB=0\n"
                    "LIB=$BUILD/lib/softwarp PROGRAMS=$BUILD/tests PATH=$BUILD/bin:$PATH\ncd work\n{}\n",
                    SOURCE_DIR, BUILD_DIR, CMAKE_PROGRAM, CXX_COMPILER, command));
  // NOLINTNEXTLINE(bugprone-command-processor): that is the point
  const int status = std::system(text("cd '{}' && bash script >out 2>err", folder).c_str());
  Finished finished{WEXITSTATUS(status), read_file(folder + "/out"), read_file(folder + "/err")};
  std::filesystem::remove_all(folder);
  return finished;
}

std::string shell_on_terminal(const std::string& command) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) return "no terminal";
  shell(text("{} 2>{}", command, ptsname(terminal)));
  std::string screen(1 << 16, '\0');
  size_t size = 0;
  for (ssize_t count = 0; (count = read(terminal, screen.data() + size, screen.size() - size)) > 0;)
    size += count;
  close(terminal);
  return screen.substr(0, size);
}

std::string type_on_terminal(const std::string& command, const std::vector<std::string>& pieces) {
  int terminal = -1;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  if (child < 0) return "no terminal";
  if (child == 0) _exit(execl("/bin/bash", "bash", "-c", command.c_str(), nullptr));
  std::string screen;
  size_t typed_at = 0;
  auto next = pieces.begin();
  for (char letter = 0; read(terminal, &letter, 1) == 1;) {
    screen += letter;
    if (next == pieces.end() || !screen.ends_with("(softwarp) ") ||
        screen.find('\n', typed_at) == std::string::npos)
      continue;
    typed_at = screen.size();
    if (write(terminal, next->data(), next->size()) < 0) break;
    ++next;
  }
  waitpid(child, nullptr, 0);
  // Linux may report the hang-up before the last output can be read.
  for (char letter = 0; read(terminal, &letter, 1) == 1;) screen += letter;
  close(terminal);
  return screen;
}

int marked_line(const std::string& file, const std::string& mark) {
  const std::string source = read_file(SOURCE_DIR "/tests/cli/programs/" + file);
  int number = 0;
  for (const std::string_view line : split(source, '\n')) {
    ++number;
    const size_t comment = line.rfind("  // ");
    if (comment == std::string_view::npos) continue;
    for (const std::string_view word : split(line.substr(comment + 4), ',')) {
      if (trim(word) == mark) return number;
    }
  }
  return 0;
}

}  // namespace softwarp::test
