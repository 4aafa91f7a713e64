# The image for the driver and for every node of a cluster. docs/clusters.md shows how it is used.
FROM python:3.11-slim
# KubeRay's health checks call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*
COPY . /opt/floorsweep
RUN pip install --no-cache-dir --constraint /opt/floorsweep/constraints.txt "/opt/floorsweep[kafka]"
RUN useradd --create-home sweeper
USER sweeper
WORKDIR /home/sweeper
ENV RAY_USAGE_STATS_ENABLED=0
CMD ["floorsweep", "--help"]
