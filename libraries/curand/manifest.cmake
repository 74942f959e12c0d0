softwarp_cuda_library(curand
  TITLE cuRAND
  FILES curand
  VERSIONS 10
  STATIC_MARKERS curandCreateGenerator
  ROUTINES [=[
    curandCreateGenerator create<false>
    curandCreateGeneratorHost create<true>
    curandDestroyGenerator destroy
    curandGetVersion get_version
    curandGetProperty get_property
    curandSetStream set_stream
    curandSetPseudoRandomGeneratorSeed set_seed
    curandSetGeneratorOffset set_offset
    curandSetGeneratorOrdering set_ordering
    curandSetQuasiRandomGeneratorDimensions set_dimensions
    curandGenerateSeeds generate_seeds
    curandGenerate(LongLong)? generate_bits
    curandGenerateUniform(Double)? generate_uniform
    curandGenerateNormal(Double)? generate_normal<false>
    curandGenerateLogNormal(Double)? generate_normal<true>
    curandGetDirectionVectors(32|64) get_directions
  ]=])

target_include_directories(softwarp_curand SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
# sequences.cpp redefines the macros of NVIDIA's headers.
set_target_properties(softwarp_curand PROPERTIES UNITY_BUILD OFF)
