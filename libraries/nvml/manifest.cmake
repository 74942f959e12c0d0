softwarp_cuda_library(nvml
  TITLE NVML
  FILES nvidia-ml
  VERSIONS 1
  ROUTINES [=[
    nvmlInit(_v2|WithFlags)? initialize
    nvmlShutdown shut_down
    nvmlSystemGet(Driver|NVML)Version get_driver_version
    nvmlSystemGetCudaDriverVersion(_v2)? get_cuda_version
    nvmlDeviceGetCount(_v2)? get_count
    nvmlDeviceGetHandleByIndex(_v2)? find_by_index
    nvmlDeviceGetHandleByUUID find_by_uuid
    nvmlDeviceGetHandleByPciBusId(_v2)? find_by_bus
    nvmlDeviceGet(Index|MinorNumber) get_index
    nvmlDeviceGetName get_name
    nvmlDeviceGetUUID get_uuid
    nvmlDeviceGetPciInfo(_v2|_v3)? get_bus
    nvmlDeviceGetCudaComputeCapability get_compute_capability
    nvmlDeviceGetMemoryInfo(_v2)? get_memory
    nvmlDeviceGet(Max)?ClockInfo get_clock
    nvmlDeviceGet(Curr|Max)PcieLinkGeneration get_link_generation
    nvmlDeviceGet(Curr|Max)PcieLinkWidth get_link_width
    nvmlDeviceGetComputeMode get_compute_mode
    nvmlDeviceGet(MigMode|MaxMigDeviceCount|GpuFabricInfoV?|NvLink(State|Capability|Version|RemotePciInfo(_v2)?)|FieldValues) not_on_this_card
    nvmlDeviceGet(TemperatureV?|FanSpeed(_v2)?|PowerUsage|PowerManagementLimit|EnforcedPowerLimit|TotalEnergyConsumption) not_on_this_card
    nvmlDeviceGet(UtilizationRates|PerformanceState|EccMode|PersistenceMode|Serial) not_on_this_card
    nvmlDeviceGet(Compute|Graphics)RunningProcesses(_v2|_v3)? not_on_this_card
  ]=])
