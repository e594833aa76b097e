"""Compiling a kernel for other kernels to call, which takes far less than for Python to call it.

numba links a copy of each callee into its caller and optimises the whole. Left to itself it also
optimises each callee alone, wraps it for Python and turns it into machine code that nothing runs.
"""

from collections.abc import Callable
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral


def as_callee(function: Callable[..., Any], options: dict[str, Any]) -> CPUDispatcher:
    """A dispatcher that only compiled code may call."""
    bare = options | {"nopython": True, "no_cpython_wrapper": True}
    return _Callee(function, targetoptions=bare, pipeline_class=_ForLinking)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile the function again for each constant that it is given."""
        plain = {name: unliteral(kind) for name, kind in dict(kws).items()}
        return super().get_call_template(tuple(map(unliteral, args)), plain)


class _ForLinking(Compiler):  # type: ignore[misc]
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """Keeps its functions for callers to copy, and leaves them out of its own machine code."""

    def _optimize_final_module(self) -> None:
        # The hottest loops call no other kernel, and run faster if they are optimised first.
        if not any(isinstance(library, _Unfinished) for library in self._linking_libraries):
            super()._optimize_final_module()
        self._shared_module = self._final_module.clone()
        for function in self._shared_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
