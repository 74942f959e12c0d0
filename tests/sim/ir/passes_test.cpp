// The printer, the verifier and the passes, with IR text in and out.
#include <gmock/gmock.h>

#include "frontend/ptx/module.h"
#include "sim/ir/passes/legalize.h"
#include "sim/ir/printer.h"
#include "sim/ir/verifier.h"
#include "support/text.h"
#include "tests/common/machine.h"
#include "tests/sim/ir/ir_text.h"

namespace softwarp::test {
namespace {

using testing::HasSubstr;

// The text without its indentation.
std::string lines(std::string_view indented) {
  std::string result;
  for (const std::string_view line : split(trim(indented), '\n')) result += text("{}\n", trim(line));
  return result;
}

void expect_legalized(std::string_view before, std::string_view after) {
  ir::Function function = read_ir(text("{}\nExit", before));
  passes::legalize(function);
  EXPECT_EQ(ir::print(function), lines(after) + "Exit\n");
  EXPECT_NO_THROW(ir::verify(function));
}

std::string flaw_of(std::string_view code) {
  return input_error_of([&] { ir::verify(read_ir(code)); });
}

TEST(IrText, ReadsWhatItPrints) {
  const std::string code = lines(R"(
    L0: ~ ReadSpecial.u32 %r0:u32 = %TidX:u32
    @!%p1 Load.global.volatile.v2.f32 %r2:f32 _:f32 = %d3:u64 -8
    Cvt.rzi.s32.f32 %r0:s32 = 0x3f800000:f32
    @%p1 Branch = L0
    Exit)");
  EXPECT_EQ(ir::print(read_ir(code)), code);
}

TEST(IrText, ShowsWhatTheFrontEndMade) {
  const auto module =
      ptx::read_module({".version 9.0 .target sm_80 .address_size 64 .entry k() { .reg .b32 a; .reg .b64 p;"
                        "mad.lo.s32 a, a, 3, a; st.global.u32 [p+4], a; }"});
  EXPECT_THAT(ir::print(module->kernel("k")->functions[0]),
              testing::MatchesRegex("MadLo.lo.s32 %r[0-9]:s32 = %r[0-9]:s32 3:s32 %r[0-9]:s32\n"
                                    "Store.global.u32 = %d[0-9]:u64 %r[0-9]:u32 \\+4\n~ Exit\n"));
}

TEST(Legalize, ReadsSpecialRegistersAndNegatesPredicatesFirst) {
  expect_legalized("Add.u32 %r0:u32 = %TidX:u32 1:u32", R"(
    ~ ReadSpecial.u32 %r1:u32 = %TidX:u32
    Add.u32 %r0:u32 = %r1:u32 1:u32)");
  expect_legalized("Selp.b32 %r0:b32 = 1:b32 2:b32 !%p1:pred", R"(
    ~ Not.pred %p2:pred = %p1:pred
    Selp.b32 %r0:b32 = 1:b32 2:b32 %p2:pred)");
}

// PTX ISA 9.7.6.4: d = (c >= 0) ? a : b.
TEST(Legalize, SlctBecomesAComparisonAndASelection) {
  expect_legalized("@%p0 Slct.u32.s32 %r1:u32 = 7:u32 8:u32 %r2:s32", R"(
    ~ Setp.ge.s32 %p3:pred = %r2:s32 0:s32
    @%p0 Selp.u32 %r1:u32 = 7:u32 8:u32 %p3:pred)");
}

// PTX ISA 9.7.6.1: true is 1.0 in a float.
TEST(Legalize, SetSelectsItsTypesTruth) {
  expect_legalized("Set.lt.f32.s32 %r0:f32 = %r1:s32 %r2:s32", R"(
    ~ Setp.lt.s32 %p3:pred = %r1:s32 %r2:s32
    ~ Selp.b32 %r4:b32 = 0x3f800000:b32 0:b32 %p3:pred
    Mov.b32 %r0:f32 = %r4:b32)");
}

// PTX ISA 9.4.1: a load into a wider register extends by the instruction's type.
TEST(Legalize, ALoadIntoAWiderRegisterExtends) {
  expect_legalized("Load.global.s32 %d0:s32 = %d1:u64", R"(
    Load.global.s32 %r2:s32 = %d1:u64
    ~ Cvt.s64.s32 %d0:s64 = %r2:s32)");
}

TEST(Legalize, LabelsFollowTheirInstructions) {
  expect_legalized(
      "Add.u32 %r0:u32 = %TidX:u32 1:u32\nL1: Add.u32 %r0:u32 = %LaneId:u32 %r0:u32\n@%p1 Branch = L1", R"(
    ~ ReadSpecial.u32 %r2:u32 = %TidX:u32
    Add.u32 %r0:u32 = %r2:u32 1:u32
    L2: ~ ReadSpecial.u32 %r3:u32 = %LaneId:u32
    Add.u32 %r0:u32 = %r3:u32 %r0:u32
    @%p1 Branch = L2)");
}

TEST(Verifier, NamesTheRuleAndTheInstruction) {
  EXPECT_EQ(flaw_of("Mov.b32 %r0:b32 = 1:b32\nExit"), "");
  EXPECT_THAT(flaw_of("Mov.b64 %r0:b64 = 1:b64\nExit"),
              HasSubstr("a register has the wrong class, in `Mov.b64 %r0:b64 = 1:b64`"));
  for (const auto& [code, flaw] : {std::pair("Mov.b32 1:b32 = 1:b32\nExit", "a result is no register"),
                                   {"Not.pred %p0:pred = !%p0:pred\nExit", "a source is negated"},
                                   {"Mov.b32 %r0:b32 = %TidX:b32\nExit", "for ReadSpecial alone"},
                                   {"Branch = L1", "a label does not exist"},
                                   {"Cvta.shared.u64 %d0:u64 = 0:u64\nExit", "should have been rewritten"},
                                   {"Setp.eq.b32 %p0:pred %p1:pred = 0:b32 0:b32\nExit", "one result"},
                                   {"Call = 0:u64\nExit", "no signature"},
                                   {"Store.global.b32 = %r0:u32 0:b32\nExit", "with 64 bits"},
                                   {"@%p0 Exit", "runs off the end"}})
    EXPECT_THAT(flaw_of(code), HasSubstr(flaw)) << code;
}

}  // namespace
}  // namespace softwarp::test
