# From the checkout's root, with a new TAG for each build:
#   docker build --platform linux/amd64 -f infra/Dockerfile -t $IMAGE:$TAG-cpu .
#   docker build --platform linux/amd64 -f infra/Dockerfile -t $IMAGE:$TAG-gpu --build-arg DEVICE=gpu .
# torch's own wheels bring CUDA, so both start from the same Ubuntu as the nodes of cluster.yaml.
FROM ubuntu:24.04

ARG DEVICE=cpu
COPY pyproject.toml infra/install.sh infra/versions.txt /opt/setup/
RUN bash /opt/setup/install.sh "$DEVICE" && rm -rf /var/lib/apt/lists/*

# A job's own upload comes before this copy on the path. Numba writes its cache beside the code.
COPY --chown=1000:1000 vcray /app/vcray
COPY --chown=1000:1000 jobs /app/jobs
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONPATH=/app \
    HOME=/home/ubuntu \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    RAY_USAGE_STATS_ENABLED=0
USER 1000:1000
WORKDIR /home/ubuntu
CMD ["python", "-m", "vcray", "--help"]
