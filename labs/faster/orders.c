/*
 * A layer on a batch of samples is a product of matrices: C += A B. Each is stored row after row.
 *
 *     A is m x depth (the samples)    B is depth x n (the weights)    C is m x n (the sums)
 *
 * A name gives its loops from the outside in: product_ikj has i outermost and j innermost. So far
 * all six have the order k, j, i. Give each the order of its name, and change nothing else.
 */

void product_ijk(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_ikj(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_jik(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_jki(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_kij(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_kji(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}
