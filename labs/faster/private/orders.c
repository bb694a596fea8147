/* A worked answer. The inner loop decides most: j walks two rows, k a row and a column, i two columns. */

void product_ijk(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int i = 0; i < m; i++) {
for (int j = 0; j < n; j++) {
for (int k = 0; k < depth; k++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_ikj(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int i = 0; i < m; i++) {
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_jik(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
for (int k = 0; k < depth; k++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_jki(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int j = 0; j < n; j++) {
for (int k = 0; k < depth; k++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_kij(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int i = 0; i < m; i++) {
for (int j = 0; j < n; j++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}

void product_kji(int m, int depth, int n, const double *a, const double *b, double *c)
{
for (int k = 0; k < depth; k++) {
for (int j = 0; j < n; j++) {
for (int i = 0; i < m; i++) {
c[i * n + j] += a[i * depth + k] * b[k * n + j];
}}}}
