"""Executing one notebook in a kernel of its own."""

from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from workbench.runtime.threads import checkpoint

_POLL_SECONDS = 0.1


def execute(
    notebook: Any, scratch: Path, folder: Path, environment: dict[str, str], cell_seconds: int
) -> None:
    # With no kernel folders, "python3" is this interpreter. Sockets in a folder need no port.
    kernel = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        transport="ipc",
        ip=str(scratch / "kernel"),
    )
    client = NotebookClient(notebook, kernel, timeout=cell_seconds, record_timing=False)
    # On the caller's thread nbclient would take over Ctrl-C, and leave its event loop in the
    # context for later labs to collide on.
    with (scratch / "console").open("wb") as console, ThreadPoolExecutor(1) as thread:
        running = thread.submit(
            client.execute,
            cwd=str(folder),
            env=environment,
            stdout=console,
            stderr=console,
            cleanup_kc=True,
        )
        try:
            while wait([running], _POLL_SECONDS).not_done:
                checkpoint()
        finally:
            # After Ctrl-C; the process may not have started yet.
            while wait([running], _POLL_SECONDS).not_done:
                if process := getattr(kernel.provisioner, "process", None):
                    process.kill()
    running.result()
