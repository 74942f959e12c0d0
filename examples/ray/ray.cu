// A ray tracer: mirrored spheres on a chequered floor, with shadows. Neighbouring rays hit different things
// and bounce different numbers of times, so its warps diverge. Usage: ray [WIDTH HEIGHT [FILE.png]], or ray
// --time
#include <png.h>

#include <filesystem>

#include "../../benchmarks/harness.h"

struct Vector {
  float x, y, z;
};

__host__ __device__ Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__host__ __device__ Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__host__ __device__ Vector operator*(float scale, Vector a) {
  return {scale * a.x, scale * a.y, scale * a.z};
}
__host__ __device__ float dot(Vector a, Vector b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
__host__ __device__ Vector unit(Vector a) { return (1 / sqrtf(dot(a, a))) * a; }

struct Sphere {
  Vector centre;
  float radius;
  Vector colour;
  float shine;  // the part of the light that it mirrors
};

constexpr int kSpheres = 5;
constexpr int kBounces = 5;
constexpr float kFar = 1e30F;

struct Scene {
  Sphere spheres[kSpheres];
};

constexpr Scene kScene = {{{{0, 1, 0}, 1, {0.9F, 0.9F, 0.95F}, 0.8F},
                           {{-1.55F, 0.6F, -0.9F}, 0.6F, {0.9F, 0.12F, 0.08F}, 0.2F},
                           {{1.45F, 0.7F, -0.6F}, 0.7F, {0.08F, 0.3F, 0.9F}, 0.25F},
                           {{0.45F, 0.35F, -1.9F}, 0.35F, {0.2F, 0.75F, 0.1F}, 0.2F},
                           {{-0.5F, 0.25F, -2.3F}, 0.25F, {1, 0.7F, 0.1F}, 0.35F}}};

struct Hit {
  float distance;
  int sphere;  // -1 for the floor
};

__host__ __device__ Hit first_hit(const Scene& scene, Vector origin, Vector direction) {
  Hit hit = {direction.y < 0 ? -origin.y / direction.y : kFar, -1};
  for (int i = 0; i < kSpheres; ++i) {
    const Vector offset = scene.spheres[i].centre - origin;
    const float along = dot(offset, direction);
    const float inside =
        (scene.spheres[i].radius * scene.spheres[i].radius) - dot(offset, offset) + (along * along);
    if (inside < 0) continue;
    const float distance = along - sqrtf(inside);
    if (distance > 0 && distance < hit.distance) hit = {distance, i};
  }
  return hit;
}

__host__ __device__ Vector trace(const Scene& scene, Vector origin, Vector direction) {
  const Vector sun = unit({-0.6F, 0.9F, -0.5F});
  Vector light = {0, 0, 0};
  float weight = 1;
  for (int bounce = 0; bounce < kBounces; ++bounce) {
    const Hit hit = first_hit(scene, origin, direction);
    const float up = fmaxf(direction.y, 0);
    const Vector sky = {0.75F - (0.65F * up), 0.85F - (0.55F * up), 1 - (0.2F * up)};
    if (hit.distance > 1000) return light + weight * sky;

    origin = origin + hit.distance * direction;
    const bool is_dark = (static_cast<int>(floorf(origin.x) + floorf(origin.z)) & 1) != 0;
    const Vector tile = is_dark ? Vector{0.08F, 0.08F, 0.1F} : Vector{0.85F, 0.85F, 0.8F};
    const Sphere surface =
        hit.sphere < 0 ? Sphere{origin - Vector{0, 1, 0}, 1, tile, 0.15F} : scene.spheres[hit.sphere];
    const Vector normal = unit(origin - surface.centre);
    origin = origin + 1e-3F * normal;
    direction = direction - (2 * dot(direction, normal)) * normal;

    const bool is_lit = first_hit(scene, origin, sun).distance == kFar;
    float glint = is_lit ? fmaxf(dot(direction, sun), 0) : 0;
    for (int i = 0; i < 7; ++i) glint *= glint;
    const float brightness = 0.15F + (is_lit ? fmaxf(dot(normal, sun), 0) : 0);
    const float clarity = 1 / (1 + (0.001F * hit.distance * hit.distance));  // haze hides the far tiles
    light = light + (weight * (1 - clarity)) * sky;
    weight *= clarity;
    light =
        light + weight * (((1 - surface.shine) * brightness) * surface.colour + Vector{glint, glint, glint});
    weight *= surface.shine;
  }
  return light;
}

// Four rays for each pixel.
__host__ __device__ void shade(const Scene& scene, int x, int y, int width, int height, uint8_t* image) {
  Vector sum = {0, 0, 0};
  for (int i = 0; i < 4; ++i) {
    const float right =
        static_cast<float>((4 * x) + (2 * (i & 1)) + 1 - (2 * width)) / static_cast<float>(4 * height);
    const float down =
        static_cast<float>((4 * y) + (i & 2) + 1 - (2 * height)) / static_cast<float>(4 * height);
    sum = sum + trace(scene, {0, 1.7F, -5.6F}, unit({right, -down - 0.2F, 1.05F}));
  }
  uint8_t* pixel = image + (3 * ((static_cast<size_t>(y) * width) + x));
  for (const float channel : {sum.x, sum.y, sum.z})
    *pixel++ = static_cast<uint8_t>(255 * sqrtf(fminf(channel / 4, 1)));
}

__global__ void render(const __grid_constant__ Scene scene, int width, int height, uint8_t* image) {
  const auto x = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  const auto y = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  if (x < width && y < height) shade(scene, x, y, width, height, image);
}

static int side_from(const char* argument) {
  char* end = nullptr;
  const long side = std::strtol(argument, &end, 10);
  if (*end == '\0' && side >= 1 && side <= 16384) return static_cast<int>(side);
  std::fprintf(stderr, "ray: a width or height is a whole number from 1 to 16384, not '%s'\n", argument);
  std::exit(2);
}

int main(int argc, char** argv) {
  const bool has_size = argc == 3 || argc == 4;
  const Benchmark benchmark("ray", has_size ? 1 : argc, argv, "[WIDTH HEIGHT [FILE.png] | --time]");
  const int width = has_size ? side_from(argv[1]) : benchmark.size(256, 768);
  const int height = has_size ? side_from(argv[2]) : width;
  std::vector<uint8_t> expected(size_t{3} * width * height);
  const DeviceArray device_image(expected);
  benchmark.run(
      [&] {
        render<<<dim3(blocks_for(width, 16), blocks_for(height, 8)), dim3(16, 8)>>>(kScene, width, height,
                                                                                    device_image.data());
      },
      [&] {
#pragma omp parallel for schedule(dynamic)
        for (int y = 0; y < height; ++y) {
          for (int x = 0; x < width; ++x) shade(kScene, x, y, width, height, expected.data());
        }
      });

  const std::vector<uint8_t> image = device_image.to_host();
  const char* path = argc == 4 ? argv[3] : "ray.png";
  png_image png = {nullptr, PNG_IMAGE_VERSION, static_cast<png_uint_32>(width),
                   static_cast<png_uint_32>(height), PNG_FORMAT_RGB};
  if (png_image_write_to_file(&png, path, 0, image.data(), 0, nullptr) == 0) {
    std::fprintf(stderr, "ray: cannot write %s: %s\n", path, png.message);
    return 1;
  }
  std::printf("wrote %s\n", std::filesystem::absolute(path).c_str());
  return benchmark.compare(image, expected);
}
