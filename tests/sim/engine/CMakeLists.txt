foreach(name api_device_printf ptx_early_exit_barrier ptx_warp_spinlock)
  softwarp_broad_case(${name} CHECKED)
endforeach()
softwarp_broad_case(ptx_warp_spinlock_debug SOURCE ptx_warp_spinlock.cu CHECKED FLAGS -G)
