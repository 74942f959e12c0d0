// Limits on images, in texels and layers. They are the same on every device from compute capability 7.5
// to 9.0: CUDA C++ Programming Guide 13.0, "Technical Specifications per Compute Capability".
#pragma once

#include <array>
#include <cstddef>

namespace softwarp::runtime::limits {

constexpr int kTexture1D = 131072;
constexpr int kSurface1D = 32768;
constexpr int kBuffer = 1 << 28;
constexpr std::array kImage2D = {131072, 65536};
constexpr std::array kImage3D = {16384, 16384, 16384};
constexpr int kSide = 32768;  // of whatever has layers, faces, levels or gathers
constexpr int kLayers = 2048;
constexpr int kCubeLayers = 2046;

// The pitch and the alignments are what cards report.
constexpr std::array kPitched = {131072, 65000, 2097120};
constexpr size_t kAlignment = 512;
constexpr size_t kPitchAlignment = 32;

}  // namespace softwarp::runtime::limits
