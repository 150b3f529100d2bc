# make [all]     build build/bin/warpline, build/bin/warpline-trace and the library
# make setup     install the Debian or Ubuntu packages that are missing, and with conda or
#                micromamba a CUDA toolkit
# make frameworks  install PyTorch, Triton and llama.cpp, and build the stand-in for cuBLAS;
#                traces/workloads/frameworks/frameworks.mk has the targets that use them
# make demo      replay a small bundled trace
# make install   install under PREFIX and DESTDIR; `make uninstall` undoes it
# make deb       make a Debian package in build/
# make test      run the tests
# make sanitize  run them under ASan and UBSan
# make races     run threads under ThreadSanitizer
# make fuzz      fuzz each parser for FUZZ_SECONDS; see test/fuzz/fuzz.mk
# make validate  compare with Accel-Sim and with measured GPUs; see test/validate/validate.mk
# make bench     time recording and replay, beside the accel-sim.out that ACCELSIM names, and the
#                older build/bin that BASELINE names; TABLES chooses some; see docs/performance.md
# make golden-test     check the corpus's cycles and counters on every preset
# make golden    write those again
# make corpus    record traces/corpus/ again
# make install-test    use installed copies and the library, away from the checkout
# make plugin-test     build and sweep plug-ins against an installed copy
# make component-example  build and run the example in docs/add-a-component.md
# make readme-test     run the README's and the tutorials' commands, and check the manual's links
# make coverage  print the share of lines that the tests run
# make docs      write the reference pages again
# make lint      check the format and the includes, and run clang-tidy and tsc; `make format` formats
#
# CUDA_12 and CUDA_13 name the toolkits to use, in place of those that tracer/toolkit.sh finds.

BUILD ?= build
CFLAGS ?= -O3 -g -flto=auto
# Where `make frameworks` installs PyTorch, Triton, llama.cpp and CUTLASS.
FRAMEWORKS ?= build/frameworks
PACKAGES := gcc g++ libc6-dev pkg-config libzstd-dev libcjson-dev libarchive-dev nettle-dev \
            libiberty-dev libcurl4-openssl-dev libelf-dev liblz4-dev libcriterion-dev zstd \
            zlib1g-dev xz-utils help2man dpkg-dev libjs-chart.js libcsv-dev ca-certificates \
            gnuplot-nox
LIBRARIES := libzstd libcjson nettle zlib

# Unfused arithmetic gives the same results on every machine, with any compiler.
LANGUAGE := -std=c11 -ffp-contract=off -D_GNU_SOURCE -DWARPLINE_BUILT_IN -I. -Isim/policy -I$(BUILD)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
# The runtime stand-in is a shared library made of the same objects.
SHAREABLE := -fPIC -fvisibility=hidden
LDLIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -lcsv -liberty -lm -pthread
SANITIZERS := -O1 -g -DWARPLINE_DEBUG -fsanitize=address,undefined -fno-sanitize-recover=all

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
TRACE_SOURCES := $(call sources,traces/lib)
CLI_SOURCES := $(call sources,sim/cli)
SIM_SOURCES := $(filter-out $(CLI_SOURCES),$(call sources,sim))
TEST_SOURCES := $(call sources,test/support test/traces test/sim test/cli test/tracer)
C_FILES = $(shell find docs sim tracer traces test -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')

.PHONY: all setup demo test sanitize validate bench docs lint format clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

PROGRAMS := $(BUILD)/bin/warpline
all: $(PROGRAMS)

# Each preset becomes a C string. The folder is listed so that a removed preset is noticed.
$(BUILD)/presets.inc: $(sort $(wildcard configs/*.json)) configs
	@mkdir -p $(@D)
	for file in $(filter %.json,$^); do echo "{\"$$(basename $$file .json)\","; \
	    sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $$file; echo '},'; done > $@
$(BUILD)/obj/sim/config/json.o: $(BUILD)/presets.inc

# Results name this hash. A sweep files them under it, so that an edited model never finds stale ones.
MODEL_FILES := $(sort $(shell find sim traces/lib -path sim/cli -prune -o -type d -print \
                              -o -name '*.[ch]' -print))
$(BUILD)/model_version.inc: $(MODEL_FILES)
	@mkdir -p $(@D)
	@sha256sum $(filter %.c %.h,$^) | sha256sum | sed 's/\(.*\)  -/"\1"/' > $@
$(BUILD)/obj/sim/report/provenance.o: $(BUILD)/model_version.inc

define compile
@mkdir -p $(@D)
$(CC) $(LANGUAGE) $(WARNINGS) $(SHAREABLE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
endef

$(BUILD)/obj/%.o: %.c
	$(compile)

$(BUILD)/libwarpline.a: $(call objects,$(TRACE_SOURCES) $(SIM_SOURCES))
	rm -f $@ && $(AR) rcs $@ $^

define link
@mkdir -p $(@D)
$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@
endef

$(BUILD)/bin/warpline: $(call objects,$(CLI_SOURCES)) $(BUILD)/libwarpline.a
	$(link)

include tracer/tracer.mk tracer/exec/exec.mk sim/api/library.mk sim/install/install.mk sim/report/page/page.mk
include traces/workloads/frameworks/frameworks.mk tracer/blas/blas.mk

demo: all
	$(BUILD)/bin/warpline run traces/corpus/stream.wlt

# Link-time optimisation would drop Criterion's hooks and parameterised tests, which nothing calls.
$(call objects,$(TEST_SOURCES)): override CFLAGS += -fno-lto
$(BUILD)/test/tests: LDLIBS += $(shell pkg-config --libs criterion $(TRACER_LIBRARIES))
$(BUILD)/test/tests: $(call objects,$(TEST_SOURCES)) $(BUILD)/libtracer.a $(BUILD)/libwarpline.a
	$(link)

# Without /proc, Criterion finds no tests and calls that a pass.
test: $(BUILD)/test/tests $(PROGRAMS) $(BUILD)/include/warpline/plugin.h
	@test -n "$$($< --list)" || { echo 'No tests were found. Is /proc mounted?' >&2; exit 1; }
	XDG_CACHE_HOME="$(abspath $(CUDA_BUILD))/cache" $< $(TESTFLAGS)

sanitize:
	$(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZERS)' \
	    CUDA_BUILD=$(CUDA_BUILD) CUDA_12=$(CUDA_12) CUDA_13=$(CUDA_13)

.PHONY: component-example
component-example: build/bin/warpline
	+test/docs/component_example.sh

include test/validate/validate.mk test/golden/golden.mk test/checks.mk test/fuzz/fuzz.mk

$(BUILD)/test/bench: $(call objects,$(call sources,test/bench)) $(BUILD)/libwarpline.a
	$(link)

bench: $(BUILD)/test/bench $(PROGRAMS)
	ACCELSIM='$(ACCELSIM)' BASELINE='$(BASELINE)' \
	    FRAMEWORK_PYTHON='$(wildcard $(FRAMEWORK_PYTHON))' \
	    FRAMEWORK_SCRIPTS=$(FRAMEWORK_SCRIPTS) $< $(BUILD)/bin traces/corpus \
	    '$(if $(CUDA_12),$(CUDA_BUILD)/workloads)' $(BUILD)/bench $(TABLES)

# Each page keeps what stands above its table.
docs: $(BUILD)/bin/warpline
	sed -i '/^|/d' docs/config-keys.md docs/counters.md
	$< config keys >> docs/config-keys.md
	$< config counters >> docs/counters.md

# The stand-ins need CUDA's headers, and those that their build generates.
UNCHECKABLE = $(if $(CUDA_MAJOR),,$(RUNTIME_SOURCES)) \
              $(if $(wildcard $(FRAMEWORKS)/include/cutlass),,tracer/blas/% test/tracer/blas/%)
lint: $(BUILD)/presets.inc $(BUILD)/model_version.inc $(BUILD)/driver_calls.inc $(TRACER)
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter-out $(UNCHECKABLE),$(filter %.c,$(C_FILES))) | \
	    xargs -P $$(nproc) -I{} clang-tidy --quiet {} -- $(LANGUAGE) \
	    $(foreach major,$(CUDA_MAJOR),$(call runtime_flags,$(major))) \
	    $(if $(BLAS_HEADERS),$(BLAS_FLAGS))

format:
	clang-format -i $(C_FILES)

# Setting up is the making of an included file, so that it comes before any other goal, and make
# then starts again and finds what was installed.
setup: ; @:
ifeq ($(filter setup,$(MAKECMDGOALS))$(MAKE_RESTARTS),setup)
include $(BUILD)/setup.mk
endif
$(BUILD)/setup.mk: FORCE
	@missing=$$(for package in $(PACKAGES) $(MORE_PACKAGES); do \
	    dpkg-query -Wf '$${Status}\n' $$package 2>/dev/null | grep -q 'ok installed' || \
	    echo $$package; done); \
	if [ -n "$$missing" ]; then \
	    echo 'Installing' $$missing; \
	    sudo=$$([ $$(id -u) = 0 ] || echo sudo); \
	    $$sudo apt-get update && $$sudo env DEBIAN_FRONTEND=noninteractive \
	        apt-get install -y --no-install-recommends $$missing; \
	fi
	@for major in $(filter-out $(CUDA_MAJORS),$(TOOLKITS)); do \
	    tracer/toolkit.sh install $$major $(BUILD)/toolkit-$$major || exit; done
	@mkdir -p $(@D) && touch $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
