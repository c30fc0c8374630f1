"""What LLVM knows of this machine's processor."""

from llvmlite import binding


def processor_name() -> str:
    return binding.get_host_cpu_name()


def processor_has(feature: str) -> bool:
    return bool(binding.get_host_cpu_features().get(feature))
