// cuDNN. The manifest says which function here is behind which of theirs.
#pragma once

#include "libraries/cudnn/graph/backend.h"
#include "libraries/cudnn/legacy/batch_norm.h"
#include "libraries/cudnn/legacy/convolution.h"
#include "libraries/cudnn/legacy/ctc.h"
#include "libraries/cudnn/legacy/rnn.h"
#include "libraries/cudnn/legacy/sampling.h"

namespace softwarp::libs::cudnn {

// Its parts are one file here, so their versions always match.
inline void check_version() {}

}  // namespace softwarp::libs::cudnn
