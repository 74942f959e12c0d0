softwarp_library_case(sparse_as_dense cusparse 12 FLAGS -Wno-deprecated-declarations)
