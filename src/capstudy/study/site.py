"""What a run must know of the cluster that it is on."""

from pydantic import PositiveInt

from capstudy.settings import Settings


class GpuResources(Settings):
    """The further resources that GPU jobs request, under the Slurm executor's names."""

    gpu_model: str | None = None
    gres: str | None = None
    constraint: str | None = None
    qos: str | None = None
    slurm_account: str | None = None
    slurm_extra: str | None = None


class Site(Settings):
    gpu_partition: str = "gpu"
    gpu_resources: GpuResources = GpuResources()
    # The longest runtime of a job, in minutes. A job that needs longer resumes in its next attempt.
    max_runtime: PositiveInt = 1440
    # A run that would start more jobs than this is refused if it has substudies, and otherwise
    # gets a warning. `check_size` refuses a study that is plainly too large before it is planned.
    max_jobs: PositiveInt = 2000

    @property
    def gpu_request(self) -> dict[str, str | int]:
        given = self.gpu_resources.model_dump(exclude_none=True)
        one = {} if "gpu" in given.get("gres", "") else {"gpu": 1}
        return {**one, "slurm_partition": self.gpu_partition, **given}
