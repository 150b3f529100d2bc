#!/bin/sh
# toolkit.sh find MAJOR FOLDER...  prints where a complete CUDA toolkit of that version is, if any
# toolkit.sh spot MAJOR FOLDER     prints MAJOR if the user has an nvcc of that version
# toolkit.sh install MAJOR FOLDER  installs one there from conda-forge
set -eu
action=$1 major=$2 own=$3 earlier=${4:-}

# Prints the first toolkit of this version that has the tool.
toolkit_with() {
    nvcc=$(command -v nvcc) && nvcc=$(realpath "$nvcc")
    for folder in "${CUDA_HOME:-}" "${nvcc%/bin/nvcc}" "$earlier" /usr/local/cuda* "$own"; do
        if [ -n "$folder" ] && [ -x "$folder/bin/nvcc" ] && [ -x "$folder/bin/$1" ] &&
            grep -qs "define CUDART_VERSION  *$major" "$folder"/include/cuda_runtime_api.h \
                "$folder"/targets/*/include/cuda_runtime_api.h; then
            echo "$folder"
            return
        fi
    done
}

find_toolkit() {
    toolkit_with nvdisasm
}

spot_toolkit() {
    [ -z "$(toolkit_with nvcc)" ] || echo "$major"
}

install_toolkit() {
    case $major in
    12) version=12.9 ;; # the last that targets SM 70
    13) version=13.2 ;;
    esac
    if conda=$(command -v micromamba || command -v mamba || command -v conda); then
        # With --quiet, micromamba would not say why it failed.
        "$conda" create --yes --prefix "$(realpath -m "$own")" \
            --override-channels -c conda-forge \
            "cuda-version=$version" cuda-nvcc-impl cuda-cudart-dev cuda-nvdisasm
    else
        echo "Going on without CUDA $major: no toolkit of that version has nvdisasm, and there is" \
            "no micromamba, mamba or conda on PATH to fetch one." >&2
    fi
}

"${action}_toolkit"
