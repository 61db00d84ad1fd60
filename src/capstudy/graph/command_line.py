"""What a `snakemake` command asks for, parsed from its arguments.

Snakemake reads the Snakefile before it makes this known.
"""

import sys
from typing import NamedTuple, Self

from snakemake.cli import get_argument_parser

# With any of these options, Snakemake runs no job.
_LOOKING = (
    "dryrun", "touch", "lint", "report", "reporter", "list_rules", "list_target_rules", "dag",
    "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary", "list_changes", "archive",
    "list_input_changes", "list_params_changes", "list_untracked", "unlock", "cleanup_metadata",
    "cleanup_shadow", "delete_all_output", "delete_temp_output", "print_compilation",
    "containerize", "generate_unit_tests", "list_conda_envs", "conda_cleanup_envs",
    "conda_create_envs_only", "container_cleanup_images",
)  # fmt: skip


class Command(NamedTuple):
    runs_jobs: bool
    unlocks: bool

    @classmethod
    def of_this_process(cls) -> Self:
        options, _ = get_argument_parser().parse_known_args(sys.argv[1:])
        looks = any(getattr(options, name) for name in _LOOKING) and not options.report_after_run
        return cls(not looks and options.executor not in ("dryrun", "touch"), options.unlock)
