"""The Snakemake graph and its jobs' keys. No other package knows anything of Snakemake."""
