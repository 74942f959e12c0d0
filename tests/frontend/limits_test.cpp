// Input that is too large, or damaged in the ways that fuzzing has found.
#include <gmock/gmock.h>

#include <cstring>

#include "support/text.h"
#include "tests/common/machine.h"
#include "tests/fuzz/readers.h"

namespace softwarp::test {
namespace {

using testing::HasSubstr;

std::string refusal_of(std::string_view reader, const std::string& bytes) {
  return input_error_of([&] { reader_called(reader)(bytes); });
}

std::string refusal_of_kernel(const std::string& body) {
  return refusal_of("ptx",
                    ".version 9.0 .target sm_90a .entry k() { .reg .b32 %r<9>; .reg .b64 %d; " + body + "}");
}

// With one entry of PTX, in LZ4.
std::string fatbin_that_claims(uint64_t size) {
  const std::array<uint64_t, 11> words = {
      0x0010'0001'BA55ED50, 72, 0x40'00000001, 8, 8, 80ULL << 32, 0, 0x2000, 0, size, 0x6161616161616170};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

TEST(Limits, UpToOneIsReadAndPastItIsNamed) {
  const auto nested = [](int levels) { return repeated("{", levels - 1) + repeated("}", levels - 1); };
  EXPECT_EQ(refusal_of_kernel(nested(200)), "");
  EXPECT_THAT(refusal_of_kernel(nested(201)), HasSubstr("more than 200 levels of nesting"));
  EXPECT_EQ(refusal_of_kernel("mov.u32 %r0, " + repeated("1 + ", 1000) + "1;"), "");
  EXPECT_THAT(refusal_of_kernel("mov.u32 %r0, " + repeated("-", 1001) + "1;"),
              HasSubstr("more than 1,000 operators"));
  EXPECT_THAT(refusal_of_kernel(std::string(64 << 20, ' ')), HasSubstr("more than 67,108,864 bytes of PTX"));
  EXPECT_THAT(refusal_of("device", repeated("a.", 100'000) + "a = 1"), HasSubstr("more than 4,096 dots"));
  EXPECT_EQ(refusal_of("fatbin", fatbin_that_claims(1 << 30)), "");
  EXPECT_THAT(refusal_of("fatbin", fatbin_that_claims((1 << 30) + 1)),
              HasSubstr("more than 1,073,741,824 bytes"));
}

TEST(Limits, RegistersCountWhenTheyAreUsed) {
  EXPECT_EQ(refusal_of_kernel(".reg .b32 %x<2000000000>; mov.u32 %x1999999999, 0;"), "");
  std::string names = "first";
  for (int i = 0; i < 1 << 18; ++i) names += text(", v{}", i);
  EXPECT_THAT(refusal_of_kernel(".reg .v4 .b32 " + names + ";"), HasSubstr("more than 1,048,576 registers"));
}

TEST(Fuzzed, ADamagedDeviceFileIsRefused) {
  for (const char* damaged : {"\u00e9 = 1", "sms = 1\u00e9", "[\n", "[[ =", "a = [}"})
    EXPECT_THAT(refusal_of("device", damaged), HasSubstr("f.toml:1")) << damaged;
}

}  // namespace
}  // namespace softwarp::test
