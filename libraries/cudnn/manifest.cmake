softwarp_cuda_library(cudnn
  TITLE cuDNN
  FILES cudnn
  HEADERS cudnn_*_v9.h
  VERSIONS 9
  STATIC_MARKERS cudnnCreate
  VERSION_QUERIES cudnnGetVersion cudnnGetProperty
  USES external::openblas nlohmann_json::nlohmann_json
  ROUTINES [=[
    cudnnGetProperty get_version_part<CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL>
    cudnn(Graph|Ops|Cnn|Adv)VersionCheck check_version
    cudnnCreate create_handle
    cudnnDestroy destroy_handle
    cudnnSetStream set_option<&cudnnContext::stream>
    cudnnGetStream get_option<&cudnnContext::stream>

    cudnnBackendCreateDescriptor create_node
    cudnnBackendDestroyDescriptor destroy_node
    cudnnBackendInitialize clear_node
    cudnnBackendFinalize finalize_node
    cudnnBackendSetAttribute set_attribute
    cudnnBackendGetAttribute get_attribute
    cudnnBackendExecute execute_plan

    cudnnCreate(Tensor|Filter|OpTensor|ReduceTensor|Activation|Pooling|LRN|Dropout|Convolution|RNN|RNNData|CTCLoss|SpatialTransformer)Descriptor create_object
    cudnnDestroy(Tensor|Filter|OpTensor|ReduceTensor|Activation|Pooling|LRN|Dropout|Convolution|RNN|RNNData|CTCLoss|SpatialTransformer)Descriptor destroy_object
    cudnnGet(Convolution.*|BatchNormalization.*|CTCLoss|Reduction)(WorkspaceSize|IndicesSize|ReserveSpaceSize)(_v8)? no_workspace

    cudnnSetTensor[4N]dDescriptor(Ex)? set_tensor
    cudnnGetTensor[4N]dDescriptor get_tensor
    cudnnSetFilter[4N]dDescriptor set_filter
    cudnnGetFilter[4N]dDescriptor get_filter
    cudnnGet(Tensor|Filter)SizeInBytes get_bytes
    cudnn(Add|Transform)Tensor add_tensor
    cudnnSetTensor fill_tensor
    cudnnScaleTensor scale_tensor
    cudnnSetOpTensorDescriptor set_operation
    cudnnOpTensor apply_operation
    cudnnSetReduceTensorDescriptor set_reduction
    cudnnReduceTensor reduce_tensor

    cudnnSetActivationDescriptor set_activation
    cudnnGetActivationDescriptor get_activation
    cudnnSetActivationDescriptorSwishBeta set_option<&cudnnActivationStruct::swish_beta>
    cudnnGetActivationDescriptorSwishBeta get_option<&cudnnActivationStruct::swish_beta>
    cudnnActivation(For|Back)ward activate
    cudnnSoftmax(For|Back)ward apply_softmax
    cudnnSetPooling[2N]dDescriptor set_pooling
    cudnnGetPooling[2N]dForwardOutputDim get_pooled_sizes
    cudnnPooling(For|Back)ward pool
    cudnnSetLRNDescriptor set_response
    cudnnLRNCrossChannel(For|Back)ward normalize_response
    cudnnDropoutGetStatesSize get_state_size
    cudnnDropoutGetReserveSpaceSize get_mask_size
    cudnnSetDropoutDescriptor set_dropout
    cudnnRestoreDropoutDescriptor restore_dropout
    cudnnGetDropoutDescriptor get_dropout
    cudnnDropoutForward apply_dropout<false>
    cudnnDropoutBackward apply_dropout<true>

    cudnnSetConvolution[2N]dDescriptor set_convolution
    cudnnGetConvolutionNdDescriptor get_convolution
    cudnnSetConvolutionMathType set_option<&cudnnConvolutionStruct::math>
    cudnnGetConvolutionMathType get_option<&cudnnConvolutionStruct::math>
    cudnnSetConvolutionGroupCount set_option<&cudnnConvolutionStruct::groups>
    cudnnGetConvolutionGroupCount get_option<&cudnnConvolutionStruct::groups>
    cudnnGetConvolution[2N]dForwardOutputDim get_convolved_sizes
    cudnnGetConvolution.*AlgorithmMaxCount count_algorithms
    cudnn(GetConvolution.*Algorithm_v7|FindConvolution.*) find_algorithms
    cudnnConvolutionForward convolve_forward
    cudnnConvolutionBiasActivationForward convolve_and_activate
    cudnnConvolutionBackwardData backward_data
    cudnnConvolutionBackwardFilter backward_filter
    cudnnConvolutionBackwardBias backward_bias

    cudnnDeriveBNTensorDescriptor derive_parameters
    cudnnBatchNormalizationForwardInference batch_norm_inference
    cudnnBatchNormalizationForwardTraining plain_batch_norm_training
    cudnnBatchNormalizationForwardTrainingEx batch_norm_training
    cudnnBatchNormalizationBackward plain_batch_norm_backward
    cudnnBatchNormalizationBackwardEx batch_norm_backward

    cudnnSetRNNDescriptor_v8 set_network
    cudnnSetRNNDataDescriptor set_sequences
    cudnnGetRNNTempSpaceSizes get_space_sizes
    cudnnGetRNNWeightSpaceSize get_weight_bytes
    cudnnGetRNNWeightParams find_weights
    cudnnRNNForward rnn_forward
    cudnnRNNBackwardData_v8 rnn_backward_data
    cudnnRNNBackwardWeights_v8 rnn_backward_weights

    cudnnSetCTCLossDescriptor(Ex|_v8|_v9)? set_ctc
    cudnnCTCLoss(_v8)? ctc_loss

    cudnnSetSpatialTransformerNdDescriptor set_transformer
    cudnnSpatialTfGridGeneratorForward make_grid
    cudnnSpatialTfGridGeneratorBackward grid_backward
    cudnnSpatialTfSamplerForward sample
    cudnnSpatialTfSamplerBackward sample_backward
  ]=])
