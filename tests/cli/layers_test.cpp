#include <gmock/gmock.h>

#include "tests/cli/shell.h"

namespace softwarp::test {
namespace {

TEST(Layers, IncludesPointOneWay) {
  const Finished finished = shell("$SOURCE/scripts/check-layers");
  EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
}

TEST(Layers, AnIncludeThatPointsUpIsNamed) {
  const Finished finished = shell(
      "mkdir -p cli cudart_shim/core frontend libraries report sim/{engine,semantics} support;"
      "echo '#include \"sim/engine/launch.h\"' | tee sim/semantics/a.h >sim/engine/b.h;"
      "echo '#include \"sim/engine/jit/jit.h\"' >sim/engine/c.h;"
      "echo '#include \"cudart_shim/core/platform.h\"' >cudart_shim/core/d.h;"
      "set -o pipefail; $SOURCE/scripts/check-layers . | cut -d: -f1 | sort");
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(finished.out, "cudart_shim/core/d.h\nsim/engine/c.h\nsim/semantics/a.h\n");
}

}  // namespace
}  // namespace softwarp::test
