#include "lib/kernel/doubles.h"

/* The width that every processor has. Compilers would not reorder the sums by themselves. */
typedef gdouble Pair __attribute__ ((vector_size (16), aligned (8)));
typedef gint64 PairBits __attribute__ ((vector_size (16)));

static inline Pair
load (const gdouble *at)
{
  return *(const Pair *) at;
}

static inline Pair
absolute (Pair pair)
{
  return (Pair) ((PairBits) pair & G_MAXINT64);
}

void
gcf_doubles_add_up (GcfSums *sums, const gdouble *values, gsize count, gdouble unit)
{
  Pair sum = { 0 }, magnitude = { 0 }, energy = { 0 };
  gsize i = 0;

  for (; i + 4 <= count; i += 4) {
    const Pair first = load (values + i) * unit, second = load (values + i + 2) * unit;

    sum += first + second;
    magnitude += absolute (first) + absolute (second);
    energy += first * first + second * second;
  }
  for (; i < count; i++) {
    const Pair last = { values[i] * unit };

    sum += last;
    magnitude += absolute (last);
    energy += last * last;
  }
  sums->sum += sum[0] + sum[1];
  sums->magnitude += magnitude[0] + magnitude[1];
  sums->energy += energy[0] + energy[1];
}

void
gcf_doubles_fill (gdouble *values, gsize count, gdouble value)
{
  for (gsize i = 0; i + 2 <= count; i += 2)
    *(Pair *) (values + i) = (Pair){ value, value };
  if (count % 2)
    values[count - 1] = value;
}

void
gcf_doubles_scale (gdouble *result, const gdouble *values, gsize count, gdouble factor)
{
  for (gsize i = 0; i + 2 <= count; i += 2)
    *(Pair *) (result + i) = load (values + i) * factor;
  if (count % 2)
    result[count - 1] = values[count - 1] * factor;
}

gdouble
gcf_doubles_subtract (
    gdouble *result, const gdouble *values, const gdouble *other, gsize count, gdouble factor)
{
  Pair magnitude = { 0 };
  gsize i = 0;

  for (; i + 4 <= count; i += 4) {
    const Pair first = load (values + i) - load (other + i) * factor;
    const Pair second = load (values + i + 2) - load (other + i + 2) * factor;

    *(Pair *) (result + i) = first;
    *(Pair *) (result + i + 2) = second;
    magnitude += absolute (first) + absolute (second);
  }
  for (; i < count; i++) {
    result[i] = values[i] - other[i] * factor;
    magnitude += absolute ((Pair){ result[i] });
  }
  return magnitude[0] + magnitude[1];
}

void
gcf_doubles_gather (gdouble *result, const gdouble *before, const gdouble *middle,
    const gdouble *after, gsize count)
{
  for (gsize i = 0; i + 2 <= count; i += 2)
    *(Pair *) (result + i) = (load (before + i) + load (after + i)) * 0.5 + load (middle + i);
  if (count % 2)
    result[count - 1] = (before[count - 1] + after[count - 1]) * 0.5 + middle[count - 1];
}
