/* libFuzzer's entry to the text parser or, with FUZZ_NPY defined, the NPY parser. */
#include <math.h>
#include <string.h>

#include "lib/bounds.h"
#include "lib/files/text.h"

int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

static void
check_kernel (const GPtrArray *slices)
{
  const GcfTaps *first = slices->pdata[0];

  g_assert_cmpuint (slices->len, <=, GCF_MAX_KERNEL_SLICES);
  for (guint i = 0; i < slices->len; i++) {
    const GcfTaps *taps = slices->pdata[i];

    g_assert_true (taps->width == first->width && taps->height == first->height);
    g_assert_true (taps->n_planes >= 1 && taps->n_planes <= 4);
  }
}

#ifdef FUZZ_NPY
static GPtrArray *
parse (gchar *bytes, gsize size, gboolean over_time, GError **error)
{
  GcfFile file = { fmemopen (bytes, size, "rb"), size, over_time };

  g_assert_nonnull (file.stream);
  GPtrArray *slices = gcf_read_npy (&file, error);
  (void) fclose (file.stream);
  return slices;
}
#else
/* What is read, written out plainly, reads the same again. */
static void
check_round_trip (const GcfTaps *taps)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gsize count = (gsize) taps->width * taps->height;

  for (gsize i = 0; i < count; i++) {
    gchar number[G_ASCII_DTOSTR_BUF_SIZE];

    g_assert_true (isfinite (taps->values[i]));
    g_string_append (text, g_ascii_dtostr (number, sizeof number, taps->values[i]));
    g_string_append_c (text, (i + 1) % taps->width ? ' ' : '\n');
  }

  g_autoptr (GPtrArray) slices = gcf_parse_text (text->str, text->len, TRUE, NULL);
  g_assert_nonnull (slices);
  const GcfTaps *again = slices->pdata[0];
  g_assert_cmpint (again->width, ==, taps->width);
  g_assert_cmpmem (again->values, sizeof (gdouble) * again->width * again->height, taps->values,
      sizeof (gdouble) * count);
}

static GPtrArray *
parse (gchar *bytes, gsize size, gboolean typed, GError **error)
{
  GPtrArray *slices = gcf_parse_text (bytes, size, typed, error);

  if (slices)
    check_round_trip (slices->pdata[0]);
  return slices;
}
#endif

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autofree gchar *bytes = g_malloc0 (size + 1);

  for (gboolean flag = FALSE; flag <= TRUE; flag++) {
    memcpy (bytes, data, size);
    g_autoptr (GError) error = NULL;
    g_autoptr (GPtrArray) slices = parse (bytes, size, flag, &error);

    g_assert_true (!slices != !error);
    if (slices)
      check_kernel (slices);
    else
      g_assert_true (error->domain == GCF_ERROR && g_utf8_validate (error->message, -1, NULL));
  }
  return 0;
}
