# SPDX-License-Identifier: BSD-3-Clause

import os

from spack.package import *


class Shakedown(MakefilePackage, CudaPackage):
    """A Linpack benchmark for accepting clusters, and a replacement for netlib's xhpl.

    Spack looks for the tarball of `make dist` in the current folder and in your mirrors."""

    url = f"file://{os.getcwd()}/shakedown-1.0.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    # The tarball holds this file, so add its sha256 here, as doc/guides/install.md shows.
    version("1.0.0")

    variant("audit", default=True, when="target=x86_64:", description="Build --isa-audit")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("gmake@4.2:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3.1:", type=("build", "link", "run"))
    depends_on("hwloc@2:")
    depends_on("jansson@2.8:")
    depends_on("openblas+shared~ilp64 symbol_suffix=none")
    depends_on("cuda@11.4.2:", when="+cuda")

    requires("platform=linux")
    conflicts("%gcc@:7")
    conflicts("%clang@:11")
    conflicts("^openblas threads=none", msg="Shakedown calls OpenBLAS from several threads")

    # Spack's own zydis is a static library with the target's -march, which would put wide
    # instructions into the program. So the Makefile compiles the decoder itself.
    resource(
        name="zydis",
        url="https://github.com/zyantific/zydis/archive/refs/tags/v4.1.1.tar.gz",
        sha256="45c6d4d499a1cc80780f7834747c637509777c01dca1e98c5e7c0bfaccdb1514",
        placement="zydis",
        when="+audit",
    )
    resource(
        name="zycore",
        url="https://github.com/zyantific/zycore-c/archive/refs/tags/v1.5.2.tar.gz",
        sha256="943f91eb9ab2a8cc01ab9f8b785e769a273502071e0ee8011cdfcaad93947cec",
        placement={"include": "zydis/dependencies/zycore/include"},
        when="+audit",
    )

    # With --test, Spack would run `make test`, which installs packages with apt-get.
    build_time_test_callbacks = []

    @property
    def build_targets(self):
        spec = self.spec
        # Spack's wrapper puts the target's -march first, and the last one counts. The kernels have
        # their own flags, and --isa can hold only what was compiled for the baseline.
        baseline = ["-march=x86-64", "-mtune=generic"] if spec.satisfies("target=x86_64:") else []
        targets = [
            f"MPICC={spec['mpi'].mpicc}",
            "CFLAGS=" + " ".join(["-O2", "-g", *baseline]),
            "ZYDIS_SOURCE=zydis" if spec.satisfies("+audit") else "ZYDIS=",
        ]
        if not spec.satisfies("+cuda"):
            return targets + ["NVCC="]

        nvcc = [spec["cuda"].prefix.bin.nvcc, "-ccbin", spack_cxx]
        targets.append("NVCC=" + " ".join(nvcc + [f"-Xcompiler {flag}" for flag in baseline]))
        if not spec.satisfies("cuda_arch=none"):
            flags = self.cuda_flags(spec.variants["cuda_arch"].value)
            targets.append("CUDA_ARCHITECTURES=" + " ".join(flags))
        return targets

    @property
    def install_targets(self):
        return ["install", f"PREFIX={self.prefix}"]

    def setup_run_environment(self, env):
        # xhpl goes last, so that it does not hide netlib's.
        env.append_path("PATH", self.prefix.libexec.shakedown)

    @run_after("install")
    @on_package_attributes(run_tests=True)
    def check_after_install(self):
        self.test_installation()

    def test_installation(self):
        """solve a system, and check the ceiling, its audit and the GPU module"""
        check = Executable(join_path(self.prefix.share, "shakedown", "check-installation"))
        check(*[part for part in ("audit", "cuda") if self.spec.satisfies(f"+{part}")])
