# Multiplies two n-by-n matrices and prints the sum of the product, as a check.
BEGIN {
  for (i = 0; i < n; i++) for (j = 0; j < n; j++) { a[i, j] = (i + j) % 7; b[i, j] = (i * j) % 5 }
  for (i = 0; i < n; i++) for (j = 0; j < n; j++) for (k = 0; k < n; k++) sum += a[i, k] * b[k, j]
  printf "%dx%d on %s: checksum %d\n", n, n, ENVIRON["LAB_HOST"], sum
}
