"""An acceptance as a test for ReFrame 4. It passes if `shakedown accept` accepts every node.

    reframe -c shakedown.py -r --performance-report
    reframe -c shakedown.py -r -S modules=shakedown -S nodes=64 -S baseline=$PWD/accept.json

Without `nodes`, it takes the nodes that ReFrame's --flex-alloc-nodes selects. The results stay in
the test's output folder as accept.json, for `shakedown report` and as the next baseline. Under srun,
an MPI without PMIx needs SLURM_MPI_TYPE=pmi2.
"""

import json
import os
import shlex
from typing import Any, Dict

import reframe as rfm
import reframe.utility.sanity as sn
import reframe.utility.typecheck as typ
from reframe.core.builtins import performance_function, run_before, sanity_function, variable

RESULTS = "accept.json"


@rfm.simple_test
class ShakedownAccept(rfm.RunOnlyRegressionTest):
    descr = "Linpack on each node and on all together, with a verdict on each node"
    valid_systems = ["*"]
    valid_prog_environs = ["builtin"]
    executable = "shakedown"
    exclusive_access = True
    time_limit = "1h"
    keep_files = [RESULTS]

    nodes = variable(int, value=0)
    #: The default is a rank for each socket. On GPUs, give their number here and in num_gpus_per_node.
    ranks_per_node = variable(int, value=0)
    #: The results of an earlier acceptance, to judge each node against its own past.
    baseline = variable(str, value="")
    #: Further options of `shakedown accept`, as in -S options=--duration=30m,--tolerance=3%.
    options = variable(typ.List[str], value=[])

    @run_before("run")
    def ask_for_nodes(self) -> None:
        partition = self.current_partition
        self.num_tasks_per_node = self.ranks_per_node or partition.processor.num_sockets or 1
        nodes = self.nodes or (1 if partition.scheduler.is_local else 0)
        self.num_tasks = nodes * self.num_tasks_per_node  # ReFrame takes 0 for all that it selects.

        # Shakedown shares out a node's cores and memory itself, so it must get them all.
        if partition.scheduler.registered_name in ("slurm", "squeue"):
            self.job.options += ["--mem=0"]
        if self.job.launcher.registered_name in ("srun", "srunalloc"):
            self.job.launcher.options += ["--cpu-bind=none", "--mpi=${SLURM_MPI_TYPE:-pmix}"]

    @run_before("run")
    def write_command(self) -> None:
        words = ["accept", "--json", RESULTS, *self.options]
        if self.baseline:
            words += ["--baseline", self.baseline]
        self.executable_opts = self.executable_opts + [shlex.quote(word) for word in words]

    def verdict(self) -> Dict[str, Any]:
        """The last verdict, or {} if the launch gave none."""
        path = os.path.join(self.stagedir, RESULTS)
        verdict = {}
        if os.path.exists(path):
            with open(path, encoding="utf-8") as results:
                for record in map(json.loads, results):
                    if record["kind"] in ("verdict", "mxp_verdict"):
                        verdict = record
        return verdict

    @sanity_function
    def is_accepted(self) -> bool:
        verdict = self.verdict()
        reason = verdict.get("reason") or "no verdict; see the job's standard error"
        # ReFrame uses the message as a format.
        return sn.assert_true(verdict.get("accepted"), reason.replace("{", "{{").replace("}", "}}"))

    @performance_function("GFLOP/s")
    def slowest_node(self) -> float:
        return min(host["gflops"] for host in self.verdict()["hosts"])

    @run_before("performance")
    def add_system(self) -> None:
        """There is no rate of the system under --hosts-only."""
        system = self.verdict().get("system")
        if system:
            self.perf_variables["system"] = sn.make_performance_function(
                lambda _: system["gflops"], "GFLOP/s", self
            )
