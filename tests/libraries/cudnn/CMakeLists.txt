softwarp_library_case(dnn_layers cudnn 9 FLAGS -Wno-deprecated-declarations)
softwarp_library_case(dnn_graphs cudnn 9)
