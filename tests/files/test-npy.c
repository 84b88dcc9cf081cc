#include <string.h>

#include "tests/files/support.h"

static const gchar *
write_npy (gint version, const gchar *type, gboolean fortran, const gchar *shape,
    gconstpointer samples, gsize size)
{
  g_autofree gchar *header =
      g_strdup_printf ("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", type,
          fortran ? "True" : "False", shape);
  g_autoptr (GString) file = g_string_new (NULL);
  guint32 length = GUINT32_TO_LE (strlen (header));

  g_string_printf (file, "\x93NUMPY%c", version);
  g_string_append_c (file, 0);
  g_string_append_len (file, (gchar *) &length, version == 1 ? 2 : 4);
  g_string_append (file, header);
  g_string_append_len (file, samples, (gssize) size);
  return write_bytes (file->str, (gssize) file->len);
}

/* @axes names the array's three axes: 'l' for layers, 'y' and 'x'. */
static const gchar *
write_pattern (const gchar *axes, gboolean fortran, guint n_layers, guint height, guint width)
{
  guint length[128] = { ['l'] = n_layers, ['y'] = height, ['x'] = width }, index[128] = { 0 };
  guint count = n_layers * height * width;
  g_autofree guint8 *samples = g_malloc (count);
  const guchar *names = (const guchar *) axes;
  g_autofree gchar *shape =
      g_strdup_printf ("%u, %u, %u", length[names[0]], length[names[1]], length[names[2]]);

  for (guint i = 0; i < count; i++) {
    for (guint step = 0, rest = i; step < 3; step++) {
      guchar axis = names[fortran ? step : 2 - step];
      index[axis] = rest % length[axis];
      rest /= length[axis];
    }
    samples[i] = pattern (index['l'], index['y'], index['x']);
  }
  return write_npy (1, "|u1", fortran, shape, samples, count);
}

static void
test_types (void)
{
  static const struct {
    const gchar *type, *big_endian;
    gdouble value;
  } cases[] = {
    { "b1", "\x01", 1 },
    { "b1", "\xff", 1 },
    { "u1", "\xfe", 254 },
    { "i1", "\xfe", -2 },
    { "u2", "\xff\x01", 65281 },
    { "i2", "\xff\x01", -255 },
    { "u4", "\x80\0\0\x01", 2147483649.0 },
    { "i4", "\x80\0\0\x01", -2147483647 },
    { "u8", "\x80\0\0\0\0\0\0\0", 0x1p63 },
    { "i8", "\xff\xff\xff\xff\xff\xff\xff\xfd", -3 },
    { "f2", "\xc1\x00", -2.5 },
    { "f2", "\x7b\xff", 65504 },
    { "f2", "\x00\x01", 0x1p-24 },
    { "f4", "\x3d\xcc\xcc\xcd", (gdouble) 0.1F },
    { "f8", "\x3f\xb9\x99\x99\x99\x99\x99\x9a", 0.1 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    for (const gchar *order = "<>"; *order; order++) {
      g_autofree gchar *type = g_strdup_printf ("%c%s", *order, cases[i].type);
      gsize size = type[2] - '0';
      gchar sample[8];

      for (gsize byte = 0; byte < size; byte++)
        sample[byte] = cases[i].big_endian[*order == '>' ? byte : size - 1 - byte];
      assert_loads (write_npy (1, type, FALSE, "1, 1", sample, size),
          (Expected){ 1, 1, 1, .offset = cases[i].value });
    }
  }
}

static void
test_shapes (void)
{
  for (gint version = 1; version <= 3; version++)
    assert_loads (
        write_npy (version, "|u1", FALSE, "3,", "\0\3\6", 3), (Expected){ 3, 1, 1, .scale = 1 });
  assert_loads (write_npy (1, "|u1", FALSE, "", "\7", 1), (Expected){ 1, 1, 1, .offset = 7 });
  assert_loads (
      write_npy (1, "|u1", FALSE, "2L, 2L", "\0\3\21\25", 4), (Expected){ 2, 2, 1, .scale = 1 });
  assert_loads (
      write_npy (1, "|u1", TRUE, "2, 2", "\0\21\3\25", 4), (Expected){ 2, 2, 1, .scale = 1 });
  assert_loads (
      write_npy (1, "|u1", FALSE, "1, 2, 3", "\0\0\0\3\3\3", 6), (Expected){ 2, 1, 1, .scale = 1 });
  assert_loads (write_npy (1, "|u1", FALSE, "2, 1, 1, 3", "\0\x65\xca\x34\x99\x03", 6),
      (Expected){ 1, 1, 3, .n_slices = 2, .scale = 1 });

  for (gboolean fortran = FALSE; fortran <= TRUE; fortran++) {
    assert_loads (write_pattern ("yxl", fortran, 3, 4, 5), (Expected){ 5, 4, 3, .scale = 1 });
    assert_loads (write_pattern ("lyx", fortran, 3, 4, 5), (Expected){ 5, 4, 3, .scale = 1 });
    assert_loads (write_pattern ("yxl", fortran, 3, 3, 3), (Expected){ 3, 3, 3, .scale = 1 });
    assert_loads (write_pattern ("yxl", fortran, 4, 6, 5),
        (Expected){ 5, 6, 3, .scale = 1, .has_alpha = TRUE });
    assert_loads (write_pattern ("yxl", fortran, 1, 4, 5), (Expected){ 5, 4, 1, .scale = 1 });
    assert_loads (write_pattern ("lyx", fortran, 1, 4, 5), (Expected){ 5, 4, 1, .scale = 1 });
    assert_loads (
        write_pattern ("lyx", fortran, 3, 2, 3), (Expected){ 3, 2, 1, .n_slices = 3, .scale = 1 });
  }
}

static void
test_refused (void)
{
  static const struct {
    const gchar *type, *shape, *samples, *words;
  } cases[] = {
    { "<c8", "1,", "12345678", ".real, .imag or abs()" },
    { "|O", "1,", "12345678", "dtype" },
    { "<f16", "1,", "1234567812345678", "dtype" },
    { "<i0", "1,", "", "dtype" },
    { "<i4294967297", "1,", "1", "dtype" },
    { "|u1", "0, 3", "", "empty" },
    { "|u1", "-1, 3", "", "header is damaged" },
    { "|u1", "1 3", "123", "header is damaged" },
    { "|u1", "2, 2", "123", "cut short" },
    { "|u1", "2, 2", "12345", "more data follows" },
    { "|u1", "2, 2, 2", "12345678", "2 slices" },
    { "|u1", "1, 1, 1, 2", "12", "4 axes" },
    { "|u1", "1, 1, 1, 1, 1", "1", "more than 4 axes" },
    { ">f2", "2, 1", "11\x7e\x01", "x=0, y=1 is undefined or infinite" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (write_npy (1, cases[i].type, FALSE, cases[i].shape, cases[i].samples,
                        strlen (cases[i].samples)),
        GCF_ERROR_FILE, cases[i].words);
  assert_refused (write_npy (4, "|u1", FALSE, "1,", "1", 1), GCF_ERROR_FILE, "version");
  assert_truncations_refused (write_pattern ("lyx", FALSE, 2, 4, 5), 1);
}

static void
test_limits (void)
{
  static const gchar *const cases[][2] = {
    { "4294967296, 4294967296", "4294967296x4294967296" },
    { "99999999999999999999999,", "limit of 8192" },
    { "1025, 2, 2", "1025 slices" },
    { "4, 8192, 8192", "268435456 taps" },
  };

  assert_huge_refused (write_npy (1, "<f8", FALSE, "1000000, 1000000", "", 0));
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (write_npy (1, "<f8", FALSE, cases[i][0], "", 0), GCF_ERROR_LIMIT, cases[i][1]);
  assert_loads (write_pattern ("lyx", FALSE, 1, 2, 8192), (Expected){ 8192, 2, 1, .scale = 1 });
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/npy/types", test_types);
  g_test_add_func ("/files/npy/shapes", test_shapes);
  g_test_add_func ("/files/npy/refused", test_refused);
  g_test_add_func ("/files/npy/limits", test_limits);
  return files_test_run ();
}
