// Sources, with what each line counts as in the margin.
#pragma once

#include <string_view>

namespace yoke::effort::samples {

inline constexpr std::string_view comments_and_strings = R"sample(
            |// cudaMalloc(&p, n); #pragma omp parallel
            |/* MPI_Init(0, 0);
            |   #pragma omp for */
code        |int a; /* k<<<1, 1>>>() */
            |
code        |/* first */ const char* s = "cudaFree(p) // \" /* #pragma acc";
code        |char c = '"', d = '\''; int n = 1'000'000; // "
            |// continued \
            |   omp_get_wtime();
code        |auto r = R"x(
code        |  #pragma omp parallel )"
            |
code        |  // __kernel void )x";
code        |puts("define a __kernel void f(int x) first");
code        |#error don't call cudaFree(p)
code        |float acc_x, omp_threads, cl_time, thrust; job.cudaReady(); cv::cuda::mat m;
code        |template <> out& operator<<<int>(out&, int);
code        |namespace cuda { void own(); }
)sample";

inline constexpr std::string_view directives = R"sample(
openmp      |#include <omp.h>
openmp      |  #  pragma	omp parallel for \
openmp      |      reduction(+ : sum)
code        |for (int i = 0; i < n; ++i) sum += x[i];
openmp      |/* c */ #/**/pragma \
openmp      |  omp barrier /* long
            |  comment */
code        |#pragma once
code        |#pragma ompish
openacc     |#pragma acc kernels
openacc     |_Pragma(" acc loop")
mpi         |#include "mpi.h"
code        |#include <compi.h>
mpi         |MPI_Allreduce(&a, &b, 1,
            |              // the type
mpi         |              type, op, comm);
openmp+mpi  |MPI_Abort(comm, omp_get_thread_num());
)sample";

inline constexpr std::string_view cuda = R"sample(
code        |int before;
cuda        |template <class T>
cuda        |__global__ void __launch_bounds__(256)
cuda        |add(T* x, int n) {
            |  // comment
cuda        |#if WIDE
cuda        |  for (long i = 0; i < n; ++i) {
cuda        |#else
cuda        |  for (int i = 0; i < n; ++i) {
cuda        |#endif
cuda        |    x[i] += '}';
cuda        |  }
cuda        |}
cuda        |#define BOTH __host__ __device__
code        |struct s {
code        | public:
cuda        |  BOTH s(int a) : a_{a}, b_{a} {
cuda        |  }
code        |  int a_, b_;
code        |};
cuda        |__global__ void declared(int*);
cuda        |cudaError_t launch(float* x,
code        |                   int n) {
cuda        |  dim3 grid(n / 256,
cuda        |            1);
cuda        |  add<float>
cuda        |      <<<grid, size<int>(n > 2)>>>(x,
cuda        |                      n);
cuda        |  add << <grid, n >> 1 >> > (x, n);
code        |  n <<= 1;
cuda        |  return cudaMemcpy(a, b,
cuda        |                    n, kind);
code        |}
)sample";

inline constexpr std::string_view opencl = R"sample(
opencl      |#include <CL/cl.h>
code        |const char* a =
opencl      |    "float half_of(float x) { return x / 2; }\n"
opencl      |    "__kernel void f(__global float* x) {\n"
opencl      |    "}\n";
opencl      |const char* b = R"(
            |  // a comment
opencl      |  kernel __attribute__((vec_type_hint(float))) void g() {
opencl      |  })";
opencl      |cl_mem m = clCreateBuffer(context, flags,
opencl      |                          n, 0, &error);
opencl      |cl::CommandQueue queue(context), other(context);
opencl      |other.enqueueNDRangeKernel(k,
opencl      |                           range);
code        |list.finish(); cl::sycl::queue q;
)sample";

inline constexpr std::string_view libraries = R"sample(
thrust      |#include <thrust/sort.h>
thrust      |namespace th = thrust;
thrust      |th::for_each(a, b,
cuda+thrust |             [] __device__(int x) {
cuda+thrust |             },
thrust      |             c);
code        |sort(a, b);
thrust      |using namespace thrust;
thrust      |sort(a, b);
code        |std::sort(a, b);
yoke        |auto f = YOKE_FN((float x) {
yoke        |  return x;
yoke        |});
yoke        |YOKE_HOST_DEVICE float g(float x) {
yoke        |  return x < 1;
yoke        |}
yoke        |float first(const yoke::vector<float>& v) {
code        |  file.read(v.size());
yoke        |  return v.read()[0];
code        |}
)sample";

inline constexpr std::string_view free_fortran = R"sample(
            |! call mpi_init(e)
            |!$Id: not a directive
openmp      |  USE OMP_LIB
mpi         |  use, intrinsic :: mpi_f08
code        |  integer :: mpi_rank, device, shared
openmp      |  !$OMP PARALLEL DO &
openmp      |  !$omp& private(i)
openmp      |  !$ n = 2
openacc     |!$acc kernels
code        |  x = 1 !$omp not at the start
code        |  print *, 'call mpi_init(e) ! it''s &
code        |    &call mpi_init(e) !', "!"
mpi         |  call mpi_send(a, n, &
            |    ! between
mpi         |    b, e)
cuda        |  real, device, allocatable :: d(:)
cuda        |  attributes(global) subroutine k(a)
cuda        |    if (a > 0) then
cuda        |    end if
cuda        |  end subroutine k
code        |  y = 2
cuda        |  call k<<<1, 32>>>(d)
)sample";

inline constexpr std::string_view fixed_fortran = R"sample(
            |C     CALL MPI_INIT(E)
            |* it's a comment
mpi         |      INCLUDE 'mpif.h'
openmp      |C$OMP PARALLEL DO
openmp      |c$omp+ PRIVATE(I)
code        |   10 X = 1
mpi         |      CALL MPI_SEND(A,
            |c     between
mpi         |     !  B, E)
code        |     0Y = 2
code        |      PRINT *, 'OPEN
code        |     +CALL MPI_INIT(E)'
)sample";

}  // namespace yoke::effort::samples
