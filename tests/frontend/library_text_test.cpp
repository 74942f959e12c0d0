#include <gtest/gtest.h>

#include "frontend/ptx/module.h"
#include "sim/ir/printer.h"
#include "support/text.h"

namespace softwarp::ptx {
namespace {

// Each kernel declares a variable of its own, which is numbered when the kernel is lowered.
constexpr std::string_view kText = R"(.version 9.0 .target sm_90 .address_size 64
.global .u32 outer = 5;
.func helper() { ret; }
.visible .entry first() { .reg .b32 r; .shared .b32 tile[4]; st.shared.b32 [tile+4], r; call helper; }
.visible .entry second() { .reg .b32 r; .global .u32 inner = 7; ld.global.b32 r, [inner]; st.global.b32 [outer], r; }
)";

class LibraryTextTest : public testing::Test {
 protected:
  ~LibraryTextTest() override { std::filesystem::remove_all(folder); }

  std::unique_ptr<ir::Module> read() {
    return read_packed_module({kText, [&] { return ++unpacked, std::string(kText); }, &cache});
  }

  // With the first byte of each variable that it uses.
  static std::string listing(ir::Module& module, const std::string& name) {
    const std::shared_ptr<const ir::Kernel> kernel = module.kernel(name);
    std::string result = text("{} {}\n", kernel->static_shared_size, kernel->functions[0].text);
    for (const ir::Function& function : kernel->functions) result += ir::print(function);
    for (const ir::Symbol& symbol : kernel->symbols) {
      if (symbol.kind == ir::Symbol::Kind::Variable)
        result += text(" {}", static_cast<int>(module.variable(symbol.value).initial_bytes[0]));
    }
    return result;
  }

  std::string folder = text("{}softwarp-library-{}", testing::TempDir(), getpid());
  DiskCache cache{{folder, 1 << 20}, "build"};
  int unpacked = 0;
};

TEST_F(LibraryTextTest, ASecondRunNeedsNoTextInAnyOrder) {
  const std::unique_ptr<ir::Module> plain = read_module({std::string(kText)});
  for (const auto& order : {std::array{"first", "second"}, std::array{"second", "first"}}) {
    const std::unique_ptr<ir::Module> module = read();
    for (const char* name : order) EXPECT_EQ(listing(*module, name), listing(*plain, name));
    EXPECT_EQ(unpacked, 1);
  }
  EXPECT_TRUE(listing(*read(), "second").ends_with(" 7 5"));
}

}  // namespace
}  // namespace softwarp::ptx
