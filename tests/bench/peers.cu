#include "tests/bench/peers.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cufft.h>
#include <functional>
#include <numeric>
#include <set>
#include <vector>

#ifdef HAVE_NPP
#include <npp.h>
#endif
#ifdef HAVE_VKFFT
#include "tests/bench/vkfft.h"
#endif

namespace
{

constexpr size_t ROTATED_BYTES = 160 << 20;

void
must (int result, const char *what)
{
  if (result != 0)
    g_error ("%s failed with %d", what, result);
}

template <typename T>
struct DeviceArray {
  T *data = nullptr;

  explicit DeviceArray (size_t count)
  {
    must (cudaMalloc (&data, count * sizeof (T)), "cudaMalloc");
    must (cudaMemset (data, 0, count * sizeof (T)), "cudaMemset");
  }
  DeviceArray (const DeviceArray &) = delete;
  ~DeviceArray ()
  {
    must (cudaFree (data), "cudaFree");
  }
};

double
median_microseconds (int n_calls, const std::function<void (int)> &call)
{
  std::vector<double> times;

  for (int batch = 0; batch < 4; batch++) {
    const gint64 start = g_get_monotonic_time ();

    for (int i = 0; i < n_calls; i++)
      call (i);
    must (cudaDeviceSynchronize (), "The timed work");
    if (batch > 0)
      times.push_back (double (g_get_monotonic_time () - start) / n_calls);
  }
  std::sort (times.begin (), times.end ());
  return times[times.size () / 2];
}

using Filter = std::function<void (const uint8_t *in, uint8_t *out)>;

class Frames
{
public:
  Frames (int width, int height)
      : width (width), height (height), size (size_t (width) * height),
        count (int (ROTATED_BYTES / size) + 1), picture (size), in (size * count),
        out (size * count)
  {
    for (size_t i = 0; i < size; i++)
      picture[i] =
          uint8_t ((i * 2654435761u >> 13) % 128 + (i % width / 300 + i / width / 200) % 2 * 128);
    for (int i = 0; i < count; i++)
      must (cudaMemcpy (in.data + i * size, i ? in.data : picture.data (), size, cudaMemcpyDefault),
          "cudaMemcpy");
  }

  double time (const Kernel &kernel, const Filter &filter, double tolerance = 1.01)
  {
    must (cudaMemset (out.data, 0, size), "cudaMemset");
    filter (in.data, out.data);
    for (int i = 0; i < N_CHECKS; i++) {
      int x, y;
      uint8_t got;

      pick_pixel (i, width, height, &x, &y);
      must (
          cudaMemcpy (&got, out.data + size_t (y) * width + x, 1, cudaMemcpyDefault), "cudaMemcpy");
      const double expected =
          kernel_sum_at (&kernel, picture.data (), width, height, width, 1, 1, x, y);
      if (std::abs (got - expected) > tolerance)
        g_error ("K=%d: a peer gives %d at (%d, %d), not %g", kernel.width, got, x, y, expected);
    }
    return median_microseconds (
        count, [&] (int i) { filter (in.data + i * size, out.data + i * size); });
  }

private:
  int width, height;
  size_t size;
  int count;
  std::vector<uint8_t> picture;
  DeviceArray<uint8_t> in, out;
};

/* A frame in the corner of a float array with rows @pitch apart, and the two ends of an FFT filter.
 */
struct Padding {
  int width, height, padded_width, padded_height, pitch, reach;
};

__global__ void
pad (Padding shape, const uint8_t *in, float *padded)
{
  const int x = 2 * (blockIdx.x * blockDim.x + threadIdx.x), y = blockIdx.y;
  const auto source = [=] (int position, int size) {
    return min (max (position - shape.reach, 0), size - 1);
  };

  if (x < shape.padded_width) {
    const uint8_t *row = in + size_t (source (y, shape.height)) * shape.width;
    *reinterpret_cast<float2 *> (padded + size_t (y) * shape.pitch +
        x) = { float (row[source (x, shape.width)]), float (row[source (x + 1, shape.width)]) };
  }
}

__global__ void
multiply (float2 *spectrum, const float2 *kernel, int n_bins)
{
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n_bins)
    spectrum[i] = cuCmulf (spectrum[i], kernel[i]);
}

__global__ void
crop (Padding shape, const float *padded, uint8_t *out)
{
  const int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x), y = blockIdx.y;
  const float *from = padded + size_t (y + 2 * shape.reach) * shape.pitch + x + 2 * shape.reach;
  const auto code = [=] (int i) { return uint8_t (min (max (__float2int_rn (from[i]), 0), 255)); };

  if (x < shape.width)
    *reinterpret_cast<uchar4 *> (
        out + size_t (y) * shape.width + x) = { code (0), code (1), code (2), code (3) };
}

/* Times pad, @convolve and crop. @prepare finds the kernel, times @scale, in the corner of @padded.
 */
double
time_padded (Frames &frames, const Kernel &kernel, Padding shape, float *padded, float scale,
    const std::function<void ()> &prepare, const std::function<void ()> &convolve)
{
  constexpr int threads = 256;
  std::vector<float> taps (kernel.taps, kernel.taps + kernel.width * kernel.width);
  const size_t row_bytes = kernel.width * sizeof (float);

  for (float &tap : taps)
    tap *= scale;
  must (cudaMemcpy2D (padded, shape.pitch * sizeof (float), taps.data (), row_bytes, row_bytes,
            kernel.width, cudaMemcpyHostToDevice),
      "cudaMemcpy2D");
  prepare ();
  return frames.time (kernel, [&] (const uint8_t *in, uint8_t *out) {
    pad<<<dim3 ((shape.padded_width / 2 + threads - 1) / threads, shape.padded_height), threads>>> (
        shape, in, padded);
    convolve ();
    crop<<<dim3 ((shape.width / 4 + threads - 1) / threads, shape.height), threads>>> (
        shape, padded, out);
  });
}

/* The first multiple of @step from @least on with no prime factor above @largest. */
int
smooth_length (int least, int step, int largest)
{
  for (int length = (least + step - 1) / step * step;; length += step) {
    int rest = length;

    for (int prime : { 2, 3, 5, 7 }) {
      while (prime <= largest && rest % prime == 0)
        rest /= prime;
    }
    if (rest == 1)
      return length;
  }
}

double
time_best_size (int width, int height, const Kernel &kernel,
    const std::function<double (Frames &, Padding)> &time)
{
  Frames frames (width, height);
  std::set<std::pair<int, int>> sizes;
  double best = INFINITY;
  const int least_x = width + kernel.width - 1, least_y = height + kernel.width - 1;

  sizes.emplace (smooth_length (least_x, 2, 7), smooth_length (least_y, 2, 7));
  sizes.emplace (smooth_length (least_x, 512, 7), smooth_length (least_y, 128, 7));
  sizes.emplace (smooth_length (least_x, 512, 5), smooth_length (least_y, 512, 5));
  for (int step_x : { 16, 128, 512 }) {
    for (int step_y : { 16, 128 })
      sizes.emplace (smooth_length (least_x, step_x, 5), smooth_length (least_y, step_y, 5));
  }
  for (auto [padded_width, padded_height] : sizes) {
    const double microseconds = time (
        frames, { width, height, padded_width, padded_height, padded_width, kernel.width / 2 });

    g_debug (
        "K=%d at %dx%d takes %.0f us", kernel.width, padded_width, padded_height, microseconds);
    best = std::fmin (best, microseconds);
  }
  return std::isfinite (best) ? best : NAN;
}

#ifdef HAVE_NPP
NppStreamContext
describe_device ()
{
  cudaDeviceProp device;
  NppStreamContext context = {};

  must (cudaGetDeviceProperties (&device, 0), "cudaGetDeviceProperties");
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}
#endif

} // namespace

gdouble
time_textbook (gint width, gint height, const Kernel *kernel)
{
  return time_best_size (width, height, *kernel, [=] (Frames &frames, Padding shape) {
    const int n_values = shape.padded_width * shape.padded_height,
              n_bins = (shape.padded_width / 2 + 1) * shape.padded_height;
    DeviceArray<float> padded (n_values);
    DeviceArray<float2> spectrum (n_bins), response (n_bins);
    cufftHandle forward, inverse;

    must (
        cufftPlan2d (&forward, shape.padded_height, shape.padded_width, CUFFT_R2C), "cufftPlan2d");
    must (
        cufftPlan2d (&inverse, shape.padded_height, shape.padded_width, CUFFT_C2R), "cufftPlan2d");
    const double time = time_padded (
        frames, *kernel, shape, padded.data, 1.0f / n_values,
        [&] { must (cufftExecR2C (forward, padded.data, response.data), "cufftExecR2C"); },
        [&] {
          must (cufftExecR2C (forward, padded.data, spectrum.data), "cufftExecR2C");
          multiply<<<(n_bins + 255) / 256, 256>>> (spectrum.data, response.data, n_bins);
          must (cufftExecC2R (inverse, spectrum.data, padded.data), "cufftExecC2R");
        });
    must (cufftDestroy (forward), "cufftDestroy");
    must (cufftDestroy (inverse), "cufftDestroy");
    return time;
  });
}

gdouble
time_vkfft (gint width, gint height, const Kernel *kernel)
{
#ifdef HAVE_VKFFT
  return time_best_size (width, height, *kernel, [=] (Frames &frames, Padding shape) -> double {
    shape.pitch += 2; /* it works in place */
    const size_t n_values = size_t (shape.pitch) * shape.padded_height;
    DeviceArray<float> padded (n_values), response (n_values);
    VkfftFilter *filter =
        vkfft_filter_new (shape.padded_width, shape.padded_height, padded.data, response.data);

    if (!filter)
      return NAN;
    const double time = time_padded (
        frames, *kernel, shape, padded.data, 1,
        [&] {
          must (
              cudaMemcpy (response.data, padded.data, n_values * sizeof (float), cudaMemcpyDefault),
              "cudaMemcpy");
          must (vkfft_filter_prepare (filter), "VkFFT");
        },
        [&] { must (vkfft_filter_run (filter), "VkFFT"); });
    vkfft_filter_free (filter);
    return time;
  });
#else
  return NAN;
#endif
}

gdouble
time_npp (NppFilter filter, gint width, gint height, const Kernel *kernel)
{
#ifdef HAVE_NPP
  const int size = kernel->width, reach = size / 2;
  const NppiSize frame = { width, height }, mask = { size, size };
  const NppiPoint origin = { 0, 0 }, anchor = { reach, reach };
  const NppiBorderType border = NPP_BORDER_REPLICATE;
  const NppStreamContext context = describe_device ();
  std::vector<float> weights (kernel->taps, kernel->taps + size * size);
  DeviceArray<float> taps (weights.size ());
  DeviceArray<uint8_t> between (size_t (width) * height);

  /* The separable kernels are symmetric, so the sums of their rows serve on both axes. */
  for (int y = 0; y < size && filter != PEER_NPP_GENERAL; y++)
    weights[y] =
        float (std::accumulate (kernel->taps + y * size, kernel->taps + (y + 1) * size, 0.0));
  must (
      cudaMemcpy (taps.data, weights.data (), sizeof (float) * weights.size (), cudaMemcpyDefault),
      "cudaMemcpy");

  const auto run = [&] (const uint8_t *in, uint8_t *out) {
    switch (filter) {
      case PEER_NPP_GAUSSIAN:
        return nppiFilterGaussAdvancedBorder_8u_C1R_Ctx (
            in, width, frame, origin, out, width, frame, size, taps.data, border, context);
      case PEER_NPP_BOX:
        return nppiFilterBoxBorder_8u_C1R_Ctx (
            in, width, frame, origin, out, width, frame, mask, anchor, border, context);
      case PEER_NPP_ROW_AND_COLUMN:
        must (nppiFilterRowBorder32f_8u_C1R_Ctx (in, width, frame, origin, between.data, width,
                  frame, taps.data, size, reach, border, context),
            "NPP");
        return nppiFilterColumnBorder32f_8u_C1R_Ctx (between.data, width, frame, origin, out, width,
            frame, taps.data, size, reach, border, context);
      default:
        return nppiFilterBorder32f_8u_C1R_Ctx (
            in, width, frame, origin, out, width, frame, taps.data, mask, anchor, border, context);
    }
  };

  /* Each of two passes may round down to a whole code. */
  return Frames (width, height)
      .time (
          *kernel, [&] (const uint8_t *in, uint8_t *out) { must (run (in, out), "NPP"); },
          filter == PEER_NPP_GENERAL ? 1.01 : 2.01);
#else
  return NAN;
#endif
}

gdouble
time_two_way_copies (gsize bytes)
{
  DeviceArray<uint8_t> device (2 * bytes);
  uint8_t *host;
  cudaStream_t up, down;

  must (cudaMallocHost (&host, 2 * bytes), "cudaMallocHost");
  must (cudaStreamCreate (&up), "cudaStreamCreate");
  must (cudaStreamCreate (&down), "cudaStreamCreate");
  const double time = median_microseconds (32, [&] (int) {
    must (
        cudaMemcpyAsync (device.data, host, bytes, cudaMemcpyHostToDevice, up), "cudaMemcpyAsync");
    must (cudaMemcpyAsync (host + bytes, device.data + bytes, bytes, cudaMemcpyDeviceToHost, down),
        "cudaMemcpyAsync");
  });
  must (cudaStreamDestroy (up), "cudaStreamDestroy");
  must (cudaStreamDestroy (down), "cudaStreamDestroy");
  must (cudaFreeHost (host), "cudaFreeHost");
  return time;
}

gdouble
time_device_copy (gsize bytes)
{
  const int count = int (ROTATED_BYTES / bytes) + 1;
  DeviceArray<uint8_t> from (bytes * count), to (bytes * count);

  return median_microseconds (4 * count, [&] (int i) {
    must (cudaMemcpyAsync (
              to.data + i % count * bytes, from.data + i % count * bytes, bytes, cudaMemcpyDefault),
        "cudaMemcpyAsync");
  });
}
