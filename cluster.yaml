# A Ray cluster on AWS for floorsweep. docs/clusters.md has the steps.
# Replace the two values marked YOURS, then run `ray up cluster.yaml` from this folder.
cluster_name: floorsweep
max_workers: 20
upscaling_speed: 2.0
idle_timeout_minutes: 5
auth_mode: token

provider:
  type: aws
  region: eu-central-1
  use_internal_ips: true  # run `ray up` from inside the VPC, or through its VPN
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # it runs the driver, and no simulations
    node_config:
      InstanceType: m7a.xlarge
      # Without a group of your own, Ray makes one that opens SSH to the world.
      # Yours must allow all traffic between its members, and SSH from your own network only.
      SecurityGroupIds: &groups [sg-YOURS]
      SubnetIds: &subnets [subnet-YOURS]
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  cpu:
    min_workers: 0
    max_workers: 20
    resources: {CPU: 64}
    node_config:
      InstanceType: c7a.16xlarge
      InstanceMarketOptions: {MarketType: spot}  # a lost node costs only the seconds of work it had in hand
      SecurityGroupIds: *groups
      SubnetIds: *subnets
  gpu:
    min_workers: 0
    max_workers: 0  # raise this for networks with `device: gpu`
    resources: {CPU: 4, GPU: 1}
    node_config:
      InstanceType: g6.xlarge
      SecurityGroupIds: *groups
      SubnetIds: *subnets

# Every node installs this checkout, so all run the same floorsweep.
file_mounts:
  ~/floorsweep: .
rsync_exclude: ["**/.git", "**/.venv", "**/floorsweep-results"]

setup_commands:
  - pip install uv && uv venv --allow-existing --python 3.11 ~/env
  - uv pip install --python ~/env --constraint ~/floorsweep/constraints.txt ~/floorsweep boto3
  - if nvidia-smi; then uv pip install --python ~/env "$HOME/floorsweep[gpu]"; fi
  - grep -q env/bin ~/.bashrc || echo 'export PATH=~/env/bin:$PATH' >> ~/.bashrc

head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --object-manager-port=8076 --dashboard-host=127.0.0.1 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
