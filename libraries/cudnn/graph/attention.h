// The operations that stand for whole parts of attention.
#pragma once

#include "libraries/cudnn/graph/builder.h"

namespace softwarp::libs::cudnn {

Run band_mask(Builder& b);
Run attention(Builder& b);

}  // namespace softwarp::libs::cudnn
