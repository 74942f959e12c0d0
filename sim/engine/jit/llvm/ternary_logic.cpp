#include "sim/engine/jit/llvm/ternary_logic.h"

#include <llvm-c/Core.h>

#include <string_view>

namespace softwarp::jit {
namespace {

unsigned intrinsic_named(std::string_view name) { return LLVMLookupIntrinsicID(name.data(), name.size()); }

bool is_logic(LLVMValueRef value) {
  while (LLVMIsABitCastInst(value) || LLVMIsAFreezeInst(value)) value = LLVMGetOperand(value, 0);
  if (LLVMIsAIntrinsicInst(value)) {
    const unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(value));
    return id == intrinsic_named("llvm.copysign") || id == intrinsic_named("llvm.fshl") ||
           id == intrinsic_named("llvm.fshr");
  }
  if (!LLVMIsABinaryOperator(value)) return false;
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
}

// The fence takes only floats. Null for a type whose lanes vpternlog cannot mask.
LLVMTypeRef as_floats(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMVectorTypeKind) return nullptr;
  LLVMTypeRef element = LLVMGetElementType(type);
  LLVMContextRef context = LLVMGetTypeContext(type);
  if (element == LLVMInt32TypeInContext(context)) element = LLVMFloatTypeInContext(context);
  if (element == LLVMInt64TypeInContext(context)) element = LLVMDoubleTypeInContext(context);
  const bool is_real =
      element == LLVMFloatTypeInContext(context) || element == LLVMDoubleTypeInContext(context);
  return is_real ? LLVMVectorType(element, LLVMGetVectorSize(type)) : nullptr;
}

void fence_choices(LLVMModuleRef module, LLVMBuilderRef builder, LLVMValueRef select) {
  LLVMTypeRef floats = as_floats(LLVMTypeOf(select));
  for (unsigned choice = 1; floats && choice <= 2; ++choice) {
    LLVMValueRef value = LLVMGetOperand(select, choice);
    if (!is_logic(value)) continue;
    LLVMValueRef fence =
        LLVMGetIntrinsicDeclaration(module, intrinsic_named("llvm.arithmetic.fence"), &floats, 1);
    LLVMPositionBuilderBefore(builder, select);
    value = LLVMBuildBitCast(builder, value, floats, "");
    value = LLVMBuildCall2(builder, LLVMGlobalGetValueType(fence), fence, &value, 1, "");
    LLVMSetOperand(select, choice, LLVMBuildBitCast(builder, value, LLVMTypeOf(select), ""));
  }
}

}  // namespace

void fence_logic_from_selects(LLVMModuleRef module) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (auto* function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
    for (auto* block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
      for (auto* each = LLVMGetFirstInstruction(block); each; each = LLVMGetNextInstruction(each))
        if (LLVMIsASelectInst(each)) fence_choices(module, builder, each);
    }
  }
  LLVMDisposeBuilder(builder);
}

}  // namespace softwarp::jit
