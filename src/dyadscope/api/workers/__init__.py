"""Where long work runs: in processes on this computer, on a Dask cluster, or in Slurm jobs."""
