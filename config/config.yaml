# The studies that `snakemake` runs: names of files in config/studies/.
studies: [demo]

# The Slurm partition for rules that ask for a GPU.
gpu_partition: gpu
# What else those rules ask for, such as {gpu_model: a100, qos: gpu}.
gpu_resources: {}
# The most minutes that a job asks for.
max_runtime: 1440
