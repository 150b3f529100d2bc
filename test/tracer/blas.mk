# Programs that call cuBLAS. They are linked with NVIDIA's libraries, as a user's would be, and are
# built only once `make frameworks` has installed those.
BLAS_PROGRAMS := $(patsubst test/tracer/blas/%.cu,$(CUDA_BUILD)/blas-programs/%,$(wildcard test/tracer/blas/*.cu))

$(CUDA_BUILD)/blas-programs/%: test/tracer/blas/%.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -std=c++17 -arch=compute_$(BLAS_OLDEST_SM) -isystem $(BLAS_HEADERS) -MMD -MP $< -o $@ \
	    -L$(BLAS_HEADERS)/../lib -l:libcublas.so.12 -l:libcublasLt.so.12 -Xlinker --allow-shlib-undefined

test: $(if $(CUDA_MAJORS),$(if $(wildcard $(FRAMEWORKS)/include/cutlass),blas $(BLAS_PROGRAMS)))
bench: $(if $(CUDA_12),$(if $(wildcard $(FRAMEWORKS)/include/cutlass),blas $(CUDA_BUILD)/blas-programs/one_product))
test: export WARPLINE_FRAMEWORKS = $(abspath $(FRAMEWORKS))
