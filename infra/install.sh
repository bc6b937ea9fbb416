#!/usr/bin/env bash
# Installs vcray's dependencies, but not vcray, into /opt/venv on Ubuntu 24.04. Run it as root, with
# pyproject.toml and versions.txt beside it, as cluster.yaml and the Dockerfile do.
set -euo pipefail
cd "$(dirname "$0")"

# LightGBM needs libgomp, and KubeRay's probes need wget.
packages=(ca-certificates libgomp1 python3-venv wget)
torch=()
case "${1:-}" in
    cpu) torch=(--torch-backend cpu) ;; # The usual build brings 3 GB of CUDA.
    gpu) packages+=(gcc libc6-dev) ;; # Triton compiles its launchers.
    *) echo "Usage: install.sh cpu|gpu" >&2 && exit 2 ;;
esac

export DEBIAN_FRONTEND=noninteractive
# A machine that has just booted may be running apt by itself.
for _ in {1..30}; do apt-get update --quiet && break || sleep 10; done
apt-get -o DPkg::Lock::Timeout=600 install --quiet --yes --no-install-recommends "${packages[@]}"

# Ubuntu's own Python is too old. The version of uv fixes the one that it fetches, on every image.
/usr/bin/python3 -m venv /opt/uv
/opt/uv/bin/pip install --quiet --no-cache-dir --constraint versions.txt uv
UV_PYTHON_INSTALL_DIR=/opt/python /opt/uv/bin/uv venv --managed-python --python 3.14 --seed --clear /opt/venv
/opt/uv/bin/uv pip install --python /opt/venv --no-cache --compile-bytecode "${torch[@]}" \
    --constraint versions.txt --requirement pyproject.toml \
    --extra aws --extra azure --extra gcs --extra hf --extra detect --extra perceived --extra text
