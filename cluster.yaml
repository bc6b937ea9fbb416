# The autoscaling cluster on AWS. Deploy infra/stack.yaml first, then from this folder:
#   ray up cluster.yaml
# docs/aws.md has every step.
cluster_name: vcray

# `ray up` makes ~/.ray/auth_token if there is none and copies it over SSH to the head, which copies
# it to each worker. `ray job submit` reads the same file.
auth_mode: token

max_workers: 58
upscaling_speed: 50 # Start at once all the nodes that a job asks for.
idle_timeout_minutes: 2

provider:
  type: aws
  region: us-east-1 # Also in the start commands below.
  cache_stopped_nodes: false # A stopped node's disk would still be billed.
  key_pair: { key_name: vcray } # `ray up` makes it, and keeps it as ~/.ssh/vcray.pem.

auth:
  ssh_user: ubuntu

# A launch template of the stack gives each type its image, its role and its security groups, and
# through those its subnets. Without one, Ray would open SSH to the world and make an all-powerful role.
head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 } # It runs the drivers, which only plan, and no task.
    node_config:
      InstanceType: m7a.xlarge
      LaunchTemplate: { LaunchTemplateName: vcray-head, Version: $Latest }
      MetadataOptions: { HttpTokens: required }
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 100, VolumeType: gp3, Encrypted: true }

  cpu:
    min_workers: 0
    max_workers: 50
    resources: { CPU: 16 }
    node_config:
      InstanceType: c7a.4xlarge # Whole cores with AVX-512, which the kernel uses.
      InstanceMarketOptions: { MarketType: spot }
      LaunchTemplate: { LaunchTemplateName: vcray-cpu, Version: $Latest }
      MetadataOptions: { HttpTokens: required }
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 40, VolumeType: gp3, Encrypted: true }

  gpu:
    min_workers: 0
    max_workers: 8
    # If it offered its CPUs, Ray would score on it, and start it for that once spot nodes ran out.
    resources: { CPU: 0, GPU: 1 }
    node_config:
      InstanceType: g6.2xlarge # One L4, which computes in bfloat16.
      LaunchTemplate: { LaunchTemplateName: vcray-gpu, Version: $Latest }
      MetadataOptions: { HttpTokens: required }
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 150, VolumeType: gp3, Encrypted: true }
    worker_setup_commands:
      - cloud-init status --wait; sudo bash ~/setup/install.sh gpu
      - &activate echo '. /opt/venv/bin/activate' >> ~/.bashrc

# Nodes install vcray's dependencies at the pinned versions. Its code comes with each job.
file_mounts:
  ~/setup/install.sh: infra/install.sh
  ~/setup/versions.txt: infra/versions.txt
  ~/setup/pyproject.toml: pyproject.toml

setup_commands: [] # Ray's default installs a nightly Ray.
head_setup_commands: &setup
  - cloud-init status --wait; sudo bash ~/setup/install.sh cpu
  - *activate
worker_setup_commands: *setup

# The launcher sets OMP_NUM_THREADS=1, which would hold a worker of many cores to one, and the GPU
# image's LD_LIBRARY_PATH could put its CUDA before torch's own. The role's credentials are asked for
# more than once, since a node's workers all ask at the same moment.
# The dashboard listens on the head's 127.0.0.1 alone: `ray dashboard` reaches it through SSH.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; unset OMP_NUM_THREADS;
    AWS_DEFAULT_REGION=us-east-1 AWS_METADATA_SERVICE_NUM_ATTEMPTS=5
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; unset OMP_NUM_THREADS LD_LIBRARY_PATH;
    AWS_DEFAULT_REGION=us-east-1 AWS_METADATA_SERVICE_NUM_ATTEMPTS=5
    ray start --address=$RAY_HEAD_IP:6379
