softwarp_cuda_library(cublas
  TITLE cuBLAS
  FILES cublas cublasLt
  VERSIONS 13 12
  STATIC_MARKERS cublasCreate_v2 cublasLtCreate
  USES external::openblas Threads::Threads
  ROUTINES [=[
    cublasCreate_v2 create
    cublasDestroy_v2 destroy
    cublasGetVersion_v2 get_version
    cublas(Lt)?GetProperty get_property
    cublasSetStream_v2 set<&cublasContext::stream>
    cublasGetStream_v2 get<&cublasContext::stream>
    cublasSetPointerMode_v2 set<&cublasContext::pointer_mode>
    cublasGetPointerMode_v2 get<&cublasContext::pointer_mode>
    cublasSetMathMode set<&cublasContext::math_mode>
    cublasGetMathMode get<&cublasContext::math_mode>
    cublasSetAtomicsMode set<&cublasContext::atomics_mode>
    cublasGetAtomicsMode get<&cublasContext::atomics_mode>
    cublasSetSmCountTarget set<&cublasContext::sm_count_target>
    cublasGetSmCountTarget get<&cublasContext::sm_count_target>
    cublasSetWorkspace_v2 set_workspace
    cublas[GS]etVector(Async)?(_64)? transfer_vector
    cublas[GS]etMatrix(Async)?(_64)? transfer_matrix

    cublas[SDCZ]axpy_v2(_64)? axpy
    cublas([SDCZ]|Cs|Zd)scal_v2(_64)? scal
    cublas[SDCZ]copy_v2(_64)? copy
    cublas[SDCZ]swap_v2(_64)? swap
    cublas([SD]dot|[CZ]dotu)_v2(_64)? dot<false>
    cublas[CZ]dotc_v2(_64)? dot<true>
    cublas([SD]|Sc|Dz)nrm2_v2(_64)? nrm2
    cublas([SD]|Sc|Dz)asum_v2(_64)? asum
    cublasI[sdcz]amax_v2(_64)? extreme<true>
    cublasI[sdcz]amin_v2(_64)? extreme<false>
    cublas[SD]rot_v2(_64)? rot

    cublas[SDCZ]gemv_v2(_64)? gemv
    cublas([SD]ger|[CZ]geru)_v2(_64)? ger<false>
    cublas[CZ]gerc_v2(_64)? ger<true>
    cublas[SD]symv_v2(_64)? symv
    cublas[SD]syr_v2(_64)? syr
    cublas[SDCZ]trmv_v2(_64)? triangular_vector<false>
    cublas[SDCZ]trsv_v2(_64)? triangular_vector<true>

    cublas([SDCZ]gemm_v2|Hgemm|[SDCZH]gemmStridedBatched|[SDCZH]gemmBatched)(_64)? typed_gemm
    cublas(SgemmEx|GemmEx|GemmStridedBatchedEx|GemmBatchedEx)(_64)? mixed_gemm
    cublas[SDCZ]syrk_v2(_64)? syrk
    cublas[SDCZ]symm_v2(_64)? symm
    cublas[SDCZ]trsm_v2(_64)? trsm
    cublas[SD]geam(_64)? geam
    cublas[SD]getrfBatched getrf

    cublasLtCreate create_lt
    cublasLtDestroy destroy
    cublasLt(MatmulDesc|MatrixLayout|MatmulPreference)Create create_descriptor
    cublasLt(MatmulDesc|MatrixLayout|MatmulPreference)Init_internal initialize
    cublasLt(MatmulDesc|MatrixLayout|MatmulPreference)Destroy destroy_descriptor
    cublasLt(MatmulDesc|MatrixLayout|MatmulPreference)SetAttribute set_attribute
    cublasLt(MatmulDesc|MatrixLayout|MatmulPreference)GetAttribute get_attribute
    cublasLtMatmulAlgoGetHeuristic find_algorithm
    cublasLtMatmul matmul
  ]=])

# threads.cpp wraps pthread_create, which nothing else would pull out of the archive.
target_link_options(softwarp-cublas PRIVATE
  LINKER:--wrap=pthread_create LINKER:--undefined=__wrap_pthread_create LINKER:-T,${CMAKE_CURRENT_LIST_DIR}/keep_openblas.ld)
