// The CTC loss. Its tensors have steps, a batch and an alphabet, whose first letter is the blank.
#pragma once

#include "libraries/cudnn/legacy/tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cudnnCTCLossStruct {
  bool applies_softmax = false;
  bool skips_impossible = false;  // it leaves their gradients as they are
};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cudnn {

// The older forms have no limit on labels. Their choice about NaN has the same meaning and values.
void set_ctc(cudnnCTCLossStruct* loss, cudnnDataType_t compute,
             cudnnLossNormalizationMode_t normalization = CUDNN_LOSS_NORMALIZATION_NONE,
             int skips_impossible = 0, int longest_label = 0);

// The labels and lengths are on the host in the first form, and on the device in the second.
void ctc_loss(Handle handle, Descriptor x_layout, const void* x, const int* labels, const int* label_lengths,
              const int* input_lengths, void* costs, Descriptor dx_layout, void* dx,
              cudnnCTCLossAlgo_t algorithm, const cudnnCTCLossStruct* loss, void*, size_t);
void ctc_loss(Handle handle, cudnnCTCLossAlgo_t algorithm, const cudnnCTCLossStruct* loss,
              Descriptor x_layout, const void* x, const int* labels, const int* label_lengths,
              const int* input_lengths, void* costs, Descriptor dx_layout, void* dx, size_t, void*);

}  // namespace softwarp::libs::cudnn
