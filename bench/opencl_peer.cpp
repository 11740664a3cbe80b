// Times the jobs of jobs.cl on the first OpenCL device. Usage: warpcheck-bench-opencl JOBS.cl JOB SECONDS
// As in warpcheck's own figures, each launch makes, fills, reads back and frees its buffers.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "bench/timing.hpp"

namespace {

struct Job {
  size_t inputs;
  size_t elements;  // of each tensor
  std::vector<int> scalars;
  std::vector<size_t> global, local;
};

void require(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL cannot %s: error %d\n", what, status);
  std::exit(EXIT_FAILURE);
}

void launch(cl_context context, cl_command_queue queue, cl_kernel kernel, const Job& job, std::vector<float>& input,
            std::vector<float>& output) {
  const size_t bytes = job.elements * sizeof(float);
  std::vector<cl_mem> buffers;
  cl_int status = CL_SUCCESS;
  for (size_t i = 0; i <= job.inputs; ++i) {
    const bool is_input = i < job.inputs;
    buffers.push_back(clCreateBuffer(context, is_input ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_WRITE_ONLY,
                                     bytes, is_input ? input.data() : nullptr, &status));
    require(status, "make a buffer");
    require(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers.back()), "pass a buffer");
  }
  for (size_t i = 0; i < job.scalars.size(); ++i)
    require(clSetKernelArg(kernel, buffers.size() + i, sizeof(int), &job.scalars[i]), "pass a size");
  require(clEnqueueNDRangeKernel(queue, kernel, job.global.size(), nullptr, job.global.data(), job.local.data(), 0,
                                 nullptr, nullptr),
          "launch");
  require(clEnqueueReadBuffer(queue, buffers.back(), CL_TRUE, 0, bytes, output.data(), 0, nullptr, nullptr),
          "read the result");
  for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, Job> jobs{{"neg", {1, 64, {64}, {64}, {64}}},
                                        {"softmax", {1, 2048, {256}, {1024}, {128}}},
                                        {"matmul", {2, 4096, {64, 64, 64}, {64, 64}, {16, 16}}}};
  if (count != 4 || !jobs.contains(words[2])) {
    std::fputs("Usage: warpcheck-bench-opencl JOBS.cl neg|softmax|matmul SECONDS\n", stderr);
    return 2;
  }
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  require(clGetPlatformIDs(1, &platform, nullptr), "find a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "find a device");
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  const std::string source = (std::ostringstream() << std::ifstream(words[1]).rdbuf()).str();
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
  require(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "build the kernels");
  cl_kernel kernel = clCreateKernel(program, words[2], &status);
  require(status, "find the kernel");

  const Job& job = jobs.at(words[2]);
  std::vector<float> input(job.elements);
  std::vector<float> output(job.elements);
  for (size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i * 37 % 101) / 25 - 2;
  std::printf("%g\n", warpcheck::rate_of([&] { launch(context, queue, kernel, job, input, output); },
                                         std::strtod(words[3], nullptr)));
}
