// The spatial transformer of Jaderberg et al. (2015). A grid has an x and a y for each pixel of the output,
// in which -1 and 1 are the centres of the corner pixels of the input.
#pragma once

#include "libraries/cudnn/legacy/tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cudnnSpatialTransformerStruct : softwarp::libs::cudnn::Layout {};  // of the output
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cudnn {

using Transformer = const cudnnSpatialTransformerStruct*;

void set_transformer(Layout* transformer, cudnnSamplerType_t sampler, cudnnDataType_t type, int rank,
                     const int* sizes);
void make_grid(Handle handle, Transformer transformer, const void* theta, void* grid);
void grid_backward(Handle handle, Transformer transformer, const void* dgrid, void* dtheta);
void sample(Handle handle, Transformer transformer, const void* alpha, Descriptor x_layout, const void* x,
            const void* grid, const void* beta, Descriptor y_layout, void* y);
void sample_backward(Handle handle, Transformer transformer, const void* alpha, Descriptor x_layout,
                     const void* x, const void* beta, Descriptor dx_layout, void* dx, const void* grid_alpha,
                     Descriptor dy_layout, const void* dy, const void* grid, const void* grid_beta,
                     void* dgrid);

}  // namespace softwarp::libs::cudnn
