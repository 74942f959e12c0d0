softwarp_cuda_library(cusolver
  TITLE cuSOLVER
  FILES cusolver
  VERSIONS 12 11
  STATIC_MARKERS cusolverDnCreate
  VERSION_QUERIES cusolverGetProperty cusolverGetVersion
  USES external::openblas
  ROUTINES [=[
    cusolverGetProperty get_version_part<CUSOLVER_VER_MAJOR, CUSOLVER_VER_MINOR, CUSOLVER_VER_PATCH>
    cusolverGetVersion get_version
    cusolverDnCreate create_handle
    cusolverDnDestroy destroy_handle
    cusolverDnSetStream set_option<&cusolverDnContext::stream>
    cusolverDnGetStream get_option<&cusolverDnContext::stream>
    cusolverDnSetDeterministicMode set_option<&cusolverDnContext::determinism>
    cusolverDnGetDeterministicMode get_option<&cusolverDnContext::determinism>
    cusolverDnSetMathMode set_option<&cusolverDnContext::math_mode>
    cusolverDnGetMathMode get_option<&cusolverDnContext::math_mode>
    cusolverDnCreate(Params|SyevjInfo|GesvdjInfo) create_object
    cusolverDnDestroy(Params|SyevjInfo|GesvdjInfo) destroy_object
    cusolverDnSetAdvOptions accept_setting
    cusolverDnX(syev|gesvd)jSet(Tolerance|MaxSweeps|SortEig) accept_setting
    cusolverDnX(syev|gesvd)jGet(Residual|Sweeps) get_iterations

    cusolverDn[SDCZ](potr[fi]|lauum|getrf|sytr[fi]|geqrf|(or|un)[gm](qr|tr)|(or|un)gbr|gebrd|(sy|he)trd)_bufferSize buffer_size
    cusolverDn[SDCZ]((sy|he)[eg]v(d|dx|j|jBatched)|gesvd(j|jBatched|aStridedBatched)?)_bufferSize buffer_size
    cusolverDnX(potrf|trtri|getrf|sytrs|geqrf|syev(d|dx|Batched)|sygvd|geev|gesvdp?)_bufferSize buffer_size

    cusolverDn[SDCZX]potrf potrf
    cusolverDn[SDCZ]potrfBatched potrf
    cusolverDn[SDCZX]potrs potrs
    cusolverDn[SDCZ]potrsBatched potrs
    cusolverDn[SDCZ]potri potri
    cusolverDn[SDCZ]lauum lauum
    cusolverDnXtrtri trtri
    cusolverDn[SDCZX]getrf getrf
    cusolverDn[SDCZX]getrs getrs
    cusolverDn[SDCZ]laswp laswp
    cusolverDn[SDCZ]sytrf sytrf
    cusolverDn[SDCZ]sytri sytri
    cusolverDnXsytrs sytrs

    cusolverDn[SDCZX]geqrf geqrf
    cusolverDn[SDCZ](or|un)gqr orgqr
    cusolverDn[SDCZ](or|un)mqr ormqr
    cusolverDn[SDCZ]gebrd gebrd
    cusolverDn[SDCZ](or|un)gbr orgbr
    cusolverDn[SDCZ](sy|he)trd sytrd
    cusolverDn[SDCZ](or|un)gtr orgtr
    cusolverDn[SDCZ](or|un)mtr ormtr

    cusolverDn[SDCZX](sy|he)ev(d|j|jBatched|Batched) syevd
    cusolverDn[SDCZX](sy|he)evdx syevdx
    cusolverDn[SDCZX](sy|he)gv[dj] sygvd
    cusolverDn[SDCZ](sy|he)gvdx sygvdx
    cusolverDnXgeev geev
    cusolverDn[SDCZX]gesvd gesvd
    cusolverDn[SDCZ]gesvdj(Batched)? gesvdj
    cusolverDn[SDCZ]gesvdaStridedBatched gesvda
    cusolverDnXgesvdp gesvdp
  ]=])
