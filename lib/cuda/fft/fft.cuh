/* Small FFTs that one thread does in its registers. Everything unrolls at compile time, twiddle
 * factors become immediates, and reordering costs nothing. */
#pragma once

#include <cuda_runtime.h>

namespace gcf
{

enum Direction {
  FORWARD = -1,
  INVERSE = 1
};

__device__ __forceinline__ float2
operator+ (float2 a, float2 b)
{
  return { a.x + b.x, a.y + b.y };
}

__device__ __forceinline__ float2
operator- (float2 a, float2 b)
{
  return { a.x - b.x, a.y - b.y };
}

__device__ __forceinline__ float2
operator* (float2 a, float2 b)
{
  return { a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
}

__device__ __forceinline__ float2
conjugate (float2 a)
{
  return { a.x, -a.y };
}

__device__ __forceinline__ float2
swap_parts (float2 a)
{
  return { a.y, a.x };
}

/* @base + @scale * @a */
__device__ __forceinline__ float2
add_scaled (float2 base, float scale, float2 a)
{
  return { fmaf (scale, a.x, base.x), fmaf (scale, a.y, base.y) };
}

/* @a times i or -i. */
template <Direction D>
__device__ __forceinline__ float2
quarter_turn (float2 a)
{
  return D == INVERSE ? float2{ -a.y, a.x } : float2{ a.y, -a.x };
}

/* cos (2 pi @turns), for @turns within 1 of zero. */
constexpr __host__ __device__ double
cos_turns (double turns)
{
  const double angle = 6.283185307179586477 * turns;
  double term = 1, sum = 1;

  for (int n = 2; n < 60; n += 2) {
    term *= -angle * angle / (n * (n - 1));
    sum += term;
  }
  return sum;
}

constexpr __host__ __device__ double
sin_turns (double turns)
{
  return cos_turns (turns - 0.25);
}

/* Joins the transforms of the even and the odd samples, from bin K on. The larger of the twiddle
 * factor's parts is taken out, which makes a butterfly six multiply-adds. */
template <int N, Direction D, int K = 0>
__device__ __forceinline__ void
join_halves (float2 *out)
{
  constexpr double cosine = cos_turns (double (K) / N), sine = sin_turns (double (K) / N);
  const float2 even = out[K], odd = out[K + N / 2];

  if constexpr (K == 0 || 4 * K == N) {
    const float2 turned = K == 0 ? odd : quarter_turn<D> (odd);
    out[K] = even + turned;
    out[K + N / 2] = even - turned;
  } else {
    constexpr bool steep = sine * sine > cosine * cosine;
    constexpr float larger = float (steep ? sine : cosine),
                    ratio = float (steep ? cosine / sine : sine / cosine);
    const float2 turned = steep ? add_scaled (quarter_turn<D> (odd), ratio, odd)
                                : add_scaled (odd, ratio, quarter_turn<D> (odd));
    out[K] = add_scaled (even, larger, turned);
    out[K + N / 2] = add_scaled (even, -larger, turned);
  }
  if constexpr (K + 1 < N / 2)
    join_halves<N, D, K + 1> (out);
}

template <Direction D, int STRIDE>
__device__ __forceinline__ void
dft3 (const float2 *in, float2 *out)
{
  constexpr float sine = float (sin_turns (1.0 / 3));
  const float2 sum = in[STRIDE] + in[2 * STRIDE],
               across = quarter_turn<D> (in[STRIDE] - in[2 * STRIDE]);
  const float2 middle = add_scaled (in[0], -0.5f, sum);

  out[0] = in[0] + sum;
  out[1] = add_scaled (middle, sine, across);
  out[2] = add_scaled (middle, -sine, across);
}

template <Direction D, int STRIDE>
__device__ __forceinline__ void
dft5 (const float2 *in, float2 *out)
{
  constexpr float cos1 = float (cos_turns (0.2)), cos2 = float (cos_turns (0.4));
  constexpr float sin1 = float (sin_turns (0.2)), ratio = float (sin_turns (0.4) / sin_turns (0.2));
  const float2 sum1 = in[STRIDE] + in[4 * STRIDE],
               across1 = quarter_turn<D> (in[STRIDE] - in[4 * STRIDE]);
  const float2 sum2 = in[2 * STRIDE] + in[3 * STRIDE],
               across2 = quarter_turn<D> (in[2 * STRIDE] - in[3 * STRIDE]);
  const float2 middle1 = add_scaled (add_scaled (in[0], cos1, sum1), cos2, sum2);
  const float2 middle2 = add_scaled (add_scaled (in[0], cos2, sum1), cos1, sum2);
  const float2 side1 = add_scaled (across1, ratio, across2),
               side2 = add_scaled (across2, -ratio, across1);

  out[0] = in[0] + sum1 + sum2;
  out[1] = add_scaled (middle1, sin1, side1);
  out[4] = add_scaled (middle1, -sin1, side1);
  out[2] = add_scaled (middle2, -sin1, side2);
  out[3] = add_scaled (middle2, sin1, side2);
}

template <int N, Direction D, int STRIDE>
__device__ __forceinline__ void
dft (const float2 *in, float2 *out)
{
  if constexpr (N == 1) {
    out[0] = in[0];
  } else if constexpr (N == 3) {
    dft3<D, STRIDE> (in, out);
  } else if constexpr (N == 5) {
    dft5<D, STRIDE> (in, out);
  } else {
    static_assert (N % 2 == 0, "a length is 1, 3 or 5 times a power of two");
    dft<N / 2, D, 2 * STRIDE> (in, out);
    dft<N / 2, D, 2 * STRIDE> (in + STRIDE, out + N / 2);
    join_halves<N, D> (out);
  }
}

/* The unscaled DFT of N values that lie STRIDE apart, in place and in natural order. */
template <int N, Direction D, int STRIDE = 1>
__device__ __forceinline__ void
fft (float2 *values)
{
  float2 out[N];

  dft<N, D, STRIDE> (values, out);
#pragma unroll
  for (int i = 0; i < N; i++)
    values[i * STRIDE] = out[i];
}

} // namespace gcf
