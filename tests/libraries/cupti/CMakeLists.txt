softwarp_library_case(cupti_version cupti 13)
