// Batch normalisation. The forms that end in Ex can add a second tensor and apply ReLU.
#pragma once

#include "libraries/cudnn/legacy/layers.h"

namespace softwarp::libs::cudnn {

void derive_parameters(Layout* parameters, Descriptor x, cudnnBatchNormMode_t mode);

void batch_norm_inference(Handle handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
                          Descriptor x_layout, const void* x, Descriptor y_layout, void* y,
                          Descriptor parameters, const void* scale, const void* bias, const void* mean,
                          const void* variance, double epsilon);

void batch_norm_training(Handle handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t steps,
                         const void* alpha, const void* beta, Descriptor x_layout, const void* x,
                         Descriptor z_layout, const void* z, Descriptor y_layout, void* y,
                         Descriptor parameters, const void* scale, const void* bias, double momentum,
                         void* running_mean, void* running_variance, double epsilon, void* saved_mean,
                         void* saved_inverse, const cudnnActivationStruct* activation = nullptr,
                         void* = nullptr, size_t = 0, void* = nullptr, size_t = 0);
void plain_batch_norm_training(Handle handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
                               Descriptor x_layout, const void* x, auto... rest) {
  batch_norm_training(handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, x_layout, x, nullptr, nullptr,
                      rest...);
}

void batch_norm_backward(Handle handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t steps,
                         const void* alpha, const void* beta, const void* parameter_alpha,
                         const void* parameter_beta, Descriptor x_layout, const void* x, Descriptor y_layout,
                         const void* y, Descriptor dy_layout, const void* dy, Descriptor dz_layout, void* dz,
                         Descriptor dx_layout, void* dx, Descriptor parameters, const void* scale,
                         const void* bias, void* dscale, void* dbias, double epsilon, const void* saved_mean,
                         const void* saved_inverse, const cudnnActivationStruct* activation = nullptr,
                         void* = nullptr, size_t = 0, void* = nullptr, size_t = 0);
void plain_batch_norm_backward(Handle handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
                               const void* parameter_alpha, const void* parameter_beta, Descriptor x_layout,
                               const void* x, Descriptor dy_layout, const void* dy, Descriptor dx_layout,
                               void* dx, Descriptor parameters, const void* scale, auto... rest) {
  batch_norm_backward(handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, parameter_alpha, parameter_beta,
                      x_layout, x, nullptr, nullptr, dy_layout, dy, nullptr, nullptr, dx_layout, dx,
                      parameters, scale, nullptr, rest...);
}

}  // namespace softwarp::libs::cudnn
