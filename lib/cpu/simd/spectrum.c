/* The real axis is transformed 2 * LANES rows (or columns) at a time, half of them as real parts
 * and half as imaginary parts. Under GCF_AXES_BOTH the spectrum's columns follow, in place. */
#include "lib/cpu/simd/spectrum.h"

#include "lib/cpu/host.h"
#include "lib/cpu/simd/fft.h"
#include "lib/cpu/simd/unpack.h"

#define BATCH (2 * LANES)

/* Strips of LANES columns that are transformed together, so that rows are visited less often. */
#define STRIPS (32 / LANES)

#define BINS_PER_ITEM 4096

typedef struct {
  const GcfTransform *transform;
  const GcfFftPlan *real_plan, *complex_plan;
  gfloat *spectrum;

  /* The other end: one of these. */
  const GcfPixels *pixels;
  const GcfImage *image;
  const GcfTaps *taps;
  gfloat *padded;
  gint channel;
} Task;

/* A thread's memory for the real axis, in this order. */
typedef struct {
  gsize line_points;
  gsize half_points;  /* twice: the spectra of the real parts and of the imaginary parts */
  gsize pitch;        /* of samples */
  gsize patch_floats; /* of samples */
} Room;

static Room
room_of (const Task *task)
{
  const GcfTransform *transform = task->transform;
  const gboolean columns = transform->axes == GCF_AXES_COLUMNS;

  /* A piece that starts mid-vector also ends past the row's last whole one. */
  const gsize pitch = columns ? BATCH : round_up (transform->width, LANES) + LANES;

  return (Room){
    .line_points = round_up (task->real_plan->capacity, LANES),
    .half_points = round_up (task->real_plan->length / 2 + 1, LANES),
    .pitch = pitch,
    .patch_floats = pitch * (columns ? transform->height : BATCH),
  };
}

/* @rect is in the padded channel, whose far ends hold the frame's near margins. */
static const gfloat *
unpack_padded (const Task *task, Rect rect, gfloat *floats, Room room)
{
  const GcfTransform *transform = task->transform;
  const gint fold_x = transform->width - transform->margin_x.before - rect.x;
  const gint fold_y = transform->height - transform->margin_y.before - rect.y;
  const gint xs[] = { 0, CLAMP (fold_x, 0, rect.width), rect.width };
  const gint ys[] = { 0, CLAMP (fold_y, 0, rect.height), rect.height };

  for (gint row = 0; row < 2; row++) {
    for (gint column = 0; column < 2; column++) {
      const Patch patch = { floats + ys[row] * room.pitch + xs[column], room.pitch, LANES };
      const Bundle bundle = { task->channel, 1, { patch } };
      const Rect piece = {
        gcf_padded_position (rect.x + xs[column], transform->width, transform->margin_x),
        gcf_padded_position (rect.y + ys[row], transform->height, transform->margin_y),
        xs[column + 1] - xs[column],
        ys[row + 1] - ys[row],
      };

      if (piece.width <= 0 || piece.height <= 0)
        continue;
      if (task->image)
        gcf_unpack_image (task->image, &bundle, piece);
      else
        gcf_unpack (task->pixels, &bundle, piece);
    }
  }
  return floats;
}

static const gfloat *
wrap_taps (const Task *task, Rect rect, gfloat *floats, Room room)
{
  const GcfTaps *taps = task->taps;
  const GcfTransform *transform = task->transform;

  /* Along an axis that is not transformed, the one tap stands everywhere. */
  const gint period_x = transform->axes == GCF_AXES_COLUMNS ? 1 : transform->width;
  const gint period_y = transform->axes == GCF_AXES_ROWS ? 1 : transform->height;

  memset (floats, 0, rect.height * room.pitch * sizeof *floats);
  for (gint y = 0; y < rect.height; y++) {
    const gint first_row = (rect.y + y + taps->anchor_y) % period_y;

    for (gint x = 0; x < rect.width && first_row < taps->height; x++) {
      const gint first_column = (rect.x + x + taps->anchor_x) % period_x;
      gdouble sum = 0;

      for (gint row = first_row; row < taps->height; row += period_y) {
        for (gint column = first_column; column < taps->width; column += period_x)
          sum += gcf_taps_row (taps, 0, row)[column];
      }
      floats[y * room.pitch + x] = (gfloat) sum;
    }
  }
  return floats;
}

/* Column x of up to LANES @rows becomes the vector at @vectors + x * @step. Missing rows are 0. */
static void
rows_to_lanes (
    gfloat *vectors, gsize step, const gfloat *rows, gsize pitch, gint width, gint height)
{
  gint x = 0;

  for (; height >= LANES && x + LANES <= width; x += LANES)
    vec_transpose (vectors + x * step, step, rows + x, pitch);
  for (; x < width; x++) {
    for (gint y = 0; y < LANES; y++)
      vectors[x * step + y] = y < height ? rows[y * pitch + x] : 0;
  }
}

static void
lanes_to_rows (
    gfloat *rows, gsize pitch, const gfloat *vectors, gsize step, gint width, gint height)
{
  gint x = 0;

  for (; height >= LANES && x + LANES <= width; x += LANES)
    vec_transpose (rows + x, pitch, vectors + x * step, step);
  for (; x < width; x++) {
    for (gint y = 0; y < MIN (height, LANES); y++)
      rows[y * pitch + x] = vectors[x * step + y];
  }
}

/* The half spectra of the real parts and of the imaginary parts of a transformed @line. */
static void
untangle (const GcfFftPlan *plan, const Point *line, Point *first, Point *second)
{
  for (gint k = 0; k <= plan->length / 2; k++) {
    const Point up = line[plan->positions[k]];
    const Point down = line[plan->positions[k == 0 ? 0 : plan->length - k]];

    first[k] = (Point){ 0.5f * (up.re + down.re), 0.5f * (up.im - down.im) };
    second[k] = (Point){ 0.5f * (up.im + down.im), 0.5f * (down.re - up.re) };
  }
}

static void
tangle (const GcfFftPlan *plan, Point *line, const Point *first, const Point *second)
{
  for (gint k = 0; k <= plan->length / 2; k++) {
    const Point a = first[k], b = second[k];

    if (k == 0 || 2 * k == plan->length) {
      line[plan->positions[k]] = (Point){ a.re, b.re };
    } else {
      line[plan->positions[k]] = (Point){ a.re - b.im, b.re + a.im };
      line[plan->positions[plan->length - k]] = (Point){ a.re + b.im, b.re - a.im };
    }
  }
}

/* The rows or columns of the padded channel that make up batch number @item. */
static Rect
batch_rect (const GcfTransform *transform, gint item)
{
  const gint first = item * BATCH;

  if (transform->axes == GCF_AXES_COLUMNS)
    return (Rect){ first, 0, MIN (BATCH, transform->width - first), transform->height };
  return (Rect){ 0, first, transform->width, MIN (BATCH, transform->height - first) };
}

static gfloat *
bin_at (const Task *task, gint x, gint y)
{
  return task->spectrum + 2 * ((gsize) y * task->transform->spectrum_width + x);
}

static void
forward_real (gconstpointer data, gint item, gpointer scratch)
{
  const Task *task = data;
  const GcfTransform *transform = task->transform;
  const gboolean columns = transform->axes == GCF_AXES_COLUMNS;
  const gint n_floats = 2 * transform->spectrum_width;
  const Rect rect = batch_rect (transform, item);
  const Room room = room_of (task);
  Point *line = scratch, *halves = line + room.line_points;
  gfloat *floats = (gfloat *) (halves + 2 * room.half_points);
  const gfloat *samples =
      task->taps ? wrap_taps (task, rect, floats, room) : unpack_padded (task, rect, floats, room);

  for (gint part = 0; part < BATCH; part += LANES) {
    gfloat *vectors = (gfloat *) line + part;

    for (gint y = 0; columns && y < rect.height; y++) {
      vec_store (vectors + y * POINT_FLOATS,
          vec_load_some (samples + y * room.pitch + part, rect.width - part));
    }
    if (!columns) {
      rows_to_lanes (vectors, POINT_FLOATS, samples + part * room.pitch, room.pitch, rect.width,
          rect.height - part);
    }
  }
  gcf_fft_forward (task->real_plan, line);
  untangle (task->real_plan, line, halves, halves + room.half_points);

  for (gint part = 0; part < MIN (BATCH, columns ? rect.width : rect.height); part += LANES) {
    const Point *half = halves + part / LANES * room.half_points;

    for (gint y = 0; columns && y < transform->spectrum_height; y++)
      point_store_pairs (bin_at (task, rect.x + part, y), half[y], rect.width - part);
    if (!columns) {
      lanes_to_rows (bin_at (task, 0, rect.y + part), n_floats, (const gfloat *) half, LANES,
          n_floats, rect.height - part);
    }
  }
}

static void
inverse_real (gconstpointer data, gint item, gpointer scratch)
{
  const Task *task = data;
  const GcfTransform *transform = task->transform;
  const gboolean columns = transform->axes == GCF_AXES_COLUMNS;
  const gint n_floats = 2 * transform->spectrum_width;
  const gsize pitch = transform->width;
  const Rect rect = batch_rect (transform, item);
  const gint count = columns ? rect.width : rect.height;
  const Room room = room_of (task);
  Point *line = scratch, *halves = line + room.line_points;
  gfloat *samples = task->padded + rect.y * pitch + rect.x;

  if (count <= LANES)
    memset (halves + room.half_points, 0, room.half_points * sizeof *halves);
  for (gint part = 0; part < count; part += LANES) {
    Point *half = halves + part / LANES * room.half_points;

    for (gint y = 0; columns && y < transform->spectrum_height; y++)
      half[y] = point_load_pairs (bin_at (task, rect.x + part, y), count - part);
    if (!columns) {
      rows_to_lanes ((gfloat *) half, LANES, bin_at (task, 0, rect.y + part), n_floats, n_floats,
          count - part);
    }
  }
  tangle (task->real_plan, line, halves, halves + room.half_points);
  gcf_fft_inverse (task->real_plan, line);

  for (gint part = 0; part < count; part += LANES) {
    const gfloat *vectors = (const gfloat *) line + part;

    for (gint y = 0; columns && y < rect.height; y++)
      vec_store_some (
          samples + y * pitch + part, vec_load (vectors + y * POINT_FLOATS), count - part);
    if (!columns)
      lanes_to_rows (
          samples + part * pitch, pitch, vectors, POINT_FLOATS, rect.width, count - part);
  }
}

/* Moves @width columns between the spectrum and STRIPS lines, whose order @positions may give. */
VEC_INLINE void
move_columns (
    const Task *task, gint first, gint width, Point *lines, const gint *positions, gboolean load)
{
  const gsize line_points = task->complex_plan->capacity + 1;
  const gsize pitch = 2 * (gsize) task->transform->spectrum_width;
  const gint height = task->transform->height;
  gfloat *row = bin_at (task, first, 0);

  for (gint y = 0; y < height; y++, row += pitch) {
    Point *point = lines + (positions ? positions[y] : y);

    gcf_prefetch (row, ROWS_AHEAD * pitch * sizeof *row, STRIPS * sizeof (Point) + GCF_CACHE_LINE);
    for (gsize x = 0; x < (gsize) width; x += LANES, point += line_points) {
      if (load)
        *point = point_load_pairs (row + 2 * x, width - x);
      else
        point_store_pairs (row + 2 * x, *point, width - x);
    }
  }
}

static void
transform_complex (gconstpointer data, gint item, gpointer scratch)
{
  const Task *task = data;
  const GcfFftPlan *plan = task->complex_plan;
  const gboolean inverse = task->padded != NULL;
  const gint first = item * STRIPS * LANES;
  const gint width = MIN (STRIPS * LANES, task->transform->spectrum_width - first);
  Point *lines = scratch;

  move_columns (task, first, width, lines, inverse ? plan->positions : NULL, TRUE);
  for (gint strip = 0; strip * LANES < width; strip++)
    (inverse ? gcf_fft_inverse : gcf_fft_forward) (
        plan, lines + (gsize) strip * (plan->capacity + 1));
  move_columns (task, first, width, lines, inverse ? NULL : plan->positions, FALSE);
}

static gboolean
run_real_axis (GcfHost *host, Task *task, GError **error)
{
  const GcfTransform *transform = task->transform;
  const gboolean columns = transform->axes == GCF_AXES_COLUMNS;

  task->real_plan = gcf_fft_plans_get (
      host->plans, GCF_FFT_CYCLIC, columns ? transform->height : transform->width, error);
  if (!task->real_plan)
    return FALSE;

  const Room room = room_of (task);

  return gcf_workers_run (host->workers, task->padded ? inverse_real : forward_real, task,
      divide_up (columns ? transform->width : transform->height, BATCH),
      (room.line_points + 2 * room.half_points) * sizeof (Point) +
          room.patch_floats * sizeof (gfloat),
      error);
}

static gboolean
run_complex_axis (GcfHost *host, Task *task, GError **error)
{
  const GcfTransform *transform = task->transform;

  if (transform->axes != GCF_AXES_BOTH)
    return TRUE;
  task->complex_plan = gcf_fft_plans_get (host->plans, GCF_FFT_CYCLIC, transform->height, error);
  return task->complex_plan &&
      gcf_workers_run (host->workers, transform_complex, task,
          divide_up (transform->spectrum_width, STRIPS * LANES),
          sizeof (Point) * STRIPS * (task->complex_plan->capacity + 1), error);
}

static gboolean
run_forward (GcfHost *host, Task task, GError **error)
{
  return run_real_axis (host, &task, error) && run_complex_axis (host, &task, error);
}

gboolean
gcf_spectrum_forward (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image,
    gint channel, const GcfTransform *transform, gfloat *spectrum, GError **error)
{
  return run_forward (gcf_host (backend),
      (Task){ .transform = transform,
          .spectrum = spectrum,
          .pixels = pixels,
          .image = image,
          .channel = channel },
      error);
}

GcfBlock *
gcf_spectrum_of_taps (
    GcfBackend *backend, const GcfTaps *taps, const GcfTransform *transform, GError **error)
{
  g_autoptr (GcfBlock) spectrum =
      gcf_host_alloc (backend, 2 * sizeof (gfloat) * gcf_transform_bins (transform), error);

  return spectrum &&
          run_forward (gcf_host (backend),
              (Task){ .transform = transform, .spectrum = spectrum->data, .taps = taps }, error)
      ? g_steal_pointer (&spectrum)
      : NULL;
}

gboolean
gcf_spectrum_inverse (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
    gfloat *padded, GError **error)
{
  Task task = { .transform = transform, .spectrum = spectrum, .padded = padded };

  return run_complex_axis (gcf_host (backend), &task, error) &&
      run_real_axis (gcf_host (backend), &task, error);
}

typedef struct {
  gfloat *sum;
  const gfloat *const *spectra, *const *kernels;
  gint n_terms;
  gsize n_bins;
} Products;

static void
sum_products (gconstpointer data, gint item, gpointer scratch)
{
  const Products products = *(const Products *) data;
  const gsize first = (gsize) item * BINS_PER_ITEM;
  const gint n_bins = (gint) MIN (BINS_PER_ITEM, products.n_bins - first);

  for (gint term = 0; term < products.n_terms; term++) {
    for (gint bin = 0; bin < n_bins; bin += LANES) {
      const gsize at = 2 * (first + bin);
      Point value = point_multiply (point_load_pairs (products.spectra[term] + at, n_bins - bin),
          point_load_pairs (products.kernels[term] + at, n_bins - bin));

      if (term > 0) {
        const Point sum = point_load_pairs (products.sum + at, n_bins - bin);

        value = (Point){ sum.re + value.re, sum.im + value.im };
      }
      point_store_pairs (products.sum + at, value, n_bins - bin);
    }
  }
}

gboolean
gcf_spectrum_multiply (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error)
{
  return gcf_workers_run (gcf_host (backend)->workers, sum_products,
      &(Products){ sum, spectra, kernels, n_terms, n_bins },
      (gint) ((n_bins + BINS_PER_ITEM - 1) / BINS_PER_ITEM), 0, error);
}
