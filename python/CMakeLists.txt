configure_file(softwarp_triton.py ${SOFTWARP_LIB_DIR}/python/softwarp_triton.py COPYONLY)
install(FILES softwarp_triton.py DESTINATION lib/softwarp/python)
