// PTX that nvcc never writes. ptxas judges that each case is valid, and the manual says what it gives.
#include <gmock/gmock.h>

#include <fstream>

#include "support/process.h"
#include "support/text.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

// `body` must leave `expected` in %r1.
void expect_value(uint32_t expected, const std::string& body, const std::string& declarations = "") {
  const std::string module = declarations +
                             "\n.visible .entry k(.param .u64 memory) {\n"
                             ".reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<9>; .reg .b64 %d<4>, %out;\n" +
                             body + "\nld.param.u64 %out, [memory]; st.global.u32 [%out], %r1; ret; }";
  SCOPED_TRACE(module);
  const MemoryFile source;
  const MemoryFile cubin;
  std::ofstream(source.path()) << ".version 9.0\n.target sm_90\n.address_size 64\n" + module;
  const ProcessResult judged = run_process({PTXAS, "-arch=sm_90", source.path(), "-o", cubin.path()});
  EXPECT_TRUE(judged.has_succeeded) << judged.errors;
  Machine machine;
  EXPECT_EQ(machine.run_module(module).message(), "");
  EXPECT_EQ(machine.memory<uint32_t>()[0], expected);
}

TEST(PtxSyntax, NumberedNamesInEverySpace) {
  for (const std::string space : {"local", "shared", "global"}) {
    const std::string body = text(
        "st.{0}.u32 [v0], 3; st.{0}.u32 [v11], 4; ld.{0}.u32 %r2, [v0]; ld.{0}.u32 %r3, [v11];"
        "mad.lo.u32 %r1, %r2, 10, %r3;",
        space);
    const std::string declaration = "." + space + " .u32 v<12>;";
    expect_value(34, declaration + body);
    if (space != "local") expect_value(34, body, declaration);
  }
  expect_value(0, "ld.const.u32 %r1, [c2];", ".const .u32 c<3>;");
  expect_value(7, ".reg .v2 .u32 v<3>; mov.u32 v2.y, 7; mov.u32 v1.y, 8; mov.u32 %r1, v2.y;");
  expect_value(5,
               "mov.u32 %r2, 1; t: .branchtargets L<2>; brx.idx %r2, t; L0: mov.u32 %r1, 4; bra end; L1: "
               "mov.u32 %r1, 5; end:");
}

TEST(PtxSyntax, RegistersOfEveryShapeAreArguments) {
  expect_value(21,
               ".reg .v2 .u32 v, u; mov.v2.u32 v, {1, 2}; call (u), swap, (v); mad.lo.u32 %r1, u.x, 10, u.y;",
               ".func (.reg .v2 .u32 o) swap(.reg .v2 .u32 i) { mov.u32 o.x, i.y; mov.u32 o.y, i.x; ret; }");
  expect_value(9,
               ".reg .b128 q; mov.b64 %d1, 1; mov.b64 %d2, 9; mov.b128 q, {%d1, %d2}; call (%r1), high, (q);",
               ".func (.reg .u32 o) high(.reg .b128 i) { .reg .b64 a, b; mov.b128 {a, b}, i; cvt.u32.u64 o, "
               "b; ret; }");
  expect_value(6, "setp.eq.u32 %p1, 1, 1; call (%p2, %r2), flip, (%p1); selp.u32 %r1, 0, %r2, %p2;",
               ".func (.reg .pred o, .reg .u32 n) flip(.reg .pred i) { not.pred o, i; mov.u32 n, 6; ret; }");
}

TEST(PtxSyntax, ConstantsAreArguments) {
  const std::string same = ".func (.reg .f32 o) same(.reg .f32 i) { mov.f32 o, i; ret; }";
  expect_value(0x3fc00000, "call (%r1), same, (1.5);", same);
  expect_value(0x40000000, "call (%r1), same, (0f40000000);", same);
  expect_value(1, "mov.u32 %r1, 1; call (_), same, (1.5);", same);
}

TEST(PtxSyntax, AParameterMayHaveNoSize) {
  expect_value(8, "{ .param .align 4 .b8 list[12]; st.param.u32 [list+8], 8; call (%r1), third, (list); }",
               ".func (.reg .u32 o) third(.param .align 4 .b8 all[]) { ld.param.u32 o, [all+8]; ret; }");
}

TEST(PtxSyntax, VectorRegistersArePacked) {
  expect_value(0x20001, ".reg .v2 .b16 v; mov.b16 v.x, 1; mov.b16 v.y, 2; mov.b32 %r1, v;");
  expect_value(3, ".reg .v4 .b16 v; mov.b64 %d1, 0x0004000300020001; mov.b64 v, %d1; cvt.u32.u16 %r1, v.b;");
  expect_value(3,
               ".reg .b128 q; mov.b32 %r2, 2; mov.b32 %r3, 3; mov.b128 q, {%r2, %r2, %r3, %r2}; mov.b128 "
               "{%r4, %r5, %r1, %r6}, q;");
}

TEST(PtxSyntax, SpecialRegistersAreVectors) {
  expect_value(1, ".reg .v4 .u32 v; mov.v4.u32 v, %ntid; mov.u32 %r1, v.z;");
  expect_value(1, "mov.u32 %r1, %nctaid.g;");
  expect_value(0, "mov.u32 %r1, %tid.w;");
}

TEST(PtxSyntax, Addresses) {
  const std::string table = ".global .u32 g[4] = {10, 11, 12, 13}; .const .u32 c[2] = {20, 21};";
  expect_value(12, "ld.global.u32 %r1, g[2];", table);
  expect_value(13, "mov.u64 %d1, 1; ld.global.u32 %r1, g[%d1+2];", table);
  expect_value(12, "mov.u64 %d1, g; ld.global.u32 %r1, [%d1+1<<3];", table);
  expect_value(21, "mov.u32 %r2, c; ld.const.u32 %r1, [%r2+4];", table);
}

TEST(PtxSyntax, Constants) {
  expect_value(2, "mov.u32 %r1, 1 << 65;");
  expect_value(1, "mov.u32 %r1, (1 ? -1 : 0U) < 0;");
  expect_value(0, "mov.u32 %r1, (-1 & -1) > 0;");
  expect_value(1, "mov.u32 %r1, ( .s64 ) -1U < 0;");
  expect_value(4, "mov.pred %p1, 2; selp.u32 %r1, 4, 5, %p1;");
}

TEST(PtxSyntax, WhatMayStandBetweenStatements) {
  expect_value(7, "\n# 12 \"kernel.c\"\nmov.u32 %r1, 7;");
  expect_value(7, ".reg .v2 .u32 v; mov.u32 v .y, 7; mov.u32 %r1, v.y;");
}

TEST(PtxSyntax, AnInitializerNamesAVariableOfItsKernel) {
  expect_value(5,
               ".global .u32 a = 5; .global .u64 p = a; ld.global.u64 %d1, [p]; ld.global.u32 %r1, [%d1];");
}

TEST(PtxSyntax, EightNarrowValuesAreOneAccess) {
  expect_value(8, "ld.global.v8.u16 {%r8, %r2, %r3, %r4, %r5, %r6, %r7, %r1}, [g];",
               ".global .align 16 .u16 g[8] = {1, 2, 3, 4, 5, 6, 7, 8};");
  expect_value(0x800,
               "mov.b16 %h1, 0; mov.b16 %h2, 8; st.shared.v8.u8 [s], {%h1, %h1, %h1, %h1, %h1, %h1, %h1, "
               "%h2}; ld.shared.u16 %r1, [s+6];",
               ".shared .align 8 .u8 s[8];");
}

}  // namespace
}  // namespace softwarp::test
