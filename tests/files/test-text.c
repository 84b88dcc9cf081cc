/* Text kernels as people type and save them. */
#include <locale.h>
#include <string.h>

#include "tests/files/support.h"

typedef struct {
  const gchar *text;
  const gchar *result; /* the kernel as describe() writes it, or words of the error */
} Case;

#define SOBEL "-1 0 1; -2 0 2"
#define FRACTIONS "0.25 -1.5; 2 0.125"
#define MINUS "\u2212"
#define NBSP "\u00a0"
#define BOM "\ufeff"

/* These mean the same typed as in a file. */
static const Case good[] = {
  { "7", "7" },
  { "-1 0 1; -2 0 2", SOBEL },
  { "-1,0,1;-2,0,2;", SOBEL },
  { "-1 0 1;\n-2 0 2;\n", SOBEL },
  { "-1 0 1; -2 0 2\n3 4 5", SOBEL "; 3 4 5" },
  { "  -1   0   1  \n\n \t \n  -2   0   +2", SOBEL },
  { "-1\t0\t1\t\r\n-2\t0\t2\t\r\n\t\t\r\n", SOBEL },
  { "-1 0 1\r-2 0 2\r", SOBEL },
  { BOM "-1,0,1,\r\n-2,0,2,\r\n,,,\r\n", SOBEL },
  { "-1, 0, 1\n-2 , 0 , 2", SOBEL },
  { ",-1,0,1\n,-2,0,2", SOBEL },
  { "-1;0;1;\n-2;0;2;\n;;;", SOBEL },
  { "\"-1\",\" 0 \",\"1\",\"\"\n\"-2\",\"0\",\"2\",\"\"", SOBEL },
  { MINUS "1" NBSP "0\u202f1\n\u20132\u30000 2", SOBEL },
  { "# 1 2 3\n% 4\n// 5\n-1 0 1 # top\n#----\n-2 0 2 // bottom", SOBEL },
  { "```\n-1 0 1\n-2 0 2\n```\n", SOBEL },
  { "2.5e-1 -15E" MINUS "1\n2. .125D+00", FRACTIONS },
  { "1/4 -3/2; 2 1/8", FRACTIONS },
  { "0,25;-1,5\n2;1,25e-1", FRACTIONS },
  { "0.25;-1.5\n2;0.125", FRACTIONS },
  { "0,25\t-1,5\n2\t0,125", FRACTIONS },
  { "0,25 -1,5; 2 0,125", FRACTIONS },
  { "\"0,25\",\"-1,5\"\n2,\"0,125\"", FRACTIONS },
  { "1,125;2,250\n1;2", "1.125 2.25; 1 2" },
  { "1,2\n3,4", "1 2; 3 4" },
  { "0,1\n0,0", "0 1; 0 0" },
  { "1\n2\n1\n", "1; 2; 1" },
  { "0.1000000000000000055511151231257827 1e-320", "0.1 9.99988867182683e-321" },
  { "[[-1  0  1]\n [-2  0  2]]", SOBEL },
  { "[[-1  0\n   1]\n [-2  0\n   2]]", SOBEL },
  { "array([[-1.,  0.,  1.],\n       [-2.,  0.,  2.]],\n      dtype=float32)", SOBEL },
  { ">>> k = np.array([\n  [-1, 0, 1],  # top\n  [-2, 0, 2],\n], dtype='<f4')", SOBEL },
  { "array([1, 2,\n       3, 4])", "1 2 3 4" },
  { "h = [-1 0 1; -2 0 2]; % Sobel", SOBEL },
  { NBSP "[-1, 0, 1\n-2, 0, 2]", SOBEL },
  { "[[-1 0 1]; [-2 0 2]]", SOBEL },
  { "[1;2;1]", "1; 2; 1" },
  { "float k[2][2] = {{0.25f, -1.5f}, {2, 0.125f}};", FRACTIONS },
  { "1 2; 3 4 | 5 6; 7 8", "1 2; 3 4 | 5 6; 7 8" },
  { "1 2;3 4 |\n5 6;7 8", "1 2; 3 4 | 5 6; 7 8" },
  { "1;2\n3;4\n|\n5;6\n7;8", "1 2; 3 4 | 5 6; 7 8" },
  { "1|2|1", "1 | 2 | 1" },
  { "[[[1 2]\n  [3 4]]\n\n [[5 6]\n  [7 8]]]", "1 2; 3 4 | 5 6; 7 8" },
};

static const Case good_typed[] = {
  { "1;2;1", "1; 2; 1" },
  { "1,2;3,4|5,6;7,8", "1 2; 3 4 | 5 6; 7 8" },
  { "0 1 2; 1 1 1; 2 2 2; 3 3 3", "0 1 2; 1 1 1; 2 2 2; 3 3 3" },
};

static const Case good_saved[] = {
  { "Sobel, 3x2 [a.u.]\nExported 2024-01-02\nsigma = 1.5\n\n-1 0 1\n-2 0 2", SOBEL },
  { "sep=;\nleft;right\n0,25;-1,5\n2;0,125", FRACTIONS },
  { "ans =\n\n   -1   0   1\n   -2   0   2\n", SOBEL },
  { "Sobel\n[[-1 0 1]\n [-2 0 2]]", SOBEL },
  { "One pass of a 3x3 blur\n1 2 1", "1 2 1" },
  { "3x2:\n-1,0,1\n-2,0,2", SOBEL },
  { "Blur, vertical\n1;\n2;\n1;", "1; 2; 1" },
  { "Sobel,,,\n-1,0,1,\n-2,0,2,", SOBEL },
  { "0,25;0,5;0,25\n", "0.25 0.5 0.25" },
};

static const Case bad[] = {
  { "", "empty" },
  { "# nothing\n\n", "empty" },
  { "[]", "empty" },
  { "hello", "line 1, \"hello\" is not a finite number" },
  { "1 2 1\r\n\r\n2 4\r\n", "line 3, a row has length 2, but the first row, on line 1, has 3" },
  { "1 2 1; 2 4 2 1", "line 1, a row has length 4" },
  { "1 2 1\n2 four 2", "line 2, \"four\"" },
  { "l 2 1\n2 4 2", "line 1, \"l\"" },
  { "1 x x\n2 4 2", "line 1, \"x\"" },
  { "1 2 1 (top)\n2 4 2", "line 1, \"(top)\"" },
  { "1 2\n3 4\nTotal", "line 3, \"Total\"" },
  { "nan nan\n1 2", "line 1, \"nan\"" },
  { "\uff11 \uff12\n1 2", "line 1, \"\uff11\"" },
  { "1 2\n3 -inf", "line 2, \"-inf\"" },
  { "1 2\n3 1e999", "line 2, \"1e999\" is not a finite" },
  { "1 1/0", "\"1/0\" is not a finite" },
  { "1 1.2.3", "\"1.2.3\"" },
  { "1 0x10", "\"0x10\"" },
  { "1 \033c", "\"?c\"" },
  { "1 2e", "\"2e\"" },
  { "1 - 2", "\"-\"" },
  { "25 % 50 %", "\"%\"" },
  { "1,2\n#DIV/0!,4\n5,6", "line 2, \"#DIV/0!\"" },
  { "1,,3\n4,,6", "line 1, a cell is empty" },
  { "5;;\n;6;\n;;7", "line 2, a cell is empty" },
  { "5, , \n , 6, \n , , 7", "line 2, a cell is empty" },
  { ",5\n6,", "line 1, a cell is empty" },
  { "# 2 x 3\n1 2 3 4 5 6", "title says 2x3" },
  { "int k[2][2] = { 1, 2, 3, 4 };", "title says 2x2" },
  { "1,2,1 2,4,2", "separated by blanks and others by commas" },
  { "[0,25 0,5 0,25]", "separated by blanks and others by commas" },
  { "1;1 024\n2;1 024", "line 1, some numbers are separated by blanks" },
  { "0,25\n0,5\n0,25", "line 1, \"0,25\" could be one number or two" },
  { "1,05\n2,5", "\"1,05\" could be one number or two" },
  { "1\t1,024\n2\t3", "\"1,024\" could have a decimal comma or a thousands" },
  { "1;2\n1.024;3", "line 2, \"1.024\" could have a decimal point or a thousands" },
  { "0,5;1\n0.5;1", "other numbers have a point" },
  { "1.0e-03 *\n\n1 2 3\n4 5 6", "line 1, \"*\"" },
  { "[[1 2 ... 4]\n [5 6 ... 8]]", "line 1, \"...\" stands for numbers that were left out" },
  { "array([[1, 2],\n ...,\n [3, 4]])", "line 2, \"...\" stands for" },
  { "[1 2; 3 4]/10", "\"/10\"" },
  { "[1 2; 3 4]'", "\"'\"" },
  { "1/10 * [1 2; 3 4]", "\"*\"" },
  { "k = -[1 2; 3 4]", "line 1" },
  { "array([1, 2]) / 3", "\"/\"" },
  { "array([1, 2], 3)", "no \")\" follows" },
  { "array([1, 2]", "no \")\" follows" },
  { "[[1 2]\n [3 4]", "line 2, the text ends inside brackets" },
  { "[0.12345678 0.12345678 0.12345678 0.12345678 0.12345678 0.12345678\n"
    " 0.12345678 0.12345678 0.12345678 0.12345678 0.12345678 0.12345678]",
      "line 1, the row could end or be wrapped" },
  { "[1 2]]", "closes nothing" },
  { "[[1 2] 3 4]", "not inside as many brackets" },
  { "[[1 2] []]", "empty row" },
  { "[[1;2], [3;4]]", "inside inner brackets" },
  { "[[[[1]]]]", "out of place" },
  { "1 2; 3 4 | 5 6", "a slice ends after 1" },
  { "1 || 2", "a slice is empty" },
  { "1 2\n# caf\xe9\n3 4", "line 2, the text is not UTF-8" },
};

static const Case bad_typed[] = {
  { "blur\n1 2 1", "line 1, \"blur\"" },
  { "0,25;0,5;0,25", "could be one number or two" },
};

static const Case bad_saved[] = {
  { "1;2;1\n", "line 1, the semicolons could end cells or rows" },
  { "1,2;3,4\n", "could end cells or rows" },
  { "2x2+0+0:\n1,2,3,4\n", "title says 2x2, but the rows from line 2 have length 4" },
  { "width=3, height=2\n1\n2\n3\n4\n5\n6", "title says 3x2" },
  { "a,b,c\n1,2,\n3,4,\n", "line 1, \"a\" starts the titles of more columns" },
  { "a,b,note\n1,2,top\n3,4,low\n", "line 2, \"top\"" },
  { "left;right\n1;\n3;\n", "more columns than have numbers" },
  { "a\tb\tc\n\t1\t2\n\t3\t4\n", "more columns than have numbers" },
  { "1,2,\n,3,4", "line 2, a cell is empty" },
  { "1\t\t\n\t1\t\n\t\t1", "line 2, a cell is empty" },
  { ",1,1\n0,5,6\n1,7,8", "line 1, a cell is empty" },
  { "0,1,2\n1,2,1\n2,4,2\n1,2,1", "first row counts up like labels" },
  { "\"\",V1,V2,V3\n1,1,2,1\n2,2,4,2\n3,1,2,1", "first column counts up like labels" },
};

static gchar *
describe (const GPtrArray *slices)
{
  GString *text = g_string_new (NULL);

  for (guint slice = 0; slice < slices->len; slice++) {
    const GcfTaps *taps = slices->pdata[slice];

    g_assert_cmpint (taps->n_planes, ==, 1);
    g_string_append (text, slice ? " | " : "");
    for (gint i = 0; i < taps->width * taps->height; i++) {
      gchar number[G_ASCII_DTOSTR_BUF_SIZE];

      if (i > 0)
        g_string_append (text, i % taps->width ? " " : "; ");
      g_string_append (text, g_ascii_formatd (number, sizeof number, "%.15g", taps->values[i]));
    }
  }
  return g_string_free (text, FALSE);
}

static void
check_cases (const Case *cases, gsize n_cases, gboolean typed, gboolean loads)
{
  for (const Case *c = cases; c < cases + n_cases; c++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GPtrArray) slices = typed ? load_text_slices (c->text, &error)
                                         : load_file_slices (write_bytes (c->text, -1), &error);
    g_autofree gchar *result = slices ? describe (slices) : g_strdup (error->message);
    g_autofree gchar *escaped = g_strescape (c->text, NULL);

    if (loads ? !g_str_equal (result, c->result) : slices || !strstr (result, c->result)) {
      g_test_message ("\"%s\" gives: %s", escaped, result);
      g_test_fail ();
    }
    if (error)
      assert_message (error, GCF_ERROR_FILE, typed ? "Kernel text" : "kernel.dat");
  }
}

static void
test_typed (void)
{
  check_cases (good, G_N_ELEMENTS (good), TRUE, TRUE);
  check_cases (good_typed, G_N_ELEMENTS (good_typed), TRUE, TRUE);
}

static void
test_saved (void)
{
  check_cases (good, G_N_ELEMENTS (good), FALSE, TRUE);
  check_cases (good_saved, G_N_ELEMENTS (good_saved), FALSE, TRUE);
}

static void
test_refused (void)
{
  check_cases (bad, G_N_ELEMENTS (bad), TRUE, FALSE);
  check_cases (bad, G_N_ELEMENTS (bad), FALSE, FALSE);
  check_cases (bad_typed, G_N_ELEMENTS (bad_typed), TRUE, FALSE);
  check_cases (bad_saved, G_N_ELEMENTS (bad_saved), FALSE, FALSE);
  assert_refused (write_bytes ("\xff\xfe\x31\0 \0\x32\0", 8), GCF_ERROR_FILE, "not UTF-8");
  assert_refused (write_bytes ("1 2\n\0\n3 4", 9), GCF_ERROR_FILE, "line 2, the text is not UTF-8");
}

static void
test_labels (void)
{
  static const Case doubtful[] = {
    { "0,1,2,3\n1,3,3,1\n", "first row counts up like labels" },
    { "0,1\n0.5,0.5\n", "first row counts up like labels" },
    { "1;2;3\n0,5;1;0,5\n1;2;1\n", "first row counts up like labels" },
    { "1,2,3\n0,6,9\n3,8,0\n0,0,7\n", "first row counts up like labels" },
    { "1\t2\t3\n0\t6\t9\n", "first row counts up like labels" },
    { "x,weight\n0,0.25\n1,0.5\n2,0.25\n", "From line 2, the first column" },
    { "5,2,\n3,4,\n5,6,\n", "last column is empty" },
    { "5;2;\r\n3;4;\r\n5;6;\r\n", "last column is empty" },
  };
  static const Case plain[] = {
    { "0 1 2\n-1 0 1\n-2 -1 0\n", "0 1 2; -1 0 1; -2 -1 0" },
    { "1 2 3\n4 5 6\n", "1 2 3; 4 5 6" },
    { "0,1,2\n", "0 1 2" },
    { "[0,1,2\n0.25,0.5,0.25]", "0 1 2; 0.25 0.5 0.25" },
    { "5,2,\n3,4,\n", "5 2; 3 4" },
    { "5, 2, 7,\n3, 4, 1\n", "5 2 7; 3 4 1" },
    { ",0,1,2\n0,0,6,9\n1,3,8,0\n", "0 6 9; 3 8 0" },
    { ";0;1\r\n0;0,5;1,5\r\n1;2,5;4\r\n", "0.5 1.5; 2.5 4" },
    { "\n, 0, 1\n\n0, 7, 6\n \n1, 3, 8\n", "7 6; 3 8" },
    { "\t0\t1\n0\t7\t6\n1\t3\t8\n", "7 6; 3 8" },
    { "\"\",\"V1\",\"V2\"\n\"1\",7,6\n\"2\",3,8\n", "7 6; 3 8" },
  };

  check_cases (doubtful, G_N_ELEMENTS (doubtful), FALSE, FALSE);
  check_cases (plain, G_N_ELEMENTS (plain), FALSE, TRUE);
}

/* Where the machine has a locale with a decimal comma, the cases also run under it. */
static void
test_locale (void)
{
  static const gchar *const names[] = { "", "de_DE.UTF-8", "fr_FR.UTF-8" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    if (!setlocale (LC_ALL, names[i]))
      continue;
    g_test_message ("The decimal mark is \"%s\"", localeconv ()->decimal_point);
    test_saved ();
  }
  g_assert_nonnull (setlocale (LC_ALL, "C"));
}

static void
test_one_slice (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GcfTaps) taps = load_text ("1 2 3 4; 5 6 7 8; 9 10 11 12", NULL);

  g_assert_true (taps->anchor_x == 2 && taps->anchor_y == 1);
  g_assert_cmpfloat (gcf_taps_row (taps, 0, 2)[1], ==, 10);
  g_assert_null (load_text ("1 | 2", &error));
  assert_message (error, GCF_ERROR_FILE, "2 slices");
}

static void
check_limit (const gchar *separator, guint limit, const gchar *words)
{
  g_autoptr (GString) text = g_string_new ("1");
  g_autoptr (GError) error = NULL;

  for (guint i = 1; i < limit; i++)
    g_string_append_printf (text, "%s1", separator);
  g_autoptr (GPtrArray) slices = load_text_slices (text->str, &error);
  g_assert_no_error (error);
  const GcfTaps *taps = slices->pdata[0];
  g_assert_cmpfloat (gcf_taps_sum (taps) * slices->len, ==, limit);

  /* It is refused at the first number too many, so the word is never reached. */
  for (guint i = 0; i < 5 * limit; i++)
    g_string_append_printf (text, "%s1", separator);
  g_string_append (text, " word");
  g_assert_null (load_text_slices (text->str, &error));
  assert_message (error, GCF_ERROR_LIMIT, words);
}

static void
test_limits (void)
{
  check_limit (" ", 8192, "8193x1, past the limit of 8192");
  check_limit (",", 8192, "8193x1, past the limit of 8192");
  check_limit ("\n", 8192, "1x8193, past the limit of 8192");
  check_limit ("|", 1024, "1025 slices, past the limit of 1024");
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/text/typed", test_typed);
  g_test_add_func ("/files/text/saved", test_saved);
  g_test_add_func ("/files/text/refused", test_refused);
  g_test_add_func ("/files/text/labels", test_labels);
  g_test_add_func ("/files/text/locale", test_locale);
  g_test_add_func ("/files/text/one-slice", test_one_slice);
  g_test_add_func ("/files/text/limits", test_limits);
  return files_test_run ();
}
