"""The Snakemake graph, as the keys see it. No other package knows anything of Snakemake."""
